import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { describeFailure } from '../../protocol/rpc.ts';
import type { EntryVerdict } from '../../protocol/verify.ts';
import { useNavigation } from '../app/context.ts';
import { EntryName, qualifiedName } from '../components/entry-name.tsx';
import { Icon } from '../components/icon.tsx';
import { SortedTable, type ListColumn, type Sort } from '../components/list-table.tsx';
import { blockName } from '../statistics/block-text.ts';

/** Worst first. */
const STATUSES = {
  corrupt: { rank: 0, icon: 'error', label: 'Corrupt' },
  missing: { rank: 1, icon: 'circle-slash', label: 'Missing' },
  partial: { rank: 2, icon: 'warning', label: 'Partial' },
  whole: { rank: 3, icon: 'check', label: 'Whole' },
};

function detailOf({ status, rows, type, checksummed, failure }: EntryVerdict): string {
  if (!failure) return status !== 'whole' ? 'Its data entry is lost.' : checksummed ? 'Checksum matches' : '';
  const after =
    status === 'partial' ? `Stops after ${plural(rows, type === 'BLOBS' ? 'object' : 'row')}. ` : '';
  return after + printable(failure.message);
}

const COLUMNS: ListColumn<EntryVerdict>[] = [
  {
    title: 'Verdict',
    width: 104,
    sortBy: ({ status }) => STATUSES[status].rank,
    // A narrow list has no room for the finding.
    cell: (entry) => (
      <span class={`status ${entry.status}`} title={detailOf(entry)}>
        <Icon name={STATUSES[entry.status].icon} />
        {STATUSES[entry.status].label}
      </span>
    ),
  },
  {
    title: 'Table',
    sortBy: (entry) => qualifiedName(blockName(entry)),
    cell: (entry) => <EntryName of={blockName(entry)} />,
  },
  {
    title: 'Rows',
    width: 112,
    numeric: true,
    sortBy: ({ rows }) => rows,
    cell: ({ status, rows }) => (status === 'whole' || status === 'partial' ? formatCount(rows) : ''),
  },
  {
    title: 'Finding',
    optional: true,
    cell: (entry) => (
      <span
        class={`ellipsis${entry.failure ? '' : ' muted'}`}
        title={entry.failure && printable(describeFailure(entry.failure))}
      >
        {detailOf(entry)}
      </span>
    ),
  },
];

export function VerdictTable({ entries }: { entries: readonly EntryVerdict[] }): JSX.Element {
  const { go } = useNavigation();
  const [sort, setSort] = useState<Sort>({ column: 'Verdict', descending: false });
  const [chosen, setChosen] = useState<number>();
  const open = ({ id, type }: EntryVerdict): void =>
    go({ view: type === 'BLOBS' ? 'largeObjects' : 'data', entry: id });
  return (
    <SortedTable
      label="Verdicts"
      columns={COLUMNS}
      rows={entries}
      entryOf={({ id }) => id}
      isChosen={({ id }) => id === chosen}
      onChoose={({ id }) => setChosen(id)}
      onOpen={open}
      sort={sort}
      onSort={setSort}
    />
  );
}
