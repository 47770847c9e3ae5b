import type { Notice } from '../../core/base/errors.ts';
import { quoteName, quoteQualified } from '../../core/base/quoting.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { profileColumn } from '../../core/features/query/profile.ts';
import type { Relation } from '../../core/features/query/relation.ts';
import { SqlError } from '../../core/features/query/sql-error.ts';
import { duckDbVocabulary, postgresVocabulary } from '../../core/features/query/vocabulary.ts';
import { settingsOf } from '../../core/postgres/settings.ts';
import { DEFAULT_MEMORY } from '../../node/duckdb/database.ts';
import { storedColumns } from '../../core/rows/columns.ts';
import { statedColumns } from '../../core/rows/read.ts';
import type { QueryTable } from '../../protocol/query.ts';
import type { CallHandlers } from '../handler.ts';
import { databaseOf, querySet, withOrderedColumn, withRelation } from '../query/relations.ts';
import { columnsOf } from '../query/stored-rows.ts';

/** Past this many tables, completion offers their names only. */
const MAX_TABLES_WITH_COLUMNS = 5000;

export const queryCalls: CallHandlers<'query'> = {
  'query.start': async (session) => {
    await databaseOf(session);
    return { memory: session.options.memory ?? DEFAULT_MEMORY };
  },

  'query.timeZone': ({ archive }) => {
    const { timeZone, hasTimeZone } = settingsOf(archive);
    return hasTimeZone ? timeZone : null;
  },

  'query.tables': ({ archive }) =>
    catalogOf(archive)
      .tables.filter((table) => table.kind !== 'foreign table')
      .map((table, at) => describeTable(table, at < MAX_TABLES_WITH_COLUMNS)),

  'query.vocabulary': async (session, { engine }, job) =>
    engine === 'duckdb'
      ? duckDbVocabulary(await databaseOf(session), job)
      : postgresVocabulary(session.archive, job),

  'query.run': (session, query, job) =>
    withRelation(session, querySet(query), job, ({ relation, notices, engine }) => ({
      engine: engine!,
      columns: columnsOf(relation),
      notices: [...notices],
    })).catch((error: unknown) => {
      if (!(error instanceof SqlError)) throw error;
      const { message, details, span } = error;
      return { fault: message, hint: details.hint, span: span && { start: span.start, end: span.end } };
    }),

  'query.profile': (session, { set, column }, job) =>
    // Order makes no difference to a profile, and this need not wait for a sort.
    withOrderedColumn(
      session,
      set.kind === 'sorted' ? set.of : set,
      column,
      job,
      async (relation, ordering) => ({
        ...(await profileColumn(relation, column, ordering, job)),
        notices: [damageNotice(relation) ?? [], ordering.notices].flat(),
      }),
    ),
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
