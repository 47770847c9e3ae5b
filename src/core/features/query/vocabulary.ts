import type { Archive } from '../../archive/archive.ts';
import type { Vocabulary } from '../../base/engines.ts';
import type { Job } from '../../base/job.ts';
import { quoteName } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { embeddedDatabase } from '../../postgres/database.ts';
import type { Row } from '../../rows/row.ts';
import type { DuckDb } from './duckdb.ts';

const DUCKDB = {
  keywords: 'SELECT DISTINCT upper(keyword_name) FROM duckdb_keywords()',
  functions: `SELECT DISTINCT function_name FROM duckdb_functions()
    WHERE function_type IN ('scalar', 'aggregate', 'macro', 'window')
    AND function_name ~ '^[a-z]\\w*$' AND function_name !~ '^(dumpscope|icu|pg)_'`,
};

const POSTGRES = {
  keywords: 'SELECT upper(word) FROM pg_get_keywords()',
  // Most of the catalog's functions only stand behind a type, an operator or an aggregate.
  functions: `SELECT DISTINCT proname FROM pg_proc
    WHERE NOT string_to_array(prorettype || ' ' || proargtypes::text, ' ') && '{2275,2279,2281}'
    AND proname !~ '^(_|pg_|binary_upgrade_|(bt|hash|int|float)\\w*\\d)|send$|cmp$'
    AND oid NOT IN (SELECT oprcode FROM pg_operator WHERE oprname NOT IN ('^', '@', '%', '|/')
      UNION SELECT amproc FROM pg_amproc)`,
};

async function ask(queries: typeof POSTGRES, run: (sql: string) => Promise<Row[]>): Promise<Vocabulary> {
  const words = async (sql: string): Promise<string[]> => (await run(sql)).map(([word]) => word!);
  return { keywords: await words(queries.keywords), functions: await words(queries.functions) };
}

export function duckDbVocabulary(database: DuckDb, job: Job): Promise<Vocabulary> {
  return ask(DUCKDB, (sql) => database.run(sql, job));
}

/** With the functions of the dump's extensions. */
export async function postgresVocabulary(archive: Archive, job: Job): Promise<Vocabulary> {
  await archive.load(job);
  const server = await embeddedDatabase(archive, { database: catalogOf(archive).tables[0]?.database }, job);
  return server.exclusive(job, async () => {
    await server.define(server.needed.extensions.map(quoteName).join(), job);
    return ask(POSTGRES, (sql) => server.connection.run(sql, job));
  });
}
