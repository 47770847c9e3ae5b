import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { QueryChoice } from '../../core/base/engines.ts';
import type { Column, DataArgs, TableFacts } from '../../protocol/rows.ts';
import { useCall } from '../app/calls.ts';
import { useDump, type ViewProps } from '../app/context.ts';
import { readSaved } from '../app/saved-state.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { GridModel } from '../grid/grid-model.ts';
import { TablePicker } from './table-picker.tsx';
import { TableRows } from './table-rows.tsx';

/** How many tables keep their column widths and hidden columns. */
const GRIDS_KEPT = 12;

export function DataView({ entry, args, active }: ViewProps<DataArgs>): JSX.Element {
  const { loaded, entryCount } = useDump();
  // Keys come last in a plain dump, so what is known of a table grows until the dump is loaded.
  const facts = useCall('rows.table', entry === undefined ? undefined : { entry }, {
    refresh: loaded || entryCount,
  });
  const table = facts.value ?? undefined;
  const { where, withChildren } = args ?? {};
  const holdsRows = table && hasRows(table);
  const opened = useCall('rows.open', entry === undefined ? undefined : { entry, withChildren }, {
    refresh: loaded || `${table?.hasData} ${table?.childrenByDefault}`,
  });
  // Read on the way back from the Query tab, and not while a zone is being typed there.
  const timeZone = useMemo(() => readSaved<QueryChoice>('query.choice')?.timeZone, [active]);
  const [grids] = useState(() => new Map<string, GridModel>());

  if (table && opened.value) {
    const { set: unfiltered, columns } = opened.value;
    const set = where?.length ? { ...unfiltered, where, timeZone } : unfiltered;
    const gridKey = JSON.stringify([table.id, columns]);
    const grid = keptGrid(grids, gridKey, columns);
    return (
      <TableRows key={gridKey + JSON.stringify([set, args?.sort])} {...{ table, set, grid, args, active }} />
    );
  }
  if (entry === undefined || facts.value === null) {
    return (
      <EmptyState icon="table" title="No table is chosen" actions={<TablePicker />}>
        Choose a table here or in the Dump Contents tree to see its rows.
      </EmptyState>
    );
  }
  if (table && !holdsRows && loaded) {
    return (
      <EmptyState icon="table" title={`This dump holds no rows of ${table.name}`} actions={<TablePicker />}>
        {whyNoRows(table)}
      </EmptyState>
    );
  }
  const waiting = table ? opened : facts;
  return (
    <>
      <div class="toolbar">
        {table && <TablePicker name={table.name} />}
        {!waiting.error && <ProgressBar task="Finding the rows" progress={waiting.progress} />}
      </div>
      {waiting.error && <ErrorBanner error={waiting.error} onRetry={waiting.retry} />}
    </>
  );
}

function keptGrid(grids: Map<string, GridModel>, key: string, columns: Column[]): GridModel {
  const grid = grids.get(key) ?? new GridModel(columns);
  grids.delete(key);
  grids.set(key, grid);
  for (const oldest of [...grids.keys()].slice(0, -GRIDS_KEPT)) grids.delete(oldest);
  return grid;
}

function hasRows(table: TableFacts): boolean {
  return table.hasData || table.childrenByDefault;
}

function whyNoRows({ kind, partitioned, descendants }: TableFacts): string {
  if (kind === 'view') return 'A view is stored as its query alone.';
  if (kind === 'materialized view')
    return 'A materialized view is filled by running its query after a restore.';
  if (kind === 'foreign table') return 'The rows of a foreign table stay on their own server.';
  if (partitioned && descendants === 0)
    return 'It is partitioned, and none of its partitions is in the dump.';
  return 'Only its definition was dumped, as with --schema-only or --exclude-table-data.';
}
