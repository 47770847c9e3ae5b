import type { Job } from '../../base/job.ts';
import { quoteName, quoteQualified } from '../../base/quoting.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { BaseType } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { joinLines, NULL_FIELD } from '../../rows/copy-text.ts';
import { sqlValue } from '../../rows/spellings.ts';
import { withPartitionParents } from '../../script/family.ts';
import { dependsOnSettings } from '../../rows/equality.ts';
import { eachChange } from './changes.ts';
import { collisionTest } from './collisions.ts';
import type { ComparedRows } from './model.ts';

const STAGING = 'pg_temp.dumpscope_staging';

/** The statements that change the rows of one table. */
export class TableScript {
  private readonly target: string;
  private readonly names: string[];
  private readonly types: BaseType[];
  private readonly overriding: string;
  private readonly alwaysIdentity: Set<string>;
  /** A key that only the new dump declares may not single out a row of the old. */
  private readonly keyIsUnique: boolean;

  constructor(
    private readonly rows: ComparedRows,
    catalog: Catalog,
  ) {
    const { old: table, new: successor } = rows.tables!;
    this.target = quoteQualified(rows.schema, rows.name);
    this.names = rows.columns.map(({ name }) => quoteName(name));
    this.types = rows.columns.map(({ type }) => catalog.baseType(type, table));
    const declared = withPartitionParents(table.definition ? table : successor).flatMap(
      ({ columns }) => columns,
    );
    this.alwaysIdentity = new Set(
      declared.flatMap(({ name, identity }) => (identity === 'always' ? name : [])),
    );
    const unknown = !table.definition && !successor.definition;
    this.overriding = unknown || this.alwaysIdentity.size > 0 ? ' OVERRIDING SYSTEM VALUE' : '';
    const keyNames = rows.key.map((at) => rows.columns[at]!.name);
    this.keyIsUnique = table.keys.some((key) => key.columns.every((name) => keyNames.includes(name)));
  }

  /** Rows go first and come last, so that a unique value is free before it is taken. */
  async *statements(job: Job): AsyncGenerator<string> {
    const { changes } = this.rows;
    if (changes.removed > 0) yield* this.deletes(job);
    if (changes.changed > 0) yield* this.updates(job);
    if (changes.added > 0) yield* this.inserts(job);
  }

  private async *deletes(job: Job): AsyncGenerator<string> {
    for await (const batch of eachChange(this.rows.changes, job, 'removed')) {
      const gone = batch.map(({ before }) => before!);
      const keyed = gone.filter((fields) => this.hasKey(fields));
      yield joinLines(keyed.map((fields) => `DELETE FROM ONLY ${this.target} WHERE ${this.where(fields)};`));
      if (keyed.length < gone.length) yield this.deleteCopies(gone.filter((fields) => !this.hasKey(fields)));
    }
  }

  /** One scan for many rows, which takes only as many copies of each as are listed. */
  private deleteCopies(rows: string[][]): string {
    return `DELETE FROM ONLY ${this.target} WHERE ctid = ANY (ARRAY(
  SELECT place FROM (
    SELECT t.ctid AS place, gone.copies, row_number() OVER (PARTITION BY gone.line) AS copy
    FROM ONLY ${this.target} t JOIN (SELECT line, count(*) AS copies FROM (VALUES
${rows.map((fields) => `      (${this.rowText(fields)})`).join(',\n')}
    ) listed (line) GROUP BY line) gone ON gone.line = ${this.ownText()}
  ) found WHERE copy <= copies));\n`;
  }

  /** A row that cannot change in place waits in a temporary table, with the columns that were not compared. */
  private async *updates(job: Job): AsyncGenerator<string> {
    const { rows, target, names } = this;
    const collides = await collisionTest(rows, job);
    const stored = storedColumns(rows.tables!.old).map(({ name }) => quoteName(name));
    const kept = [...new Set([...names, ...stored])];
    let staging = false;
    for await (const batch of eachChange(rows.changes, job, 'changed')) {
      const lines: string[] = [];
      for (const { before, after } of batch) {
        if (!before || !after) continue;
        const differing = rows.differing(before, after);
        const where = `WHERE ${this.where(before)}`;
        if (
          !differing.some((at) => this.alwaysIdentity.has(rows.columns[at]!.name)) &&
          !collides(before, after)
        ) {
          const settings = differing.map((at) => `${names[at]} = ${this.value(after, at)}`);
          lines.push(`UPDATE ONLY ${target} SET ${settings.join(', ')} ${where};`);
          continue;
        }
        if (!staging)
          lines.push(
            `CREATE TABLE ${STAGING} AS SELECT ${kept.join(', ')} FROM ONLY ${target} WITH NO DATA;`,
          );
        staging = true;
        const values = kept.map((name, at) => (differing.includes(at) ? this.value(after, at) : name));
        lines.push(
          `WITH taken AS (DELETE FROM ONLY ${target} ${where} RETURNING *) INSERT INTO ${STAGING} SELECT ${values.join(', ')} FROM taken;`,
        );
      }
      yield joinLines(lines);
    }
    if (staging) {
      yield `INSERT INTO ${target} (${kept.join(', ')})${this.overriding} SELECT * FROM ${STAGING};\nDROP TABLE ${STAGING};\n`;
    }
  }

  private async *inserts(job: Job): AsyncGenerator<string> {
    const { target, names } = this;
    const insert = (fields: string[]): string =>
      names.length === 0
        ? `INSERT INTO ${target} DEFAULT VALUES;`
        : `INSERT INTO ${target} (${names.join(', ')})${this.overriding} VALUES (${fields.map((_, at) => this.value(fields, at)).join(', ')});`;
    for await (const batch of eachChange(this.rows.changes, job, 'added')) {
      yield joinLines(batch.map(({ after }) => insert(after!)));
    }
  }

  private value(fields: string[], at: number): string {
    return sqlValue(fields[at]!, this.types[at]!.category);
  }

  private hasKey(fields: string[]): boolean {
    return this.keyIsUnique && this.rows.key.every((at) => fields[at] !== NULL_FIELD);
  }

  private where(fields: string[]): string {
    if (!this.hasKey(fields)) {
      return `ctid = (SELECT ctid FROM ONLY ${this.target} t WHERE ${this.ownText()} = ${this.rowText(fields)} LIMIT 1)`;
    }
    const test = (at: number): string => {
      const { name, category } = this.types[at]!;
      if (category === 'composite') return `${this.names[at]}::text = ${this.typedValue(fields, at)}::text`;
      // A quoted value takes the column's type, where a bare 0.1 is equal to no real.
      const value = /^(smallint|integer|bigint)$/.test(name) ? this.value(fields, at) : sqlValue(fields[at]!);
      return `${this.names[at]} = ${value}`;
    };
    return this.rows.key.map(test).join(' AND ');
  }

  /** Whole rows are compared as text, which suits NULL, types such as json that have no `=`, and 1.0 beside 1.00. */
  private ownText(): string {
    return `ROW(${this.names.map((name) => `t.${name}`).join(', ')})::text`;
  }

  private rowText(fields: string[]): string {
    return `ROW(${this.types.map((_, at) => this.typedValue(fields, at)).join(', ')})::text`;
  }

  /** Where the text of a value depends on the session, a cast has the server spell it its own way. */
  private typedValue(fields: string[], at: number): string {
    const { name, dimensions } = this.types[at]!;
    const value = sqlValue(fields[at]!);
    if (dependsOnSettings(name)) return `${value}::${name}${dimensions > 0 ? '[]' : ''}`;
    // The dump's own types can hold any other, and `regclass` and its like follow the search path.
    return /^reg|\./.test(name) ? `${value}::${this.rows.columns[at]!.type}` : value;
  }
}
