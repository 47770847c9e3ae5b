import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../core/base/printable.ts';
import { changedRows, describeOutcome, type ComparedLine, type DataLine } from '../../protocol/compare.ts';
import type { CellPosition, Column, RowSetSpec } from '../../protocol/rows.ts';
import type { UndoRows } from '../../protocol/undo.ts';
import { useCall } from '../app/calls.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { EntryName, qualifiedName } from '../components/entry-name.tsx';
import { chooseRange, UndoButton } from '../data/row-actions.tsx';
import { RowsPanel } from '../data/rows-panel.tsx';
import { useRows } from '../data/use-rows.ts';
import { GridModel } from '../grid/grid-model.ts';

const ICONS = {
  compared: 'warning',
  unpopulated: 'circle-slash',
  added: 'diff-added',
  removed: 'diff-removed',
  absent: 'circle-slash',
  damaged: 'error',
  incomparable: 'error',
};
/** Room for the longest word and its sign. */
const KIND_WIDTH = 88;

export function ChangedRows({ line, active }: { line: DataLine; active: boolean }): JSX.Element {
  const set: RowSetSpec = { kind: 'changes', run: line.run, index: line.index };
  const columns = useCall('rows.columns', changedRows(line) > 0 ? { set } : undefined);
  return (
    <div class="compare-rows">
      {columns.error && <ErrorBanner error={columns.error} onRetry={columns.retry} />}
      {line.status === 'compared' && changedRows(line) > 0 ? (
        columns.value && <ChangeGrid line={line} set={set} columns={columns.value} active={active} />
      ) : (
        <EmptyState icon={ICONS[line.status]} title={qualifiedName(line)}>
          {printable(describeOutcome(line))}
        </EmptyState>
      )}
    </div>
  );
}

interface ChangeGridProps {
  line: ComparedLine;
  set: RowSetSpec;
  columns: Column[];
  active: boolean;
}

function ChangeGrid({ line, set, columns, active }: ChangeGridProps): JSX.Element {
  const [grid] = useState(() => {
    const model = new GridModel(columns);
    model.resize(0, KIND_WIDTH);
    return model;
  });
  const rows = useRows(grid, set, `${qualifiedName(line)} changes`);

  function decorate({ row, column }: CellPosition): string | undefined {
    const found = grid.locate(row);
    const change = found?.page.changes?.[found.index];
    if (!change) return undefined;
    return `line-${change.kind}${column === 0 ? ' line-kind' : change.columns.includes(column) ? ' differs' : ''}`;
  }
  const title = (
    <>
      <strong class="compare-table">
        <EntryName of={line} />
      </strong>
      <span class="muted ellipsis">matched by {printable(line.key.join(', ')) || 'whole rows'}</span>
    </>
  );
  async function chooseForUndo(title: string): Promise<UndoRows | undefined> {
    const range = await chooseRange(rows, title, 'All Differences in This Table', 'line');
    return (
      range && { changes: { run: line.run, index: line.index, lines: range === 'all' ? undefined : range } }
    );
  }
  const undoes = line.kind === 'table' && line.removed + line.changed > 0;
  return (
    <RowsPanel
      rows={rows}
      active={active}
      title={title}
      noun="line"
      decorate={decorate}
      tools={undoes && <UndoButton rows={rows} active={active} choose={chooseForUndo} />}
      menu={{ gridUndoes: undoes }}
    >
      {line.note && <Banner>{printable(line.note)}</Banner>}
    </RowsPanel>
  );
}
