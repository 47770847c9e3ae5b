import { noticeOnce, type Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { BaseType, Column, Table } from '../catalog/model.ts';
import { NULL_FIELD } from './copy-text.ts';
import { parseValue, type Value } from './insert-values.ts';
import { placeholderNames } from './parser.ts';

/** Works out which column each value of an INSERT statement belongs to. */
export class InsertColumns {
  private readonly defaults = new Map<string, string | undefined>();
  private readonly types = new Map<Column, BaseType>();
  private readonly table: Table;
  /** As they are where the rows stand. */
  private readonly columns: readonly Column[];
  /** Whether the values are in the order of the server that was dumped, rather than that of the script's tables. */
  private readonly orderInDoubt: boolean;
  private knownOrders: (readonly Column[])[] | undefined;
  private chosenOrder: readonly Column[] | undefined;

  constructor(
    private readonly archive: Archive,
    private readonly entry: Entry,
  ) {
    const table = (this.table = catalogOf(archive).tableOf(entry)!);
    this.columns = table.columnsBefore(entry);
    this.orderInDoubt = table.parents.length > 0 && !table.isPartition && entry.byPgDump;
  }

  /** The columns that values go to when a statement lists none, given the first such values. */
  positional(values: readonly Value[]): string[] {
    const { columns } = this;
    if (columns.length < values.length) return placeholderNames(values.length);
    const order =
      this.orderInDoubt && columns.length === values.length ? this.inheritedOrder(values) : columns;
    return order?.map((column) => column.name) ?? placeholderNames(values.length);
  }

  /** Whether later values bear out the order that `positional` gave. */
  allows(names: readonly string[], values: readonly Value[]): boolean {
    if (!this.orderInDoubt || values.length !== names.length || this.orders().length === 1) return true;
    this.chosenOrder ??= names.flatMap((name) => this.named(name) ?? []);
    return this.allFit(this.chosenOrder, values);
  }

  /** False for text; undefined where the type is another, or not known. */
  isBoolean(name: string): boolean | undefined {
    const column = this.named(name);
    if (column?.type === undefined) return undefined;
    const type = this.typeOf(column);
    return type.category === 'boolean' || (/^(?:text|character)/.test(type.name) ? false : undefined);
  }

  /** The columns of the rows: those that the first statement fills, and those with a constant default. */
  shown(listed: readonly string[], values: readonly Value[]): string[] {
    const filled = listed.filter((_, at) => at < values.length && values[at]!.kind !== 'default');
    const defined = [this.table.columns, this.columns]
      .map((columns) => columns.map((column) => column.name))
      .find((names) => filled.every((name) => names.includes(name)));
    if (!defined) return filled;
    return defined.filter((name) => filled.includes(name) || this.defaultField(name) !== undefined);
  }

  /** What a column that is left out gets, if that can be known without a server. */
  defaultField(name: string): string | undefined {
    if (!this.defaults.has(name)) {
      const column = this.named(name);
      this.defaults.set(name, column && this.constantDefault(column));
    }
    return this.defaults.get(name);
  }

  /** A column that is added after the rows gives them its default too. */
  private named(name: string): Column | undefined {
    const isIt = (column: Column): boolean => column.name === name;
    return this.columns.find(isIt) ?? this.table.columns.find(isIt);
  }

  private constantDefault(column: Column): string | undefined {
    const { type, generated, identity, default: expression } = column;
    if (type === undefined || generated !== undefined || identity || /serial\d?$/i.test(type))
      return undefined;
    if (expression === undefined) return this.typeOf(column).domain ? undefined : NULL_FIELD;
    const { kind, field } = parseValue(expression, this.entry);
    return kind === 'expression' || kind === 'default' ? undefined : field;
  }

  /**
   * A server keeps a child's columns in the order that they came to it, which a dump does not record: a column that
   * was added to a parent late comes after the child's own. The values may rule out all orders but one.
   */
  private inheritedOrder(values: readonly Value[]): readonly Column[] | undefined {
    const possible = this.orders().filter((order) => this.allFit(order, values));
    const [likeliest] = possible;
    if (possible.length === 1) return likeliest;
    const { qualifiedName } = this.table;
    const usual = likeliest === this.orders()[0];
    const outcome = usual ? 'The usual order is assumed' : 'They are numbered instead';
    noticeOnce(this.archive, {
      code: 'column-order',
      message: `The INSERTs of ${qualifiedName} name no columns, and the values leave their order open: in a table that inherits, it depends on when each was added. ${outcome}. A dump with COPY or --column-inserts has no such doubt.`,
    });
    return usual ? likeliest : undefined;
  }

  /** The likeliest comes first. */
  private orders(): (readonly Column[])[] {
    if (this.knownOrders) return this.knownOrders;
    const { columns, table } = this;
    const byName = new Map(columns.map((column) => [column.name, column]));
    // A table that was given its parent afterwards declares every column itself.
    const own = table.ownColumnNames.flatMap((name) => byName.get(name) ?? []);
    if (own.length === columns.length) return (this.knownOrders = [own]);
    const late = table.parents.flatMap((parent) => {
      const given = parent.columns.flatMap(({ name }) => byName.get(name) ?? []);
      return given.slice(1).map((_, at) => given.slice(at + 1));
    });
    const others = late
      .map((moved) => [...columns.filter((column) => !moved.includes(column)), ...moved])
      .filter((order) => order.some((column, at) => column !== columns[at]));
    return (this.knownOrders = [columns, ...others]);
  }

  private allFit(order: readonly Column[], values: readonly Value[]): boolean {
    return order.every((column, at) => this.fits(column, values[at]!));
  }

  private typeOf(column: Column): BaseType {
    let type = this.types.get(column);
    if (!type) this.types.set(column, (type = catalogOf(this.archive).baseType(column.type, this.table)));
    return type;
  }

  private fits(column: Column, { kind, field }: Value): boolean {
    if (kind === 'null') return !column.notNull;
    const { category, domain } = this.typeOf(column);
    if (kind === 'number' || kind === 'boolean') return category === kind;
    if (kind !== 'string' || domain) return true;
    if (category === 'date' || category === 'timestamp') return /^(\d+-\d\d-\d\d|-?infinity)/.test(field);
    if (category === 'number') return /^(-?(Infinity|[\d.]+)|NaN)$/.test(field);
    return category !== 'boolean' || /^(t|true|f|false)$/.test(field);
  }
}
