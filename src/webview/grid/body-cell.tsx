import { Component, type JSX } from 'preact';
import type { Cell } from '../../protocol/rows.ts';
import { CellText } from './cell-text.tsx';
import type { Ruler } from './widths.ts';

interface BodyCellProps {
  ruler: Ruler;
  /** Undefined until it has been fetched. */
  value: Cell | undefined;
  /** Among the columns shown. */
  place: number;
  width: number;
  classes: string;
  selected: boolean;
  /** Only the active cell has one. */
  id: string | undefined;
}

/** A class, to leave alone the hundreds of cells that a scroll does not change. */
export class BodyCell extends Component<BodyCellProps> {
  override shouldComponentUpdate(next: BodyCellProps): boolean {
    return (Object.keys(next) as (keyof BodyCellProps)[]).some((name) => next[name] !== this.props[name]);
  }

  render({ ruler, value, place, width, classes, selected, id }: BodyCellProps): JSX.Element {
    // Clipping is slow to paint, and most cells need none.
    const clipped = value !== undefined && !ruler.surelyFits(value, width);
    return (
      <div
        role="gridcell"
        id={id}
        data-active={id !== undefined || undefined}
        aria-colindex={place + 2}
        aria-selected={selected}
        class={`grid-cell ${classes}${clipped ? ' clipped' : ''}`}
        style={{ width }}
      >
        {value === undefined ? <span class="grid-pending" /> : <CellText cell={value} />}
      </div>
    );
  }
}
