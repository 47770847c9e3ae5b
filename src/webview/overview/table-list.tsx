import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatBytes, formatCount } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { describeFailure } from '../../protocol/rpc.ts';
import { useNavigation } from '../app/context.ts';
import { useSaved } from '../app/saved-state.ts';
import { EntryName, qualifiedName } from '../components/entry-name.tsx';
import { Icon } from '../components/icon.tsx';
import { SortedTable, type ListColumn, type Sort } from '../components/list-table.tsx';
import type { TableRow } from './table-rows.ts';

function NameCell({ row }: { row: TableRow }): JSX.Element {
  const damage = row.failure && describeFailure(row.failure);
  return (
    <>
      {row.failure?.code === 'unsupported' ? (
        <Icon name="warning" label="Cannot be read" />
      ) : damage ? (
        <Icon name="error" label="Damaged" />
      ) : (
        <Icon name={row.descendants ? 'type-hierarchy-sub' : 'table'} />
      )}
      <EntryName of={row} />
      <span class="list-note ellipsis" title={damage}>
        {row.failure?.message ?? row.note}
      </span>
    </>
  );
}

/** The figures of a partitioned table repeat those of its partitions, so they are dimmed. */
function Figure({ row, text }: { row: TableRow; text: string | undefined }): JSX.Element {
  const awaited = row.data.length > 0 && !row.failure;
  return <span class={row.partitioned || !text ? 'muted' : undefined}>{text ?? (awaited ? '…' : '')}</span>;
}

function rowsText({ rows, failure }: TableRow): string | undefined {
  if (rows === undefined || (failure && rows === 0)) return undefined;
  return failure ? `${formatCount(rows)} read` : formatCount(rows);
}

function columnsFor(largest: number, hasDatabases: boolean): ListColumn<TableRow>[] {
  const database: ListColumn<TableRow> = {
    title: 'Database',
    width: 130,
    cell: (row) => <span class="ellipsis">{printable(row.database ?? '')}</span>,
    sortBy: (row) => row.database,
  };
  return [
    { title: 'Table', cell: (row) => <NameCell row={row} />, sortBy: qualifiedName },
    ...(hasDatabases ? [database] : []),
    {
      title: 'Rows',
      width: 108,
      numeric: true,
      cell: (row) => <Figure row={row} text={rowsText(row)} />,
      sortBy: (row) => row.rows,
    },
    {
      title: 'Size',
      width: 80,
      numeric: true,
      cell: (row) => (
        <Figure row={row} text={row.storedBytes === undefined ? undefined : formatBytes(row.storedBytes)} />
      ),
      sortBy: (row) => row.storedBytes,
    },
    {
      title: 'Relative size',
      width: 200,
      optional: true,
      cell: ({ storedBytes, partitioned }) =>
        !!storedBytes && (
          <span
            class={`size-bar${partitioned ? ' hollow' : ''}`}
            style={{ width: `${(storedBytes / largest) * 100}%` }}
          />
        ),
    },
  ];
}

export function TableList({ rows, hasDatabases }: { rows: TableRow[]; hasDatabases: boolean }): JSX.Element {
  const { go } = useNavigation();
  const [sort, setSort] = useSaved<Sort>('overview.sort', { column: 'Size', descending: true });
  // By id, since rows move as their figures arrive.
  const [chosen, setChosen] = useState<number>();
  const largest = useMemo(() => rows.reduce((most, row) => Math.max(most, row.storedBytes ?? 0), 1), [rows]);
  const columns = columnsFor(largest, hasDatabases);
  const open = ({ id, data, descendants }: TableRow): void =>
    go({ view: data.length > 0 || descendants ? 'data' : 'definition', entry: id });
  return (
    <SortedTable
      label="Tables"
      columns={columns}
      rows={rows}
      entryOf={(row) => row.id}
      isTable
      isChosen={(row) => row.id === chosen}
      onChoose={({ id }) => setChosen(id)}
      onOpen={open}
      sort={sort}
      onSort={(order) => {
        setChosen(undefined);
        setSort(order);
      }}
    />
  );
}
