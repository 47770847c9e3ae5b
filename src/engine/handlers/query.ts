import type { Notice } from '../../core/base/errors.ts';
import { quoteName, quoteQualified } from '../../core/base/quoting.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { profileColumn } from '../../core/features/query/profile.ts';
import type { Relation } from '../../core/features/query/relation.ts';
import { SqlError } from '../../core/features/query/sql-error.ts';
import { DEFAULT_MEMORY } from '../../node/duckdb/database.ts';
import { storedColumns } from '../../core/rows/columns.ts';
import { statedColumns } from '../../core/rows/read.ts';
import type { QueryCalls, QueryTable } from '../../protocol/query.ts';
import type { CallHandlers } from '../handler.ts';
import { databaseOf } from '../query/database.ts';
import { withRelation } from '../query/relations.ts';
import { columnsOf } from '../query/row-sets.ts';

/** Past this many tables, completion offers their names only. */
const MAX_TABLES_WITH_COLUMNS = 5000;

const KEYWORDS = 'SELECT DISTINCT upper(keyword_name) FROM duckdb_keywords()';
const FUNCTIONS = `SELECT DISTINCT function_name FROM duckdb_functions()
  WHERE function_type IN ('scalar', 'aggregate', 'macro', 'window')
  AND function_name ~ '^[a-z]\\w*$' AND function_name !~ '^(dumpscope|icu|pg)_'`;

export const queryCalls: CallHandlers<QueryCalls> = {
  'query.start': async (session, _, job) => {
    const [row] = await (await databaseOf(session)).run('SELECT version()', job);
    return { version: row![0]!.replace(/^v/, ''), memory: session.options.memory ?? DEFAULT_MEMORY };
  },

  'query.tables': ({ archive }) =>
    catalogOf(archive)
      .tables.filter((table) => table.kind !== 'foreign table')
      .map((table, at) => describeTable(table, at < MAX_TABLES_WITH_COLUMNS)),

  'query.vocabulary': async (session, _, job) => {
    const database = await databaseOf(session);
    const words = async (sql: string): Promise<string[]> =>
      (await database.run(sql, job)).map(([word]) => word!);
    return { keywords: await words(KEYWORDS), functions: await words(FUNCTIONS) };
  },

  'query.run': (session, { sql, run }, job) =>
    withRelation(session, { kind: 'query', sql, run }, job, ({ relation, notices }) => ({
      columns: columnsOf(relation),
      notices: [...notices],
    })).catch((error: unknown) => {
      if (!(error instanceof SqlError)) throw error;
      const { message, details, span } = error;
      return { fault: message, hint: details.hint, span: span && { start: span.start, end: span.end } };
    }),

  'query.profile': (session, { set, column }, job) =>
    // Order makes no difference to a profile, and this need not wait for a sort.
    withRelation(session, set.kind === 'sorted' ? set.of : set, job, async ({ relation }) => ({
      ...(await profileColumn(relation, column, job)),
      notice: damageNotice(relation) ?? (await relation.values([column], job))[0]!.notice,
    })),
};

function damageNotice({ stored: { damage } }: Relation): Notice | undefined {
  const message = `These figures are only for the rows that can be read. ${damage?.describe()}`;
  return damage && { code: 'salvaged', kind: 'gap', message };
}

function describeTable(table: Table, withColumns: boolean): QueryTable {
  const { database, name } = table;
  const schema = table.schema || 'public';
  const columns = withColumns ? (statedColumns(table) ?? storedColumns(table)) : [];
  const local = quoteQualified(schema === 'public' && database === undefined ? undefined : schema, name);
  return {
    id: table.id,
    path: [...(database === undefined ? [] : [database]), schema, name],
    written: database === undefined ? local : `${quoteName(database)}.${local}`,
    isView: table.kind !== 'table',
    columns: columns.map(({ name, type = '' }) => ({ name, type })),
  };
}
