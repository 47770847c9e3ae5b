import type { Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { BaseType, Column } from '../../catalog/model.ts';
import { storedColumn, type DuckDb, type StoredRows } from './duckdb.ts';
import { isOpenNumeric, misfitOrder, readingOf, scaleOf, type Reading } from './readings.ts';

const MAX_EXAMPLE = 50;

export interface DeclaredColumn extends Pick<Column, 'name' | 'type'> {
  base: BaseType;
}

/** A column as values, in SQL over its table. */
export interface Values {
  value: string;
  /** What to sort by. */
  order: string[];
  notice?: Notice;
}

/**
 * The rows of a table, kept once, as the dump spells them. A column gets its type when it is first used,
 * after a pass that shows that every value fits.
 */
export class StoredTable {
  private readonly settled = new Map<number, Values>();

  constructor(
    private readonly database: DuckDb,
    readonly name: string,
    readonly columns: readonly DeclaredColumn[],
    readonly stored: StoredRows,
    readonly notices: readonly Notice[],
  ) {}

  text(position: number): string {
    return `dumpscope_cell(${storedColumn(position)})`;
  }

  async values(positions: readonly number[], job: Job): Promise<Values[]> {
    const open = positions.filter((position) => !this.settled.has(position));
    const scales = await this.scalesOf(open, job);
    const readings = open.map((position, at) => readingOf(this.columns[position]!.base, scales[at]?.most));
    const misfits = await this.aggregate(
      readings.map((reading, at) => this.misfitExample(open[at]!, reading)),
      job,
    );
    open.forEach((position, at) => {
      const example = misfits[at] ?? null;
      const values =
        example === null ? this.typed(position, readings[at]!, scales[at]) : this.untyped(position, example);
      this.settled.set(position, values);
    });
    return positions.map((position) => this.settled.get(position)!);
  }

  private typed(position: number, reading: Reading, scale: Scale | undefined): Values {
    const value = reading.value(this.text(position));
    if (!scale || scale.least === scale.most) return { value, order: [value] };
    const message = `The scale of ${this.label(position)} varies, so all its values have ${plural(scale.most, 'decimal place')} here.`;
    return { value, order: [value], notice: { code: 'one-scale', message } };
  }

  private untyped(position: number, example: string): Values {
    const { type, base } = this.columns[position]!;
    const text = this.text(position);
    const shown = example.length > MAX_EXAMPLE ? `${example.slice(0, MAX_EXAMPLE)}…` : example;
    const message = `${this.label(position)} is text here, not ${type}, because a value does not fit DuckDB's type: ${shown}`;
    return { value: text, order: misfitOrder(base, text), notice: { code: 'kept-text', message } };
  }

  private label(position: number): string {
    return `${this.name}.${this.columns[position]!.name}`;
  }

  private misfitExample(position: number, reading: Reading): string | undefined {
    const [field, text] = [storedColumn(position), this.text(position)];
    return (
      reading.misfit &&
      `min(CASE WHEN ${field} IS NOT NULL AND ${reading.misfit(text)} THEN left(${field}, ${MAX_EXAMPLE + 1}) END)`
    );
  }

  /** For each open numeric, how many digits its values have after the point. */
  private async scalesOf(positions: number[], job: Job): Promise<(Scale | undefined)[]> {
    const found = await this.aggregate(
      positions.flatMap((position) => {
        const { base } = this.columns[position]!;
        const field = storedColumn(position);
        return ['min', 'max'].map((extreme) => {
          const inList = `list_${extreme}(list_transform(dumpscope_elements(${field}), lambda item: if(item IS NULL, NULL, ${scaleOf('item')})))`;
          return isOpenNumeric(base)
            ? `${extreme}(${base.dimensions > 0 ? inList : `if(${field} IS NULL, NULL, ${scaleOf(field)})`})`
            : undefined;
        });
      }),
      job,
    );
    return positions.map((_, at) =>
      found[2 * at] ? { least: Number(found[2 * at]), most: Number(found[2 * at + 1]) } : undefined,
    );
  }

  /** Those that are given share one pass. */
  private async aggregate(aggregates: (string | undefined)[], job: Job): Promise<(string | null)[]> {
    if (!aggregates.some(Boolean)) return [];
    const sql = `SELECT ${aggregates.map((aggregate) => aggregate ?? 'NULL').join()} FROM ${this.stored.table}`;
    return (await this.database.run(sql, job, `Checking the types of ${this.name}`))[0]!;
  }
}

interface Scale {
  least: number;
  most: number;
}
