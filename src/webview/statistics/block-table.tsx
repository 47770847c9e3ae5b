import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatBytes, formatCount } from '../../core/base/format.ts';
import { kindOf } from '../../protocol/kinds.ts';
import type { BlockFigures } from '../../protocol/statistics.ts';
import { EntryName, qualifiedName } from '../components/entry-name.tsx';
import { Icon } from '../components/icon.tsx';
import { SortedTable, type ListColumn, type Sort } from '../components/list-table.tsx';
import { ROW_HEIGHT } from '../components/virtual-list.tsx';
import {
  blockName,
  describeBlock,
  formatRatio,
  formatShare,
  overheadOf,
  ratioOf,
  shown,
} from './block-text.ts';

interface BlockTableProps {
  blocks: readonly BlockFigures[];
  chosen: number | undefined;
  onChoose: (block: BlockFigures) => void;
  onOpen: (block: BlockFigures) => void;
}

const MAX_ROWS_IN_SIGHT = 16;

const NAME: ListColumn<BlockFigures> = {
  title: 'Block',
  sortBy: (block) => qualifiedName(blockName(block)),
  cell: (block) => (
    <>
      {block.failure ? <Icon name="error" label="Damaged" /> : <Icon name={kindOf(block.type).icon} />}
      <EntryName of={blockName(block)} />
      {block.failure && (
        <span class="list-note ellipsis" title={describeBlock(block)}>
          {block.failure.message}
        </span>
      )}
    </>
  ),
};

function figure(
  title: string,
  width: number,
  valueOf: (block: BlockFigures) => number | undefined,
  format: (value: number) => string,
): ListColumn<BlockFigures> {
  return { title, width, numeric: true, sortBy: valueOf, cell: (block) => shown(valueOf(block), format) };
}

/** A block that is wholly lost must not look like an empty one. */
function unlessMissing(block: BlockFigures, value: number | undefined): number | undefined {
  return block.failure && !block.storedBytes ? undefined : value;
}

const FIGURES = [
  { ...figure('Offset', 132, (block) => block.offset, formatCount), optional: true },
  figure('Stored', 80, (block) => unlessMissing(block, block.storedBytes), formatBytes),
  figure('Raw', 80, (block) => unlessMissing(block, block.rawBytes), formatBytes),
  { ...figure('Ratio', 68, ratioOf, formatRatio), optional: true },
  figure('Chunks', 96, (block) => unlessMissing(block, block.chunks), formatCount),
  { ...figure('Framing', 84, overheadOf, formatShare), optional: true },
];

export function BlockTable({ blocks, chosen, onChoose, onOpen }: BlockTableProps): JSX.Element {
  const [sort, setSort] = useState<Sort>({ column: 'Offset', descending: false });
  // A column shows once some block has that figure: a directory has no offsets, and only a custom archive has chunks.
  const columns = [
    NAME,
    ...FIGURES.filter(({ sortBy }) => blocks.some((block) => sortBy!(block) !== undefined)),
  ];
  return (
    <div
      class="block-table"
      style={{ height: (Math.min(blocks.length, MAX_ROWS_IN_SIGHT) + 1) * ROW_HEIGHT }}
    >
      <SortedTable
        label="Blocks"
        columns={columns}
        rows={blocks}
        entryOf={(block) => block.id}
        isChosen={(block) => block.id === chosen}
        onChoose={onChoose}
        onOpen={onOpen}
        sort={sort}
        onSort={setSort}
      />
    </div>
  );
}
