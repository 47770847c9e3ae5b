import { toUtf8 } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import { quoteLiteral } from '../../base/quoting.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { TypeCategory } from '../../catalog/model.ts';
import { joinLines, NULL_FIELD, toCell } from '../../rows/copy-text.ts';
import type { Row } from '../../rows/row.ts';
import { storedColumn, type DuckDb, type StoredRows } from './duckdb.ts';
import type { StoredTable, Values } from './stored-table.ts';

export interface RelationColumn {
  name: string;
  typeName: string;
  category: TypeCategory;
  /** SQL for a cell as a raw batch spells it, or NULL. */
  field: string;
  values(job: Job): Promise<Values>;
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
    /** The stored column that tells where each row was before it was filtered or sorted. */
    private readonly origin?: string,
  ) {}

  static of(database: DuckDb, table: StoredTable, numbered = false): Relation {
    const columns = table.columns.map(({ name, type = '', base }, at): RelationColumn => ({
      name,
      typeName: type,
      category: base.category,
      field: storedColumn(at),
      values: async (job) => (await table.values([at], job))[0]!,
    }));
    return new Relation(database, table.stored, columns, numbered ? storedColumn(columns.length) : undefined);
  }

  async page(
    start: number,
    count: number,
    job: Job,
  ): Promise<{ rows: Row[]; fields: string[][]; sourceRows?: number[] }> {
    const list = [...this.columns.map(({ field }) => field), this.origin ?? 'NULL'];
    const sql = `SELECT ${list.join()} FROM ${this.stored.table} WHERE rowid >= ${start} AND rowid < ${start + count}`;
    const found = await this.database.run(sql, job);
    const origins = found.map((row) => Number(row.pop()));
    const fields = found.map((row) => row.map((field) => field ?? NULL_FIELD));
    const rows = fields.map((row) => row.map(toCell));
    return { rows, fields, sourceRows: this.origin === undefined ? undefined : origins };
  }

  /** Every row, as the bytes of raw batches. */
  async *raw(job: Job): ByteStream {
    const fields = this.columns.map(({ field }) => `coalesce(${field}, '\\N')`);
    const line = fields.length > 0 ? `concat_ws(chr(9), ${fields.join()})` : "''";
    let done = 0;
    for await (const lines of this.database.stream(`SELECT ${line} FROM ${this.stored.table}`, job)) {
      yield toUtf8(joinLines(lines.map(([text]) => text!)));
      job.onProgress?.({
        task: 'Writing',
        done: (done += lines.length),
        total: this.stored.rows,
        unit: 'rows',
      });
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
    const cases = this.columns.map(({ field }, at) => {
      const inRange = `rowid ${beyond}${(backwards ? at < from.column : at > from.column) ? '=' : ''} ${from.row}`;
      return `WHEN ${inRange} AND contains(${fold}(dumpscope_cell(${field})), ${fold}(${quoteLiteral(text)})) THEN ${at}`;
    });
    const sql = `SELECT rowid, CASE ${(backwards ? cases.reverse() : cases).join(' ')} END AS hit FROM ${this.stored.table}
      WHERE rowid ${beyond}= ${from.row} AND hit IS NOT NULL ORDER BY rowid ${backwards ? 'DESC' : ''} LIMIT 1`;
    const [found] = await this.database.run(sql, job, 'Finding');
    return found && { row: Number(found[0]), column: Number(found[1]) };
  }

  /** A sorted copy, which the caller drops. NULL is largest, and equal rows keep their order. */
  async sorted(position: number, descending: boolean, job: Job): Promise<Relation> {
    const column = this.columns[position]!;
    const { order } = await column.values(job);
    const keys = [`${storedColumn(position)} IS NULL`, ...order].map((key) =>
      descending ? `${key} DESC` : key,
    );
    const table = this.database.newName();
    const list = this.origin === undefined ? '*, rowid AS origin' : '*';
    const sql = `CREATE TABLE ${table} AS SELECT ${list} FROM ${this.stored.table} ORDER BY ${keys.join()}, rowid`;
    await this.database.run(sql, job, `Sorting by ${column.name}`);
    return new Relation(this.database, { ...this.stored, table }, this.columns, this.origin ?? 'origin');
  }

  async drop(): Promise<void> {
    // This fails only when the database has closed, and taken the rows with it.
    await this.database.run(`DROP TABLE ${this.stored.table}`).catch(() => undefined);
  }
}
