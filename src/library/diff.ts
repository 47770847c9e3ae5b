import type { Dump } from '../core/archive/dump.ts';
import { checkWrappers, compareDumps, isEqual } from '../core/features/diff/compare.ts';
import type { Comparison, DataDifference, Pair } from '../core/features/diff/model.ts';
import { gapsOf } from '../core/features/diff/summary.ts';
import { openDiffHost } from '../node/diff/host.ts';
import { defined, problemOf } from './reports.ts';
import type * as Api from './types.ts';

/** Compares two dumps. The changed rows can be read for as long as `use` runs. */
export async function withComparison<T>(
  dumps: Pair<Dump>,
  options: Api.DiffOptions,
  use: (comparison: Comparison) => T | Promise<T>,
): Promise<T> {
  const { signal, onProgress, onNotice, tables, ...settings } = options;
  const job = { signal, onProgress, onNotice };
  const archives = { old: dumps.old.archive, new: dumps.new.archive };
  const host = openDiffHost();
  try {
    const chosen = { ...settings, tables: tables && [...tables] };
    const comparison = await compareDumps(archives, chosen, host, job);
    if (!settings.only && !tables) await checkWrappers(dumps, comparison, job);
    // The result itself names the gaps.
    for (const notice of comparison.notices) if (!notice.kind) onNotice?.(notice);
    return await use(comparison);
  } finally {
    await host.release();
  }
}

export function differencesOf(comparison: Comparison): Api.Differences {
  const { schema, data, equalTables } = comparison;
  const ofKind = (kind: DataDifference['kind']): Api.DataDifference[] =>
    data
      .filter((rows) => rows.kind === kind)
      .map(dataDifferenceOf)
      .map(defined);
  return {
    equal: isEqual(comparison),
    schema: schema.map((change) => defined({ ...change, sql: undefined })),
    tables: ofKind('table'),
    sequences: ofKind('sequences'),
    largeObjects: ofKind('large objects'),
    equalTables,
    gaps: gapsOf(comparison),
  };
}

function dataDifferenceOf(rows: DataDifference): Api.DataDifference {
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
