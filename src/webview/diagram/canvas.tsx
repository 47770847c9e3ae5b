import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { printable } from '../../core/base/printable.ts';
import type { Diagram, DiagramBox } from '../../protocol/diagram.ts';
import { IconButton } from '../components/button.tsx';
import { useSize } from '../components/size.ts';
import { TableBox } from './table-box.tsx';
import { fit, opening, pan, reveal, zoom, type Viewport } from './viewport.ts';

interface CanvasProps {
  diagram: Diagram;
  central: number | undefined;
  onOpen: (table: number) => void;
  onShowNeighbours: (table: number) => void;
}

const ZOOM_STEP = 1.25;
const PAN_STEP = 60;

export function Canvas({ diagram, central, onOpen, onShowNeighbours }: CanvasProps): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const screen = useSize(element);
  // Until the user moves it, the picture follows the window. The first box is the central or best connected one.
  const [moved, setMoved] = useState<Viewport>();
  useLayoutEffect(() => setMoved(undefined), [diagram]);
  const view = moved ?? opening(diagram, diagram.boxes[0]!, screen);
  const move = (change: (from: Viewport) => Viewport): void => setMoved((from) => change(from ?? view));
  const zoomBy = (factor: number): void =>
    move((from) => zoom(from, factor, screen.width / 2, screen.height / 2));
  const showAll = (): void => setMoved(fit(diagram, screen));
  const [attended, setAttended] = useState<number>();

  const actions = {
    onOpen,
    onShowNeighbours,
    show: (box: DiagramBox) => move((from) => reveal(from, box, screen)),
  };
  const latest = useRef(actions);
  latest.current = actions;
  // Drawn once, not at each step of a drag.
  const boxes = useMemo(
    () =>
      diagram.boxes.map((box) => (
        <TableBox
          key={box.id}
          box={box}
          metrics={diagram.metrics}
          central={box.id === central}
          onOpen={() => latest.current.onOpen(box.id)}
          onShowNeighbours={() => latest.current.onShowNeighbours(box.id)}
          onAttention={(has) => setAttended(has ? box.id : undefined)}
          onKeyboardFocus={() => latest.current.show(box)}
        />
      )),
    [diagram, central],
  );
  const links = useMemo(() => <Links diagram={diagram} attended={attended} />, [diagram, attended]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const panBy = (x: number, y: number) => () => move((from) => pan(from, x * PAN_STEP, y * PAN_STEP));
    const keys: Record<string, () => void> = {
      ArrowLeft: panBy(1, 0),
      ArrowRight: panBy(-1, 0),
      ArrowUp: panBy(0, 1),
      ArrowDown: panBy(0, -1),
      '+': () => zoomBy(ZOOM_STEP),
      '=': () => zoomBy(ZOOM_STEP),
      '-': () => zoomBy(1 / ZOOM_STEP),
      '0': showAll,
    };
    const action = keys[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
  const onWheel = (event: JSX.TargetedWheelEvent<HTMLElement>): void => {
    event.preventDefault();
    const { left, top } = event.currentTarget.getBoundingClientRect();
    // A pinch arrives as a wheel event with Ctrl held.
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100);
      move((from) => zoom(from, factor, event.clientX - left, event.clientY - top));
    } else move((from) => pan(from, -event.deltaX, -event.deltaY));
  };

  const dragged = useRef({ x: 0, y: 0 });
  const onPointerDown = (event: JSX.TargetedPointerEvent<HTMLElement>): void => {
    if (event.button !== 0 || (event.target as Element).closest('button')) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    dragged.current = { x: event.clientX, y: event.clientY };
  };
  const onPointerMove = (event: JSX.TargetedPointerEvent<HTMLElement>): void => {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const { x, y } = dragged.current;
    dragged.current = { x: event.clientX, y: event.clientY };
    move((from) => pan(from, event.clientX - x, event.clientY - y));
  };

  return (
    <div
      ref={element}
      class="diagram-canvas"
      role="group"
      aria-label="Diagram. Arrow keys pan, plus and minus zoom, and Tab goes through the tables."
      tabIndex={0}
      {...{ onKeyDown, onWheel, onPointerDown, onPointerMove }}
    >
      <div
        class="diagram-content"
        style={{
          fontSize: diagram.metrics.fontSize,
          transform: `translate(${view.x}px, ${view.y}px) scale(${view.scale})`,
        }}
      >
        {links}
        {boxes}
      </div>
      <div class="diagram-zoom">
        <IconButton icon="zoom-out" label="Zoom Out (-)" onClick={() => zoomBy(1 / ZOOM_STEP)} />
        <span class="numeric">{Math.round(view.scale * 100)}%</span>
        <IconButton icon="zoom-in" label="Zoom In (+)" onClick={() => zoomBy(ZOOM_STEP)} />
        <IconButton icon="screen-full" label="Fit to Window (0)" onClick={showAll} />
      </div>
    </div>
  );
}

/** The keys of the table under the pointer, or in focus, stand out. */
function Links({ diagram, attended }: { diagram: Diagram; attended: number | undefined }): JSX.Element {
  const litLast = diagram.links
    .map((link) => ({ ...link, lit: link.from === attended || link.to === attended }))
    .sort((a, b) => Number(a.lit) - Number(b.lit));
  return (
    <svg
      class="diagram-links"
      width={diagram.width}
      height={diagram.height}
      role="group"
      aria-label="Foreign keys"
    >
      {['link-end', 'lit-link-end'].map((id) => (
        <marker
          id={id}
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="9"
          markerHeight="9"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
      ))}
      {litLast.map(({ path, optional, description, lit }) => {
        return (
          <path
            class={`link${optional ? ' optional' : ''}${lit ? ' lit' : ''}`}
            role="img"
            d={path}
            marker-end={`url(#${lit ? 'lit-' : ''}link-end)`}
          >
            <title>{printable(description)}</title>
          </path>
        );
      })}
    </svg>
  );
}
