import type { SourcedDump } from '../core/archive/source.ts';
import type { Engine } from '../core/base/engines.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { withTableRows } from '../core/features/export/export.ts';
import { tablesToExport } from '../core/features/export/plan.ts';
import { DuckDbQueries } from '../core/features/query/duckdb-queries.ts';
import type { DuckDb } from '../core/features/query/duckdb.ts';
import { resultRows } from '../core/features/query/output.ts';
import { runQuery } from '../core/features/query/query.ts';
import { distinct } from '../core/features/query/result-columns.ts';
import { decodeRows } from '../core/rows/copy-text.ts';
import { withinStringLimit } from '../core/rows/long-row.ts';
import { bytesOf, type RowStream } from '../core/rows/writer.ts';
import { openDuckDbFor } from '../node/duckdb/database.ts';
import type { QueryOptions, Row, RowsOptions } from './types.ts';

/** Finds a table by its name, and passes on what `use` makes of its rows. */
export async function* withRowsOf<T>(
  { archive, source }: SourcedDump,
  name: string,
  options: RowsOptions,
  use: (rows: RowStream) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const { signal, onProgress, onNotice, schema, withChildren, ...settings } = options;
  const { offset, limit } = settings;
  const job = { signal, onProgress, onNotice };
  for (const [option, value] of Object.entries({ offset, limit })) {
    if (value !== undefined && value !== Infinity && !(Number.isInteger(value) && value >= 0))
      throw new DumpError('usage', `${option} takes a whole number, not ${value}.`);
  }
  const where = [options.where ?? []].flat();
  const piped = source.location.kind === 'stdin';
  const choice = { names: [name], schema, withChildren: withChildren ?? true, isSingle: true, piped };
  for await (const table of tablesToExport(archive, choice, job)) {
    const chosen = { ...settings, where, withChildren: withChildren ?? table.partitioned };
    yield* withTableRows(archive, table, chosen, job, use);
  }
}

export function keysOf({ columns }: RowStream): string[] {
  const names = columns.map(({ name }) => name);
  return new Set(names).size < names.length ? distinct(names) : names;
}

/** The rows as objects, a batch at a time. */
export async function* objectsOf(rows: RowStream, job: Job): AsyncGenerator<Row[]> {
  const names = keysOf(rows);
  // A copy has every key as its own, so that a column named __proto__ is an ordinary one.
  const blank: Row = Object.fromEntries(names.map((name) => [name, null]));
  for await (const bytes of bytesOf(rows, job)) {
    const cells = withinStringLimit(() => decodeRows(bytes, names.length), 'export() can write it as csv.');
    yield cells.map((values) => {
      const row = { ...blank };
      for (let at = 0; at < names.length; at++) row[names[at]!] = values[at]!;
      return row;
    });
  }
}

/** Runs a query, and passes on what `use` makes of its rows. */
export async function* withResultOf<T>(
  dump: SourcedDump,
  sql: string,
  { memory, allowSpill, engine, timeZone, ...job }: QueryOptions,
  use: (rows: RowStream, engine: Engine) => AsyncIterable<T>,
): AsyncGenerator<T> {
  let database: DuckDb | undefined;
  const duckDb = async (): Promise<DuckDbQueries> =>
    new DuckDbQueries(
      dump.archive,
      (database ??= await openDuckDbFor(dump.archive, { memory, allowSpill })),
      { once: true },
    );
  try {
    const result = await runQuery(dump, duckDb, sql, { engine, timeZone }, job);
    for (const notice of result.notices) job.onNotice?.(notice);
    yield* use(resultRows(result.batches(job), { columns: result.columns }), result.engine);
  } finally {
    await database?.close();
  }
}
