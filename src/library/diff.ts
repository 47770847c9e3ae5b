import type { Dump } from '../core/archive/dump.ts';
import { checkWrappers, compareDumps, isEqual } from '../core/features/diff/compare.ts';
import type { ComparedRows, Comparison, DataDifference, Pair } from '../core/features/diff/model.ts';
import { rowDeltas } from '../core/features/diff/row-delta.ts';
import { gapsOf } from '../core/features/diff/summary.ts';
import { openDiffHost } from '../node/diff-host.ts';
import { defined, problemOf } from './reports.ts';
import type * as Api from './types.ts';

/** Compares two dumps. The changed rows can be read for as long as `use` runs. */
export async function withComparison<T>(
  dumps: Pair<Dump>,
  options: Api.DiffOptions,
  use: (comparison: Comparison) => T | Promise<T>,
): Promise<T> {
  const { signal, onProgress, onNotice, tables, where, ...settings } = options;
  const job = { signal, onProgress, onNotice };
  const archives = { old: dumps.old.archive, new: dumps.new.archive };
  const host = openDiffHost();
  try {
    const chosen = {
      ...settings,
      tables: tables && [...tables],
      where: where === undefined ? [] : [where].flat(),
    };
    const comparison = await compareDumps(archives, chosen, host, job);
    if (!settings.only && !tables) await checkWrappers(dumps, comparison, job);
    // The result itself names the gaps.
    for (const notice of comparison.notices) if (!notice.kind) onNotice?.(notice);
    return await use(comparison);
  } finally {
    await host.release();
  }
}

/** With the changed rows in memory, if they are asked for. */
export async function gatherDifferences(
  comparison: Comparison,
  options: Api.DiffOptions,
): Promise<Api.Differences> {
  const changes = new Map<DataDifference, Api.RowChange[]>();
  for (const rows of options.rows ? comparison.data : []) {
    if (rows.status !== 'compared') continue;
    const pages: Api.RowChange[][] = [];
    for await (const deltas of rowDeltas(rows, options)) pages.push(deltas);
    changes.set(rows, pages.flat());
  }
  return differencesOf(comparison, (rows) => changes.get(rows));
}

/** `changesOf` is asked in the order of the result. */
export function differencesOf<Changes>(
  comparison: Comparison,
  changesOf: (rows: ComparedRows) => Changes | undefined,
): Api.Differences<Changes> {
  const { schema, data, equalTables } = comparison;
  const ofKind = (kind: DataDifference['kind']): Api.DataDifference<Changes>[] =>
    data
      .filter((rows) => rows.kind === kind)
      .map((rows) => ({
        ...dataDifferenceOf(rows),
        changes: rows.status === 'compared' ? changesOf(rows) : undefined,
      }))
      .map(defined);
  return {
    equal: isEqual(comparison),
    schema: schema.map((change) =>
      defined({
        ...change,
        sql: undefined,
        definition: change.change === 'changed' ? change.sql : undefined,
      }),
    ),
    tables: ofKind('table'),
    sequences: ofKind('sequences'),
    largeObjects: ofKind('large objects'),
    equalTables,
    gaps: gapsOf(comparison),
  };
}

function dataDifferenceOf(rows: DataDifference): Api.DataDifference<never> {
  const { database, schema, name, status } = rows;
  const subject = { database, ...(rows.kind === 'table' && { schema, name }), status };
  if (rows.status !== 'compared') {
    const { side, reason, error } = rows;
    const problem = error && problemOf(error);
    return { ...subject, added: null, removed: null, changed: null, side, reason, problem };
  }
  const { added, removed, changed } = rows.changes;
  const key = rows.key.map((at) => rows.columns[at]!.name);
  return { ...subject, added, removed, changed, rows: rows.rows, key, ignoredColumns: rows.ignored };
}
