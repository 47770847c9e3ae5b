import { Component, type JSX } from 'preact';
import type { Cell, Sort } from '../../protocol/rows.ts';
import { Icon } from '../components/icon.tsx';
import { CellText } from './cell-text.tsx';
import type { GridModel } from './grid-model.ts';
import { drag } from './input.ts';
import { hasColumn } from './selection.ts';
import type { TextMeasurer } from './layout.ts';

interface HeaderCellProps {
  grid: GridModel;
  place: number;
  sort: Sort | undefined;
  onSort: ((column: number) => void) | undefined;
}

export function HeaderCell({ grid, place, sort, onSort }: HeaderCellProps): JSX.Element {
  const column = grid.layout.shown[place]!;
  const { name, type, kind, primaryKey, refersTo } = grid.columns[column]!;
  const width = grid.widthOf(column);
  const order = sort?.column === column ? (sort.descending ? 'descending' : 'ascending') : undefined;

  function resize(press: PointerEvent): void {
    press.stopPropagation();
    if (press.button === 0) drag((event) => grid.resize(column, width + event.clientX - press.clientX));
  }

  return (
    <div
      role="columnheader"
      aria-colindex={place + 2}
      aria-sort={order}
      class={`grid-heading ${kind}`}
      data-selected={hasColumn(grid.selection, column) || undefined}
      data-after-hidden={grid.hidden.has(column - 1) || undefined}
      style={{ width }}
      title={`${name} ${type}`}
    >
      <div
        class={`grid-name${onSort ? ' sorts' : ''}`}
        title={onSort && `Sort by ${name}`}
        onClick={(event) => event.shiftKey || onSort?.(column)}
      >
        <span>
          <CellText cell={name} />
        </span>
        {primaryKey && <Icon name="key" label="Primary key" />}
        {refersTo && <Icon name="link" label={`Refers to ${refersTo}`} />}
        {order && <Icon name={order === 'ascending' ? 'arrow-up' : 'arrow-down'} />}
      </div>
      <div class="grid-type">{type}</div>
      <div
        class="grid-sash"
        onPointerDown={resize}
        onDblClick={(event) => {
          event.stopPropagation();
          grid.fit([column]);
        }}
      />
    </div>
  );
}

interface BodyCellProps {
  measurer: TextMeasurer;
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

/** A class component, to skip rendering the hundreds of cells that a scroll does not change. */
export class BodyCell extends Component<BodyCellProps> {
  override shouldComponentUpdate(next: BodyCellProps): boolean {
    return (Object.keys(next) as (keyof BodyCellProps)[]).some((name) => next[name] !== this.props[name]);
  }

  render({ measurer, value, place, width, classes, selected, id }: BodyCellProps): JSX.Element {
    // Clipping is slow to paint, and most cells need none.
    const clipped = value !== undefined && !measurer.surelyFits(value, width);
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
