import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { menuContext } from '../app/menus.ts';
import { Icon } from './icon.tsx';
import { VirtualList, type VirtualListProps } from './virtual-list.tsx';

export interface ListColumn<Row> {
  title: string;
  /** In pixels. Columns without one share what is left. */
  width?: number;
  numeric?: boolean;
  /** Left out when the list is narrow. */
  optional?: boolean;
  cell: (row: Row) => ComponentChildren;
  sortBy?: (row: Row) => SortValue;
}

interface ListTableProps<Row> extends Omit<VirtualListProps, 'role' | 'menu' | 'header' | 'row'> {
  columns: ListColumn<Row>[];
  /** Undefined while the row is being fetched. */
  rowAt: (index: number) => Row | undefined;
  /** The entry whose menu a right click shows. */
  entryOf?: (row: Row) => number;
  /** Those entries are tables, whose menu has more. */
  isTable?: boolean;
  sort?: Sort;
  onSort?: (sort: Sort) => void;
}

function cellAttributes<Row>({
  width,
  numeric,
  optional,
}: ListColumn<Row>): JSX.HTMLAttributes<HTMLDivElement> {
  return {
    class: ['list-cell', numeric && 'numeric', optional && 'optional', !width && 'elastic']
      .filter(Boolean)
      .join(' '),
    style: width === undefined ? undefined : { flex: 'none', width },
  };
}

/** A table whose rows are chosen whole. */
export function ListTable<Row>(props: ListTableProps<Row>): JSX.Element {
  const { columns, rowAt, entryOf, isTable, sort, onSort, ...list } = props;
  const menuOf = (row: Row | undefined): string | undefined =>
    row && entryOf && menuContext('entry', { entry: entryOf(row), isTable });
  const header = (
    <div class="list-row list-header" role="row" aria-rowindex={1}>
      {columns.map((column) => {
        const { title, numeric = false } = column;
        const sorted = sort?.column === title ? sort : undefined;
        const order = sorted && (sorted.descending ? 'descending' : 'ascending');
        return (
          <div role="columnheader" aria-sort={order} {...cellAttributes(column)}>
            {column.sortBy ? (
              <button
                type="button"
                onClick={() => onSort?.({ column: title, descending: sorted ? !sorted.descending : numeric })}
              >
                {title}
                {sorted && <Icon name={sorted.descending ? 'arrow-small-down' : 'arrow-small-up'} />}
              </button>
            ) : (
              title
            )}
          </div>
        );
      })}
    </div>
  );
  return (
    <VirtualList
      {...list}
      role="grid"
      header={header}
      menu={menuOf(rowAt(list.cursor))}
      row={(index, attributes) => {
        const row = rowAt(index);
        return (
          <div
            class="list-row"
            role="row"
            aria-rowindex={index + 2}
            data-vscode-context={menuOf(row)}
            {...attributes}
          >
            {columns.map((column) => (
              <div role="gridcell" {...cellAttributes(column)}>
                {row && column.cell(row)}
              </div>
            ))}
          </div>
        );
      }}
    />
  );
}

interface SortedTableProps<Row> extends Pick<
  ListTableProps<Row>,
  'label' | 'columns' | 'entryOf' | 'isTable'
> {
  rows: readonly Row[];
  sort: Sort;
  onSort: (sort: Sort) => void;
  /** The cursor stays with its row, wherever that moves. */
  isChosen: (row: Row) => boolean;
  onChoose: (row: Row) => void;
  onOpen: (row: Row) => void;
}

/** Shows rows in the order of a column, or as they are if that is gone. */
export function SortedTable<Row>(props: SortedTableProps<Row>): JSX.Element {
  const { rows, isChosen, onChoose, onOpen, ...table } = props;
  const { column, descending } = table.sort;
  const sorted = useMemo(() => {
    const valueOf = table.columns.find(({ title }) => title === column)?.sortBy;
    return valueOf ? sortedBy(rows, valueOf, descending) : rows;
  }, [rows, column, descending]);
  return (
    <ListTable
      {...table}
      count={sorted.length}
      rowAt={(index) => sorted[index]}
      cursor={sorted.findIndex(isChosen)}
      onCursor={(index) => onChoose(sorted[index]!)}
      onOpen={(index) => onOpen(sorted[index]!)}
    />
  );
}

export interface Sort {
  column: string;
  descending: boolean;
}

export type SortValue = string | number | undefined;

const collator = new Intl.Collator(undefined, { numeric: true });

/** A sorted copy. Rows without a value come last, whichever way it runs. */
export function sortedBy<Row>(
  rows: readonly Row[],
  valueOf: (row: Row) => SortValue,
  descending: boolean,
): Row[] {
  const sign = descending ? -1 : 1;
  const compare = (a: SortValue, b: SortValue): number => {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return sign * (typeof a === 'string' ? collator.compare(a, b as string) : a - (b as number));
  };
  return rows
    .map((row) => ({ row, value: valueOf(row) }))
    .sort((a, b) => compare(a.value, b.value))
    .map(({ row }) => row);
}
