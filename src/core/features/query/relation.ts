import type { Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { quoteLiteral } from '../../base/quoting.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { TypeCategory } from '../../catalog/model.ts';
import { NULL_FIELD, toCell } from '../../rows/copy-text.ts';
import type { Row } from '../../rows/row.ts';
import { project, wrapped, type ColumnSql } from './column-sql.ts';
import { dropTable, storedColumn, type DuckDb, type StoredRows } from './duckdb.ts';
import type { StoredTable, Values } from './stored-table.ts';

export interface RelationColumn {
  name: string;
  typeName: string;
  category: TypeCategory;
  /** SQL for a cell as a raw batch spells it, or NULL. */
  field: ColumnSql;
}

/** Gives the values of the columns at some positions, which may take a pass over the rows. */
export type ValueSource = (positions: readonly number[], job: Job) => Promise<Values[]>;

function unchanged(column: string): ColumnSql {
  return { column, of: (value) => value };
}

/** The order of one column's values. */
export interface Ordering {
  /** SQL for the stored table, and whatever `key` needs joined to it. */
  rows: string;
  /** SQL that orders as the values do, and is equal where they are. */
  key: string;
  /** A table that was made for `rows`, if any. */
  ranks?: string;
  notices: Notice[];
}

export interface Place {
  row: number;
  column: number;
}

/** Stored rows in their order: a table, the result of a query, or one of those sorted. */
export class Relation {
  constructor(
    readonly database: DuckDb,
    readonly stored: StoredRows,
    readonly columns: readonly RelationColumn[],
    readonly values: ValueSource,
    /** The stored column that tells where each row was before it was filtered or sorted. */
    private readonly origin?: string,
  ) {}

  static of(table: StoredTable, numbered = false): Relation {
    const columns = table.columns.map(({ name, type = '', base }, at): RelationColumn => ({
      name,
      typeName: type,
      category: base.category,
      field: unchanged(storedColumn(at)),
    }));
    const origin = numbered ? storedColumn(columns.length) : undefined;
    return new Relation(table.database, table.stored, columns, table.values.bind(table), origin);
  }

  async page(
    start: number,
    count: number,
    job: Job,
  ): Promise<{ rows: Row[]; fields: string[][]; sourceRows?: number[] }> {
    const { list, from } = project(
      [...this.columns.map(({ field }) => field), unchanged(this.origin ?? 'rowid')],
      `${this.stored.table} WHERE rowid >= ${start} AND rowid < ${start + count}`,
    );
    const found = await this.database.run(`SELECT ${list.join()} ${from}`, job);
    const origins = found.map((row) => Number(row.pop()));
    const fields = found.map((row) => row.map((field) => field ?? NULL_FIELD));
    const rows = fields.map((row) => row.map(toCell));
    return { rows, fields, sourceRows: this.origin === undefined ? undefined : origins };
  }

  /** Every row, as the bytes of raw batches. */
  async *raw(job: Job): ByteStream {
    const { list, from } = project(
      this.columns.map(({ field }) => field),
      this.stored.table,
    );
    const fields = list.map((field) => `coalesce(${field}, '\\N')`);
    const line = fields.length > 1 ? `concat_ws(chr(9), ${fields.join()})` : (fields[0] ?? "''");
    let done = 0;
    for await (const { bytes, count } of this.database.lines(`SELECT ${line} ${from}`, job)) {
      yield bytes;
      job.onProgress?.({ task: 'Writing', done: (done += count), total: this.stored.rows, unit: 'rows' });
    }
  }

  /** The nearest cell after `from`, or before it, that contains the text. */
  async find(
    search: { text: string; matchCase: boolean; backwards: boolean; from: Place },
    job: Job,
  ): Promise<Place | undefined> {
    const { text, matchCase, backwards, from } = search;
    if (this.columns.length === 0 || text.includes('\0')) return undefined;
    const fold = matchCase ? '' : 'lower';
    const beyond = backwards ? '<' : '>';
    const contains = (field: string): string =>
      `contains(${fold}(dumpscope_cell(${field})), ${fold}(${quoteLiteral(text)}))`;
    const { list, from: rows } = project(
      [unchanged('rowid'), ...this.columns.map(({ field }) => wrapped(field, contains))],
      `${this.stored.table} WHERE rowid ${beyond}= ${from.row}`,
    );
    const [row, ...hits] = list;
    const cases = hits.map((hit, at) => {
      const inRange = `${row} ${beyond}${(backwards ? at < from.column : at > from.column) ? '=' : ''} ${from.row}`;
      return `WHEN ${inRange} AND ${hit} THEN ${at}`;
    });
    const sql = `FROM (SELECT ${row}, CASE ${(backwards ? cases.reverse() : cases).join(' ')} END AS hit ${rows})
      WHERE hit IS NOT NULL ORDER BY 1 ${backwards ? 'DESC' : ''} LIMIT 1`;
    const [found] = await this.database.run(sql, job, 'Finding');
    return found && { row: Number(found[0]), column: Number(found[1]) };
  }

  /** A sorted copy, which the caller drops. NULL is largest, and equal rows keep their order. */
  async sorted({ rows, key }: Ordering, descending: boolean, job: Job): Promise<Relation> {
    const source = this.stored.table;
    const table = this.database.newName();
    const list = `${source}.*${this.origin === undefined ? `, ${source}.rowid AS origin` : ''}`;
    const sql = `CREATE TABLE ${table} AS SELECT ${list} FROM ${rows}
      ORDER BY ${key} ${descending ? 'DESC NULLS FIRST' : 'NULLS LAST'}, ${source}.rowid`;
    await this.database.run(sql, job, 'Sorting');
    const stored = { ...this.stored, table };
    return new Relation(this.database, stored, this.columns, this.values, this.origin ?? 'origin');
  }

  drop(): Promise<void> {
    return dropTable(this.database, this.stored.table);
  }
}
