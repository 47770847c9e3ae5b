import type { ScriptArchive } from '../../archive/archive.ts';
import { openPlain } from '../../archive/plain/plain-archive.ts';
import { concat, KiB, MiB, toRaw, toUtf8 } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { alwaysQuoteName } from '../../base/quoting.ts';
import { collect } from '../../base/streams.ts';
import type { Table } from '../../catalog/model.ts';
import { NO_STORE } from '../../io/index-store.ts';
import { memorySource } from '../../io/source.ts';
import { setUpSql } from '../../postgres/collations.ts';
import { Connection, ignoreSqlError } from '../../postgres/connection.ts';
import { Schema } from '../../postgres/schema.ts';
import { settingsOf } from '../../postgres/settings.ts';
import { findFailedEntries, sqlAsWritten } from './failed-entries.ts';
import { caveatNotices, failureNotices } from './notices.ts';
import { PsqlScript } from './psql.ts';
import { extensionsIn, ScriptRunner, within } from './runner.ts';
import { volatileValues } from './stored-values.ts';

const MAX_RUN_MS = 120_000;
const MAX_RESULT = 256 * MiB;
/** They belong to the cluster, so pg_dump leaves them out. */
const OF_THE_CLUSTER = /^(?:DATABASE|ROLE)/;
/** What reading says of statements that it does not run. */
const ABOUT_UNRUN_STATEMENTS = /^(?:rows-changed|redefined|psql-flow)$/;

/** Runs a loaded script in a new server, and gives a dump of the database that it leaves. */
export async function executeScript(written: ScriptArchive, job: Job): Promise<ScriptArchive> {
  const text = await textOf(written, job);
  const database = databaseOf(written);
  const { collation, parameters } = settingsOf(written, { database });
  job.onProgress?.({ task: 'Running the script', done: 0 });
  const backend = await written.context.startPostgres!({
    locale: collation.cluster,
    database,
    extensions: extensionsIn(text),
  });
  try {
    return await within(MAX_RUN_MS, 'It', job, async (limited) => {
      const connection = new Connection(backend);
      const script = new PsqlScript(text);
      const runner = new ScriptRunner(connection, script, limited);
      // Starting the server must not count against the time of a statement.
      await connection.run(`${setUpSql(collation)} SELECT`, limited);
      await supplyCollations(text, new Schema(written, connection), connection, limited);
      let isWanted = written.options.database === undefined;
      for (const step of script.steps()) {
        if (step.kind === 'connect') {
          if (step.database !== undefined) isWanted = step.database === database;
          await runner.reconnect(parameters);
        } else if (isWanted) await runner.take(step);
        job.onProgress?.({
          task: 'Running the script',
          done: Math.round(script.progress * text.length),
          total: text.length,
        });
      }
      await runner.reconnect(parameters);
      return resultOf(written, text, connection, runner, limited);
    });
  } finally {
    await backend.close();
  }
}

async function textOf(written: ScriptArchive, job: Job): Promise<string> {
  const encodings = new Set(written.entries.map(({ encoding }) => encoding.name));
  if (encodings.size > 1) throw new DumpError('unsupported', 'It changes its encoding on the way.');
  const text = written.encoding.decodeExactly(await collect(written.text(job), Infinity, 'The script'));
  if (/\p{Surrogate}|\0/u.test(text))
    throw new DumpError('unsupported', `It has bytes that are not ${written.encoding.name} text.`);
  return text.replace(/^\ufeff/, '');
}

function databaseOf({ entries }: ScriptArchive): string | undefined {
  const homes = new Set(entries.flatMap(({ type, home }) => (type.startsWith('TABLE') ? [home] : [])));
  if (homes.size > 1)
    throw new DumpError('unsupported', 'It fills several databases: pick one with --database.');
  return homes.size === 1 ? [...homes][0] : entries.at(-1)?.home;
}

/** A real server has those of its system's locales. */
async function supplyCollations(
  text: string,
  schema: Schema,
  connection: Connection,
  job: Job,
): Promise<void> {
  const names = text.matchAll(/\bcollate\s+(?:"?pg_catalog"?\.)?("[\w.@-]+")/gi);
  for (const name of new Set(Array.from(names, ([, quoted]) => quoted))) {
    const error = await connection.rolledBack(job, () =>
      connection.attempt(`SELECT '' COLLATE ${name}`, job),
    );
    if (error) await schema.supplyCollation(error, job);
  }
}

async function resultOf(
  written: ScriptArchive,
  text: string,
  connection: Connection,
  { failures, executed, assumed }: ScriptRunner,
  job: Job,
): Promise<ScriptArchive> {
  job.onProgress?.({ task: 'Reading what the script made', done: 0 });
  const cluster = written.entries.flatMap((entry) =>
    OF_THE_CLUSTER.test(entry.type) ? entry.text('sql') : [],
  );
  const options = [
    '--column-inserts',
    '--rows-per-insert=1000',
    // Who runs the script is not known.
    ...(/\bowner\s+to\b|\bauthorization\b/i.test(text) ? [] : ['--no-owner']),
  ];
  const withoutRows = (table: Table): string =>
    `--exclude-table-data=${alwaysQuoteName(table.schema)}.${alwaysQuoteName(table.name)}`;
  const dump = (excluded: readonly Table[]): Promise<Uint8Array> =>
    connection.backend.dump([...options, ...excluded.map(withoutRows)], MAX_RESULT, job);
  const open = async (...parts: Uint8Array[]): Promise<ScriptArchive> => {
    const context = { ...written.context, store: NO_STORE, encoding: undefined };
    const archive = await openPlain(
      memorySource(concat([toUtf8(cluster.join('')), ...parts.map(withoutBanners)])),
      context,
    );
    await archive.load(job);
    return archive;
  };

  const staleViews = await staleViewsIn(connection, job);
  let result = await open(await dump([]));
  const volatile = volatileValues(result, executed);
  const failed = await findFailedEntries(written, result, failures, job);
  if (failed.entries.length > 0)
    result = await open(await dump(failed.tables), ...(await sqlAsWritten(written, failed, job)));

  Object.assign(result.header, written.header);
  const stillHolds = ({ code }: { code: string }): boolean =>
    failed.tables.length > 0 || !ABOUT_UNRUN_STATEMENTS.test(code);
  result.notices.splice(
    0,
    Infinity,
    ...written.notices.filter(stillHolds),
    ...caveatNotices({ asTyped: failed.tables, assumed, volatile, staleViews }),
    ...failureNotices(failures),
  );
  return result;
}

/** They would vouch for the file's completeness, and name a server that did not make it. */
function withoutBanners(dump: Uint8Array): Uint8Array {
  const start = /^--\n-- PostgreSQL database dump\n--\n(?:-- Dumped .*\n|\\restrict .*\n|\n)*/.exec(
    toRaw(dump, 0, KiB),
  )?.[0].length;
  const tail = Math.max(0, dump.length - KiB);
  const end = toRaw(dump, tail).lastIndexOf('--\n-- PostgreSQL database dump complete');
  return dump.subarray(start, end < 0 ? undefined : tail + end);
}

/** A dump does not hold the rows of a materialized view, so whoever reads it refreshes them. */
async function staleViewsIn(connection: Connection, job: Job): Promise<string[]> {
  const views = await connection.run(
    `SELECT format('%I.%I', schemaname, matviewname), rtrim(definition, ';') FROM pg_catalog.pg_matviews WHERE ispopulated`,
    job,
  );
  const rowsOf = (source: string): string => `(SELECT array_agg(r::text ORDER BY r::text) FROM ${source} r)`;
  const stale: string[] = [];
  for (const [name, definition] of views) {
    const sql = `SELECT WHERE ${rowsOf(name!)} IS NOT DISTINCT FROM ${rowsOf(`(${definition})`)}`;
    const same = await connection.rolledBack(job, () => connection.run(sql, job)).catch(ignoreSqlError);
    if (!same?.length) stale.push(name!);
  }
  return stale;
}
