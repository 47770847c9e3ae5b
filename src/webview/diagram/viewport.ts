/** Where the diagram is on screen: a point of it appears at `point * scale + (x, y)`. */
export interface Viewport {
  x: number;
  y: number;
  scale: number;
}

export interface Size {
  width: number;
  height: number;
}

const SMALLEST = 0.05;
const LARGEST = 3;
const EDGE = 24;

/** Shows all of it in the middle, at no more than its natural size. */
export function fit(content: Size, screen: Size): Viewport {
  const scale = Math.max(SMALLEST, Math.min(1, screen.width / content.width, screen.height / content.height));
  return {
    x: (screen.width - content.width * scale) / 2,
    y: (screen.height - content.height * scale) / 2,
    scale,
  };
}

/** Zooms so that what is under a point of the screen stays there. */
export function zoom(view: Viewport, factor: number, x: number, y: number): Viewport {
  const scale = Math.max(SMALLEST, Math.min(LARGEST, view.scale * factor));
  const change = scale / view.scale;
  return { x: x - (x - view.x) * change, y: y - (y - view.y) * change, scale };
}

export function pan(view: Viewport, byX: number, byY: number): Viewport {
  return { ...view, x: view.x + byX, y: view.y + byY };
}

/** Moves as little as it takes to bring a box on screen; of one too large, its top left corner. */
export function reveal(view: Viewport, box: Size & { x: number; y: number }, screen: Size): Viewport {
  const shift = (start: number, length: number, room: number): number =>
    Math.max(EDGE - start, Math.min(0, room - EDGE - start - length));
  return pan(
    view,
    shift(box.x * view.scale + view.x, box.width * view.scale, screen.width),
    shift(box.y * view.scale + view.y, box.height * view.scale, screen.height),
  );
}
