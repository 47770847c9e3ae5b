import { formatCount } from '../../base/format.ts';
import { lineCount } from './changes.ts';
import { AGES, type ComparedRows, type Comparison, type Counts } from './model.ts';

/** The tables of a comparison, by outcome. */
export interface Totals {
  /** Also those of tables that were added or removed. */
  rows: number;
  differing: number;
  equal: number;
  /** Tables of which no difference is known, but some or all data was not compared. */
  open: number;
}

export function countsText(counts: Counts): string {
  const kinds = (['added', 'removed', 'changed'] as const).filter((kind) => counts[kind] > 0);
  return kinds.map((kind) => `${formatCount(counts[kind])} ${kind}`).join(', ');
}

/** A sentence, if some values were not compared because only one dump has their column. */
export function ignoredText({ ignored, rows }: ComparedRows): string | undefined {
  const parts = AGES.filter((age) => ignored[age].length > 0 && rows[age] > 0).map(
    (age) => `${ignored[age].join(', ')} (only in the ${age} dump)`,
  );
  return parts.length > 0 ? `Not compared: ${parts.join('; ')}.` : undefined;
}

export function hasChanges(rows: ComparedRows): boolean {
  return lineCount(rows.changes) > 0;
}

export function gapsOf({ notices }: Comparison): string[] {
  return notices.flatMap(({ kind, message }) => (kind === 'gap' ? message : []));
}

export function totalsOf({ data, equalTables, tablesWithoutData }: Comparison): Totals {
  const totals = { rows: 0, differing: 0, equal: equalTables, open: tablesWithoutData };
  for (const table of data.filter(({ kind }) => kind === 'table')) {
    const isCompared = table.status === 'compared';
    const rows = isCompared
      ? table.changes.added + table.changes.removed + table.changes.changed
      : table.rowCount;
    totals.rows += rows ?? 0;
    if (rows || table.status === 'unpopulated') totals.differing++;
    else if (isCompared || rows === undefined) totals.open++;
  }
  return totals;
}
