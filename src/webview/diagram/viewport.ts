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

type Box = Size & { x: number; y: number };

const MIN_READABLE_SCALE = 0.4;
const READABLE = 0.75;
const MIN_SCALE = 0.05;
const MAX_SCALE = 3;
const EDGE = 24;

/** Shows all of it in the middle, at no more than its natural size. */
export function fit(content: Size, screen: Size): Viewport {
  const scale = Math.max(
    MIN_SCALE,
    Math.min(1, screen.width / content.width, screen.height / content.height),
  );
  return {
    x: (screen.width - content.width * scale) / 2,
    y: (screen.height - content.height * scale) / 2,
    scale,
  };
}

/** The first view: all of it if that can be read, and else the part around one box. */
export function opening(content: Size, focus: Box, screen: Size): Viewport {
  const whole = fit(content, screen);
  if (whole.scale >= MIN_READABLE_SCALE) return whole;
  // The box goes as near to the middle as it can without leaving an empty side.
  const place = (start: number, length: number, all: number, room: number): number => {
    const spare = room - all * READABLE;
    return spare >= 0 ? spare / 2 : Math.max(spare, Math.min(0, room / 2 - (start + length / 2) * READABLE));
  };
  return {
    x: place(focus.x, focus.width, content.width, screen.width),
    y: place(focus.y, focus.height, content.height, screen.height),
    scale: READABLE,
  };
}

/** Zooms so that what is under a point of the screen stays there. */
export function zoom(view: Viewport, factor: number, x: number, y: number): Viewport {
  const scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, view.scale * factor));
  const change = scale / view.scale;
  return { x: x - (x - view.x) * change, y: y - (y - view.y) * change, scale };
}

export function pan(view: Viewport, byX: number, byY: number): Viewport {
  return { ...view, x: view.x + byX, y: view.y + byY };
}

/** Moves as little as it takes to bring a box on screen; of one too large, its top left corner. */
export function reveal(view: Viewport, box: Box, screen: Size): Viewport {
  const shift = (start: number, length: number, room: number): number =>
    Math.max(EDGE - start, Math.min(0, room - EDGE - start - length));
  return pan(
    view,
    shift(box.x * view.scale + view.x, box.width * view.scale, screen.width),
    shift(box.y * view.scale + view.y, box.height * view.scale, screen.height),
  );
}
