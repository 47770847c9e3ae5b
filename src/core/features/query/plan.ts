import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { alwaysQuoteName } from '../../base/quoting.ts';
import type { Span } from '../../base/text.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import type { Scope } from '../../catalog/names.ts';
import { dialectEdits } from './dialect.ts';
import type { DuckDb } from './duckdb.ts';
import { EditedSql, type Edit } from './edited-sql.ts';
import { findMentions, pathAt, type Mention, columnUsage, type ColumnUsage } from './mentions.ts';
import { SqlError } from './sql-error.ts';
import { Syntax } from './syntax.ts';

/** A table or view that a query reads. */
export interface Source extends Mention, ColumnUsage {
  /** The DuckDB schema that will hold it and nothing else, so that names which differ only in case do not clash. */
  schema: string;
  /** Set for a view. */
  plan?: Plan;
}

/** A query in DuckDB's words, and what must exist before it can run. */
export interface Plan {
  syntax: Syntax;
  sql: EditedSql;
  sources: Source[];
}

/** Views that each name the next twice could otherwise keep a query from ever starting. */
const MAX_VIEWS = 1000;

/** Works out what a query needs, without reading a row. */
export class QueryPlanner {
  private views = 0;

  constructor(
    private readonly database: DuckDb,
    private readonly catalog: Catalog,
    private readonly job: Job,
  ) {}

  async plan(text: string, scope: Scope, within: readonly Table[] = []): Promise<Plan> {
    const { catalog, database } = this;
    const syntax = await Syntax.parse(database, text, this.job);
    const usage = columnUsage(syntax);
    const sources: Source[] = [];
    const edits: Edit[] = [];
    for (const mention of findMentions(syntax, catalog, scope)) {
      const { table, withChildren, span } = mention;
      let source = sources.find((known) => known.table === table && known.withChildren === withChildren);
      if (!source) {
        const plan = table.query === undefined ? undefined : await this.planView(mention, within);
        sources.push((source = { ...mention, schema: database.newName(), ...usage, plan }));
      }
      edits.push({ ...span, text: ` ${source.schema}.${alwaysQuoteName(table.name)}` });
    }
    edits.push(...schemaPrefixEdits(syntax, sources), ...dialectEdits({ syntax, sources, catalog }, scope));
    return { syntax, sql: new EditedSql(syntax.sql, edits), sources };
  }

  private async planView({ table, span }: Mention, within: readonly Table[]): Promise<Plan> {
    if (within.includes(table)) throw new SqlError(`The view ${table.qualifiedName} reads itself.`, span);
    if (++this.views > MAX_VIEWS)
      throw new DumpError('limit', `The query reads more than ${MAX_VIEWS} views.`);
    return inView(table, span, () => this.plan(table.query!, table, [...within, table]));
  }
}

/** Blames a fault in the SQL of a view on the place that names the view. */
export async function inView<T>(view: Table, span: Span, step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const hint = 'Copy its definition, and change it to suit DuckDB.';
    throw new SqlError(`DuckDB cannot run the view ${view.qualifiedName}: ${error.message}`, span, hint);
  }
}

/** For columns that are written as `schema.table.column`. */
function schemaPrefixEdits(syntax: Syntax, sources: readonly Source[]): Edit[] {
  return syntax.nodes.flatMap((node) => {
    const span = (node.column_names?.length ?? 0) > 2 ? syntax.spanOf(node) : undefined;
    if (!span) return [];
    const [schema, name] = pathAt(
      syntax.tokens,
      syntax.tokens.findIndex((token) => token.start === span.start),
    );
    const source = sources.find(
      ({ table }) => (table.schema || 'public') === schema?.value && table.name === name?.value,
    );
    return source ? [{ start: schema!.start, end: schema!.end, text: ` ${source.schema}` }] : [];
  });
}
