import type { Catalog } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { NULL_FIELD } from './copy-text.ts';
import { parseValue, type Dialect, type Value } from './insert-values.ts';
import { placeholderNames } from './parser.ts';

/** Works out which column each value of an INSERT statement belongs to. */
export class InsertColumns {
  private readonly defaults = new Map<string, string | undefined>();

  constructor(
    private readonly catalog: Catalog,
    private readonly table: Table,
    private readonly dialect: Dialect,
  ) {}

  /** The columns that values go to when a statement lists none, given the first such values. */
  positional(values: readonly Value[]): string[] {
    const { columns, parents, isPartition } = this.table;
    if (columns.length < values.length) return placeholderNames(values.length);
    const inherits = parents.length > 0 && !isPartition && columns.length === values.length;
    const order = inherits ? this.inheritedOrder(values) : columns;
    return order?.map((column) => column.name) ?? placeholderNames(values.length);
  }

  /** The columns of the rows: those that the first statement fills, and those with a constant default. */
  shown(listed: readonly string[], values: readonly Value[]): string[] {
    const filled = listed.filter((_, at) => at < values.length && values[at]!.kind !== 'default');
    const defined = this.table.columns.map((column) => column.name);
    if (!filled.every((name) => defined.includes(name))) return filled;
    return defined.filter((name) => filled.includes(name) || this.defaultField(name) !== undefined);
  }

  /** What a column that is left out gets, if that can be known without a server. */
  defaultField(name: string): string | undefined {
    if (!this.defaults.has(name)) {
      const column = this.table.columns.find((other) => other.name === name);
      this.defaults.set(name, column && this.constantDefault(column));
    }
    return this.defaults.get(name);
  }

  private constantDefault({ type, generated, identity, default: expression }: Column): string | undefined {
    if (type === undefined || generated !== undefined || identity || /serial\d?$/i.test(type))
      return undefined;
    if (expression === undefined)
      return this.catalog.baseType(type, this.table).domain ? undefined : NULL_FIELD;
    const { kind, field } = parseValue(expression, this.dialect);
    return kind === 'expression' || kind === 'default' ? undefined : field;
  }

  /**
   * A column that was added to a parent late comes after the child's own, and nothing in the dump says so.
   * If the values rule out the usual order, take the one other order that they allow.
   */
  private inheritedOrder(values: readonly Value[]): readonly Column[] | undefined {
    const { columns, parents } = this.table;
    const fits = (order: readonly Column[]): boolean =>
      order.every((column, at) => this.fits(column, values[at]!));
    if (fits(columns)) return columns;
    const inherited = new Set(parents.flatMap((parent) => parent.columns.map((column) => column.name))).size;
    const possible = Array.from({ length: inherited }, (_, early) => [
      ...columns.slice(0, early),
      ...columns.slice(inherited),
      ...columns.slice(early, inherited),
    ]).filter(fits);
    return possible.length === 1 ? possible[0] : undefined;
  }

  private fits(column: Column, { kind, field }: Value): boolean {
    if (kind === 'null') return !column.notNull;
    const { category, domain } = this.catalog.baseType(column.type, this.table);
    if (kind === 'number' || kind === 'boolean') return category === kind;
    if (kind !== 'string' || domain) return true;
    if (category === 'date' || category === 'timestamp') return /^(\d+-\d\d-\d\d|-?infinity)/.test(field);
    if (category === 'number') return /^(-?(Infinity|[\d.]+)|NaN)$/.test(field);
    return category !== 'boolean' || /^(t|true|f|false)$/.test(field);
  }
}
