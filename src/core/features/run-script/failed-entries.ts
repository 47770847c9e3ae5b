import type { ScriptArchive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { toUtf8 } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import { collect } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { countRows } from '../../rows/counts.ts';
import { writeScript } from '../../script/script.ts';
import { STATEMENT } from '../../sql/ddl.ts';
import { SqlReader } from '../../sql/reader.ts';
import type { Failure } from './runner.ts';
import { isNamed, loadedTable } from './stored-values.ts';

/** What failures have cost, and is taken from the file as it is written instead. */
export interface FailedEntries {
  entries: Entry[];
  /** Those whose rows are among the entries. */
  tables: Table[];
}

function firstStatementOf(sql: string): string {
  return sql.split(';', 1)[0]!.replace(/\s+/g, ' ').trim();
}

function nameOf({ type, schema, name }: Entry): string {
  return JSON.stringify([type, schema, name]);
}

async function rowsIn(archive: ScriptArchive, table: Table, job: Job): Promise<number> {
  let rows = 0;
  for (const entry of table.data) rows += (await countRows(archive, entry, job)).rows;
  return rows;
}

/** A row that any server would refuse stays out. All else that can be read without a server is kept. */
export async function findFailedEntries(
  written: ScriptArchive,
  result: ScriptArchive,
  failures: readonly Failure[],
  job: Job,
): Promise<FailedEntries> {
  const failed = new Map<string, Failure>();
  const loads = new Map<string, Failure & { schema: string | undefined; name: string }>();
  for (const failure of failures) {
    const target = loadedTable(new SqlReader(failure.sql));
    if (target) loads.set(JSON.stringify([target, failure.isRefusal]), { ...failure, ...target });
    else failed.set(firstStatementOf(failure.sql), failure);
  }
  const failureOf = (entry: Entry): Failure | undefined => failed.get(firstStatementOf(entry.text('sql')));
  const made = new Set(result.entries.map(nameOf));
  const entries = new Set<Entry>(
    written.entries.filter((entry) => {
      const failure =
        !entry.hasData && entry.type !== STATEMENT && !made.has(nameOf(entry)) && failureOf(entry);
      return failure && entry.type !== 'TABLE' && !(failure.isRefusal && failure.message);
    }),
  );

  const tables: Table[] = [];
  const key = ({ schema, name }: Table): string => JSON.stringify([schema, name]);
  const results = new Map(catalogOf(result).tables.map((table) => [key(table), table]));
  // The last definition of a name is the one that stands.
  for (const table of new Map(catalogOf(written).tables.map((table) => [key(table), table])).values()) {
    if (table.kind !== 'table') continue;
    const own = results.get(key(table));
    const failedLoads = [...loads.values()].filter((load) => isNamed(table, load));
    if (!own) {
      if (table.definition ? !failureOf(table.definition) : failedLoads.length === 0) continue;
      for (const entry of table.definition ? [table.definition, ...table.attachments] : [])
        entries.add(entry);
    } else {
      if (table.data.length === 0 || failedLoads.every(({ isRefusal }) => isRefusal)) continue;
      const rows = await rowsIn(result, own, job);
      if (rows > 0 && rows >= (await rowsIn(written, table, job))) continue;
    }
    for (const entry of table.data) entries.add(entry);
    tables.push(table);
  }
  return { entries: [...entries].sort((a, b) => a.id - b.id), tables };
}

/** The SQL of the entries, in parts that can follow the result. */
export async function sqlAsWritten(
  written: ScriptArchive,
  { entries }: FailedEntries,
  job: Job,
): Promise<Uint8Array[]> {
  const own = entries.map(({ id }) => written.entry(id)!);
  const list = own.flatMap(({ id, failure }) => (failure ? [] : id));
  // A COPY from a file keeps its table from passing for an empty one.
  const fromFiles = own.filter(({ failure }) => failure?.code === 'missing-data');
  return [
    await collect(writeScript(written, { list, utf8: true }, job), Infinity, 'The script'),
    ...fromFiles.map((entry) => toUtf8(entry.text('copySql'))),
  ];
}
