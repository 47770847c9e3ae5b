import type { SourcedDump } from '../core/archive/source.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { withTableRows } from '../core/features/export/export.ts';
import { tablesToExport } from '../core/features/export/plan.ts';
import { distinct } from '../core/features/query/result-columns.ts';
import { decodeRows } from '../core/rows/copy-text.ts';
import { withinStringLimit } from '../core/rows/string-limit.ts';
import { bytesOf, type RowStream } from '../core/rows/writer.ts';
import type { Row, RowsOptions } from './types.ts';

/** Finds a table by its name, and passes on what `use` makes of its rows. */
export async function* withRowsOf<T>(
  { archive, source }: SourcedDump,
  name: string,
  options: RowsOptions,
  use: (rows: RowStream) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const { schema, columns, offset, limit, withChildren, salvage, signal, onProgress, onNotice } = options;
  const job = { signal, onProgress, onNotice };
  for (const [option, value] of Object.entries({ offset, limit })) {
    if (value !== undefined && value !== Infinity && !(Number.isInteger(value) && value >= 0))
      throw new DumpError('usage', `${option} takes a whole number, not ${value}.`);
  }
  const where = [options.where ?? []].flat();
  const piped = source.location.kind === 'stdin';
  const choice = { names: [name], schema, withChildren: withChildren ?? true, isSingle: true, piped };
  for await (const table of tablesToExport(archive, choice, job)) {
    const chosen = {
      columns,
      where,
      timeZone: options.timeZone,
      offset,
      limit,
      salvage,
      withChildren: withChildren ?? table.partitioned,
    };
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
