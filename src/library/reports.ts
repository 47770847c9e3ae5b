// The answers that the library returns and `--json` writes. Each feature is loaded when it is first used.

import type { Archive } from '../core/archive/archive.ts';
import type { Dump } from '../core/archive/dump.ts';
import type { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { LOCAL_SHELL } from '../node/host.ts';
import type { Entry, Info, Problem, Table, TablesOptions } from './types.ts';

/** Drops the fields that are undefined, as JSON does. */
export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

export function problemOf(error: DumpError): Problem {
  const { code, message, details } = error;
  const fields = defined({
    code,
    message,
    offset: details.offset,
    file: details.file,
    entry: details.entry?.id,
  });
  // Not enumerable, so that a result stays equal to its JSON.
  return Object.defineProperty(fields, 'describe', { value: () => error.describe() }) as Problem;
}

function reportLostEntries({ problems }: Archive, job: Job): void {
  for (const problem of problems)
    job.onNotice?.({ code: 'damage', kind: 'gap', message: problem.describe() });
}

export async function info(dump: Dump, name: string, job: Job): Promise<Info> {
  const { describeDump } = await import('../core/archive/describe.ts');
  await dump.archive.load(job);
  const description = await describeDump(dump, name, LOCAL_SHELL, job);
  return defined({
    ...description,
    wrappers: description.wrappers.map(defined),
    notices: description.notices.map(defined),
    problems: description.problems.map(problemOf),
  });
}

export async function entries({ archive }: Dump, job: Job): Promise<Entry[]> {
  await archive.load(job);
  reportLostEntries(archive, job);
  return archive.entries.map((entry) => {
    const { id, type, database, schema, name, section } = entry;
    const [owner, sql] = [entry.text('owner'), entry.text('sql')];
    return defined({
      id,
      type,
      database,
      schema,
      name,
      owner,
      section,
      dependencies: [...entry.dependencies],
      sql,
    });
  });
}

export async function tables(
  { archive }: Dump,
  { schemas, ...job }: TablesOptions,
  withColumns = true,
): Promise<Table[]> {
  const { listTables } = await import('../core/features/tables/tables.ts');
  const found = await listTables(archive, job, {
    wanted: (entry) => schemas?.includes(entry.schema || 'public') ?? true,
    withColumns,
  });
  reportLostEntries(archive, job);
  return found.map((table) => defined({ ...table, error: table.error && problemOf(table.error) }));
}
