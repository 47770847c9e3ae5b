import type { Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { BaseType, Column } from '../../catalog/model.ts';
import type { Cell } from '../../rows/row.ts';
import { aggregateEach, project, selectList, wrapped, type ColumnSql } from './column-sql.ts';
import { conversionOf, isOpenNumeric, scaleOf, type Conversion } from './conversions.ts';
import { storedColumn, type DuckDb, type StoredRows } from './duckdb.ts';
import { convertersFrom } from './escapes.ts';

const MAX_EXAMPLE = 50;

export interface DeclaredColumn extends Pick<Column, 'name' | 'type'> {
  base: BaseType;
}

/** A column as values of DuckDB's, in SQL over its table. */
export interface Values {
  value: ColumnSql;
  /** As PostgreSQL spells them. */
  text: ColumnSql;
  /** Set if the values are not exactly those of the declared type. */
  notice?: Notice;
}

interface Scale {
  least: number;
  most: number;
}

/**
 * The rows of a table, kept once, as the dump spells them. A column gets its type when it is first used,
 * after a pass that shows that every value fits.
 */
export class StoredTable {
  private readonly checked = new Map<number, Values>();

  constructor(
    readonly database: DuckDb,
    readonly name: string,
    readonly columns: readonly DeclaredColumn[],
    readonly stored: StoredRows,
    readonly notices: readonly Notice[] = [],
  ) {}

  /** A query for some columns, each as values or as text, and the ways in which its rows are not exact. */
  async select(
    columns: readonly { position: number; name: string; converted: boolean }[],
    job: Job,
  ): Promise<{ sql: string; notices: Notice[] }> {
    const positionsOf = (wanted: boolean): number[] =>
      columns.flatMap(({ position, converted }) => (converted === wanted ? position : []));
    const values = await this.values(positionsOf(true), job);
    const texts = await this.texts(positionsOf(false), job);
    const notices = [...this.notices, ...values.flatMap(({ notice }) => notice ?? [])];
    const chosen = columns.map(({ converted }) => (converted ? values.shift()!.value : texts.shift()!));
    const { list, from } = project(chosen, this.stored.table);
    const names = columns.map(({ name }) => name);
    return { sql: `SELECT ${selectList(names, list)} ${from}`, notices };
  }

  /** The cells of some columns, with their escapes undone. */
  private async texts(positions: readonly number[], job: Job): Promise<ColumnSql[]> {
    const columns = positions.map(storedColumn);
    const converters = await convertersFrom('field', this.database, this.stored, columns, job);
    return columns.map((column, at) => ({ column, of: converters[at]! }));
  }

  async values(positions: readonly number[], job: Job): Promise<Values[]> {
    const open = positions.filter((position) => !this.checked.has(position));
    const texts = await this.texts(open, job);
    const scales = await this.scalesOf(open, job);
    const conversions = open.map((position, at) =>
      conversionOf(this.columns[position]!.base, scales[at]?.most),
    );
    const failures = await this.aggregate(
      'min',
      conversions.map((conversion, at) => failureExample(texts[at]!, conversion)),
      job,
    );
    open.forEach((position, at) => {
      const [text, example] = [texts[at]!, failures[at]!];
      const values =
        example === null
          ? this.typed(position, text, conversions[at]!, scales[at])
          : this.untyped(position, text, example);
      this.checked.set(position, values);
    });
    return positions.map((position) => this.checked.get(position)!);
  }

  private typed(position: number, text: ColumnSql, conversion: Conversion, scale?: Scale): Values {
    const values = { value: wrapped(text, conversion.value), text };
    if (!scale || scale.least === scale.most) return values;
    const message = `The scale of ${this.label(position)} varies, so all its values have ${plural(scale.most, 'decimal place')} here.`;
    return { ...values, notice: { code: 'one-scale', message } };
  }

  private untyped(position: number, text: ColumnSql, example: string): Values {
    const { type } = this.columns[position]!;
    const shown = example.length > MAX_EXAMPLE ? `${example.slice(0, MAX_EXAMPLE)}…` : example;
    const message = `${this.label(position)} is text here, not ${type}, because a value does not fit DuckDB's type: ${shown}`;
    return { value: text, text, notice: { code: 'kept-text', message } };
  }

  private label(position: number): string {
    return `${this.name}.${this.columns[position]!.name}`;
  }

  /** For each open numeric, how many digits its values have after the point. */
  private async scalesOf(positions: number[], job: Job): Promise<(Scale | undefined)[]> {
    const scaleOrNull = (text: string): string => `if(${text} IS NULL, NULL, ${scaleOf(text)})`;
    const extremes = (extreme: 'min' | 'max'): Promise<Cell[]> => {
      const inList = (field: string): string =>
        `list_${extreme}(list_transform(dumpscope_elements(${field}), lambda item: ${scaleOrNull('item')}))`;
      const scales = positions.map((position) => {
        const { base } = this.columns[position]!;
        const of = base.dimensions > 0 ? inList : scaleOrNull;
        return isOpenNumeric(base) ? { column: storedColumn(position), of } : undefined;
      });
      return this.aggregate(extreme, scales, job);
    };
    const [least, most] = [await extremes('min'), await extremes('max')];
    return least.map((low, at) =>
      low === null ? undefined : { least: Number(low), most: Number(most[at]) },
    );
  }

  private aggregate(aggregate: 'min' | 'max', values: (ColumnSql | undefined)[], job: Job): Promise<Cell[]> {
    const task = `Checking the types of ${this.name}`;
    return aggregateEach(this.database, { aggregate, rows: this.stored.table, task }, values, job);
  }
}

/** The start of a value that the conversion would refuse or change, and NULL for any other. */
function failureExample({ column, of }: ColumnSql, { fails }: Conversion): ColumnSql | undefined {
  return (
    fails && {
      column,
      of: (field) =>
        `CASE WHEN ${field} IS NOT NULL AND ${fails(of(field))} THEN left(${field}, ${MAX_EXAMPLE + 1}) END`,
    }
  );
}
