import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import '../../../media/styles/lists.css';
import { useSize } from './size.ts';

export const ROW_HEIGHT = 24;
/** Browsers cap an element's height, so past this one pixel of the scrollbar stands for several. */
const MAX_HEIGHT = 8_000_000;
const OVERSCAN = 4;

/** What each row must carry. */
interface RowAttributes {
  key: number;
  id: string;
  'aria-selected': boolean;
  onClick: () => void;
}

export interface VirtualListProps {
  role: 'grid' | 'tree';
  label: string;
  count: number;
  /** The row that keys act on, or -1. It is kept in sight when it changes. */
  cursor: number;
  onCursor: (index: number) => void;
  /** A click, or Enter. */
  onOpen?: (index: number) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  onVisible?: (start: number, end: number) => void;
  /** The `data-vscode-context` of the cursor's row, for a menu opened from the keyboard. */
  menu?: string;
  /** One row that stays on top. */
  header?: ComponentChildren;
  row: (index: number, attributes: RowAttributes) => JSX.Element;
}

/** A list of any length that draws only the rows in sight. */
export function VirtualList(props: VirtualListProps): JSX.Element {
  const { count, cursor, header, onCursor, onOpen, onVisible } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const room = Math.max(0, useSize(scroller).height - (header ? ROW_HEIGHT : 0));
  const [scrollTop, setScrollTop] = useState(0);

  const height = Math.min(count * ROW_HEIGHT, MAX_HEIGHT);
  const scale = height < MAX_HEIGHT ? 1 : (count * ROW_HEIGHT - room) / (height - room);
  const scrolled = Math.max(0, Math.min(scrollTop, height - room));
  const top = scrolled * scale;
  const start = Math.max(0, Math.floor(top / ROW_HEIGHT) - OVERSCAN);
  const end = Math.min(count, Math.ceil((top + room) / ROW_HEIGHT) + OVERSCAN);

  const reveal = (index: number): void => {
    const y = index * ROW_HEIGHT;
    if (!scroller.current || index < 0 || room === 0) return;
    if (y < top) scroller.current.scrollTop = Math.floor(y / scale);
    else if (y + ROW_HEIGHT > top + room)
      scroller.current.scrollTop = Math.ceil((y + ROW_HEIGHT - room) / scale);
  };
  useLayoutEffect(() => {
    // A hidden element forgets how far it was scrolled.
    if (room > 0) scroller.current!.scrollTop = scrolled;
  }, [room > 0]);
  useLayoutEffect(() => reveal(cursor), [cursor]);
  useEffect(() => onVisible?.(start, end), [start, end]);

  const open = (index: number): void => {
    onCursor(index);
    onOpen?.(index);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget || event.altKey || count === 0) return;
    const page = Math.max(1, Math.floor(room / ROW_HEIGHT) - 1);
    const steps: Record<string, number> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -count,
      End: count,
    };
    const step = steps[event.key];
    if (step !== undefined) onCursor(Math.max(0, Math.min(count - 1, cursor + step)));
    else if (event.key === 'Enter') open(Math.max(0, cursor));
    else return props.onKeyDown?.(event);
    event.preventDefault();
  };

  const rows = Array.from({ length: Math.max(0, end - start) }, (_, at) => {
    const index = start + at;
    const onClick = (): void => open(index);
    return props.row(index, { key: index, id: `${id}-${index}`, 'aria-selected': index === cursor, onClick });
  });
  return (
    <div
      ref={scroller}
      class="list"
      role={props.role}
      tabIndex={0}
      aria-label={props.label}
      data-vscode-context={props.menu}
      aria-rowcount={props.role === 'grid' ? count + 1 : undefined}
      aria-activedescendant={cursor >= start && cursor < end ? `${id}-${cursor}` : undefined}
      onScroll={(event) => room > 0 && setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      {header}
      <div class="list-rows" role="presentation" style={{ height }}>
        <div
          role="presentation"
          style={{ transform: `translateY(${scrolled - top + start * ROW_HEIGHT}px)` }}
        >
          {rows}
        </div>
      </div>
    </div>
  );
}
