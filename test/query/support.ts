import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { writeResult, writeResultRows } from '../../src/core/features/query/output.ts';
import { DuckDbQueries } from '../../src/core/features/query/duckdb-queries.ts';
import { runQuery } from '../../src/core/features/query/query.ts';
import { openDuckDb } from '../../src/node/duckdb/database.ts';
import { nodeHost } from '../../src/node/host.ts';
import { openPath } from '../../src/node/open.ts';
import { drain, openBytes } from '../support/corpus.ts';

/** A query session on the dump at a path, or on a plain dump's text. */
export async function openQueries(source: string | { sql: string }) {
  const dump = await (typeof source === 'string'
    ? openPath(source, { cache: false })
    : openBytes(
        Buffer.from(
          `--\n-- PostgreSQL database dump\n--\n\n${source.sql}\n--\n-- PostgreSQL database dump complete\n--\n\n`,
        ),
      ));
  dump.archive.context.startPostgres ??= nodeHost().startPostgres;
  const database = await openDuckDb();
  const session = new DuckDbQueries(dump.archive, database);
  return {
    archive: dump.archive,
    session,
    async ask(sql: string, job = {}) {
      const { result, notices } = await session.query(sql, job);
      const { rows } = await result.page(0, Number.MAX_SAFE_INTEGER, {});
      return {
        rows,
        columns: result.columns,
        notices: notices.map(({ message }) => message).join('\n'),
        result,
      };
    },
    /** With the choice of engine that users get. */
    async answer(sql: string, choice = {}, job = {}) {
      const result = await runQuery(dump, async () => session, sql, choice, job);
      const csv = (await drain(writeResult(result, 'csv', job))).toString();
      return { csv, engine: result.engine, notices: result.notices.map(({ message }) => message).join('\n') };
    },
    async csv(sql: string) {
      const { result } = await session.query(sql);
      return (await drain(writeResultRows(result.raw({}), 'csv', {}, result))).toString();
    },
    close: () => Promise.all([database.close(), dump.close()]),
  };
}

/** With a reader that shares nothing with DuckDB. Times stay whole microseconds, and JSON stays text. */
export function readParquet(bytes: Uint8Array) {
  const text = (value?: Uint8Array) => value && Buffer.from(value).toString();
  return parquetReadObjects({
    file: new Uint8Array(bytes).buffer,
    compressors,
    utf8: false,
    parsers: {
      timestampFromMicroseconds: (micros) => micros,
      dateFromDays: (days) => days,
      stringFromBytes: text,
      jsonFromBytes: text,
    },
  });
}
