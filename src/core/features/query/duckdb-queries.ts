import type { Archive } from '../../archive/archive.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { alwaysQuoteName } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { storedColumns } from '../../rows/columns.ts';
import { statedColumns } from '../../rows/read.ts';
import { selectList } from './column-sql.ts';
import { conversionOf } from './conversions.ts';
import { storedColumn, type DuckDb } from './duckdb.ts';
import type { ExactQuery } from './exact/compile.ts';
import { runExact, type QueryOptions } from './exact/run.ts';
import { inView, QueryPlanner, type Plan, type Source } from './plan.ts';
import type { Relation } from './relation.ts';
import { resultColumns, resultRelation } from './result-columns.ts';
import { SqlError } from './sql-error.ts';
import { declaredColumns, inFileOrder, requireRows, TableStore, type ColumnChoice } from './table-store.ts';

export interface Answer {
  /** The caller drops it. */
  result: Relation;
  notices: Notice[];
}

/** Gives the query behind the view of one table. */
type TableQuery = (source: Source) => string | Promise<string>;

/** DuckDB's words for a name that it cannot find, which no value of a table can change. */
const UNKNOWN_NAME = /not found|does not exist|does not have a column|[Aa]mbiguous reference/;

/** Answers queries on one dump. A table is read when a query first names it. */
export class DuckDbQueries {
  readonly tables: TableStore;

  constructor(
    private readonly archive: Archive,
    readonly database: DuckDb,
    private readonly options: QueryOptions = {},
  ) {
    this.tables = new TableStore(archive, database);
  }

  /**
   * PostgreSQL's own answer, or nothing if DuckDB turns out not to have it. The caller then asks PostgreSQL, which
   * also has the last word on any error.
   */
  async exact(query: ExactQuery, job: Job = {}): Promise<Answer | undefined> {
    try {
      const result = await runExact(query, this.tables, this.options, job);
      return result && { result, notices: [...query.notices] };
    } catch (error) {
      if (error instanceof DumpError && (error.code === 'query' || error.code === 'limit')) return undefined;
      throw error;
    }
  }

  /** Answers a query in DuckDB's dialect, in UTC unless a zone is given. */
  async query(text: string, job: Job = {}, timeZone?: string): Promise<Answer> {
    const { archive, database } = this;
    await archive.load(job);
    const plan = await new QueryPlanner(database, catalogOf(archive), job).plan(text, { schema: '' });
    const sources = everySource(plan);
    const tables = sources.filter((source) => !source.plan);
    for (const source of tables) requireRows(archive, source);
    try {
      await this.checkNames(plan, tables, job);
      let longRows = false;
      for (const source of inFileOrder(archive, tables)) {
        const choose = this.options.once ? columnsFor(source, tables) : undefined;
        if ((await this.tables.get(source, job, { choose })).stored.longRows) longRows = true;
      }

      const notices = sources.flatMap(definitionNotices);
      await this.define(plan, (source) => this.typedQuery(source, notices, job), job);
      const zoned = timeZone === undefined ? database : database.inTimeZone(timeZone);
      const result = await this.execute(plan, zoned, longRows, job);
      return { result, notices: [...new Map(notices.map((notice) => [notice.message, notice])).values()] };
    } catch (error) {
      throw explained(error, tables);
    } finally {
      const drops = sources.map(({ schema }) => `DROP SCHEMA IF EXISTS ${schema} CASCADE;`);
      if (drops.length > 0) await database.run(drops.join('')).catch(() => undefined);
    }
  }

  /** Binds the query to empty tables, so that a mistyped name shows before an hour of reading and not after. */
  private async checkNames(plan: Plan, tables: readonly Source[], job: Job): Promise<void> {
    const columnsOf = ({ table, withChildren }: Source): ReturnType<typeof statedColumns> =>
      statedColumns(table, { withChildren }) ?? (table.definition && storedColumns(table));
    if (!tables.every(columnsOf)) return;
    const empty: TableQuery = (source) => {
      const columns = declaredColumns(this.archive, source.table, columnsOf(source)!);
      const nulls = columns.map(({ base }) => `NULL::${conversionOf(base).type}`);
      return `SELECT ${selectList(visibleNames(columns), nulls)}`;
    };
    try {
      await this.define(plan, empty, job);
      await plan.sql.run((sql) => this.database.describe(sql, job));
    } catch (error) {
      // Other faults may go away when a column turns out to be text.
      if (!(error instanceof SqlError) || UNKNOWN_NAME.test(error.message)) throw error;
    }
  }

  private async define(plan: Plan, tableQuery: TableQuery, job: Job): Promise<void> {
    for (const source of plan.sources) {
      const { schema, table, span, plan: inner } = source;
      const create = `CREATE SCHEMA IF NOT EXISTS ${schema}; CREATE OR REPLACE VIEW ${schema}.${alwaysQuoteName(table.name)} AS `;
      if (!inner) await this.database.run(create + (await tableQuery(source)), job);
      else {
        await inView(table, span, async () => {
          await this.define(inner, tableQuery, job);
          await this.database.run(create + inner.sql.text, job);
        });
      }
    }
  }

  private async typedQuery(source: Source, notices: Notice[], job: Job): Promise<string> {
    const table = await this.tables.get(source, job);
    const columns = visibleNames(table.columns).flatMap((name, position) => {
      // `->>` parses its text anyway, so a check and a cast before it would only parse it again.
      const isText = table.columns[position]!.base.category === 'json' && source.onlyExtractsFrom(name);
      return source.uses(name) ? { position, name, converted: !isText } : [];
    });
    const selected = await table.select(columns, job);
    notices.push(...selected.notices);
    return selected.sql;
  }

  private async execute(plan: Plan, database: DuckDb, longRows: boolean, job: Job): Promise<Relation> {
    const named = await plan.sql.run((sql) => database.describe(sql, job));
    const table = database.newName();
    const create = `CREATE TABLE ${table} (${named.map((_, at) => storedColumn(at)).join()}) AS `;
    // DESCRIBE and SUMMARIZE can stand only where a subquery can.
    const wrapped = plan.syntax.nodes.some((node) => node.type === 'SHOW_REF');
    const [before, after] = wrapped ? [`${create} FROM (`, '\n)'] : [create, ''];
    const [count] = await plan.sql.run((sql) => database.run(sql, job, 'Running the query'), before, after);
    const columns = resultColumns(plan, catalogOf(this.archive), named);
    return resultRelation(database, { table, rows: Number(count![0]), longRows }, columns, job);
  }
}

function everySource(plan: Plan): Source[] {
  return plan.sources.flatMap((source) => [source, ...(source.plan ? everySource(source.plan) : [])]);
}

/** Those that the query, or any view in it, uses of one table. */
function columnsFor({ table }: Source, sources: readonly Source[]): ColumnChoice {
  const users = sources.filter((source) => source.table === table);
  return (columns) =>
    visibleNames(columns).flatMap((name, at) => (users.some(({ uses }) => uses(name)) ? [at] : []));
}

/** DuckDB ignores case. Columns that only case tells apart all get a number, so that none answers for another. */
function visibleNames(columns: readonly { name: string }[]): string[] {
  const folded = columns.map(({ name }) => name.toLowerCase());
  return columns.map(({ name }, at) =>
    folded.indexOf(folded[at]!) === folded.lastIndexOf(folded[at]!) ? name : `${name}#${at + 1}`,
  );
}

function definitionNotices({ table, uses, plan }: Source): Notice[] {
  const name = table.qualifiedName;
  if (table.kind === 'materialized view') {
    const message = `A dump holds no rows of a materialized view, so ${name} is worked out afresh from its tables.`;
    return [{ code: 'materialized', message }];
  }
  const generated = plan
    ? []
    : table.columns.filter((column) => column.generated !== undefined && uses(column.name));
  return generated.map((column) => ({
    code: 'generated',
    message: `${name}.${column.name} is left out: the dump does not hold the values of a generated column. It is ${column.generated}.`,
  }));
}

/** Says why a column that the table does have cannot be found. */
function explained(error: unknown, tables: readonly Source[]): unknown {
  if (!(error instanceof SqlError) || !UNKNOWN_NAME.test(error.message)) return error;
  const reason = tables.flatMap(definitionNotices)[0]?.message;
  return reason ? new SqlError(error.message, error.span, reason) : error;
}
