import type { Entry } from '../archive/entry.ts';
import type { QualifiedName } from '../sql/reader.ts';
import type { KeyClause } from '../sql/table-clauses.ts';
import { copyColumnNames, declarationsOf, type Declaration } from './declarations.ts';
import type { Inheritance } from './inheritance.ts';
import type { Column, ForeignKey, Key, Table, TableKind } from './model.ts';
import type { Scope } from './names.ts';
import { lineage, type Relations } from './relations.ts';

/** What a table asks of its catalog. */
export interface TableContext {
  /** Changes when entries are added. */
  version(): number;
  relations(): Relations;
  inheritance(): Inheritance;
  table(name: QualifiedName, scope: Scope): Table | undefined;
  fields(type: QualifiedName, scope: Scope): readonly Column[];
  keysTo(table: Table): readonly ForeignKey[];
}

const SAYS_NOTHING_OF_SHAPE = new Set([
  'COMMENT',
  'ACL',
  'TRIGGER',
  'POLICY',
  'STATISTICS DATA',
  'INDEX ATTACH',
]);

function sameKey(a: ForeignKey, b: ForeignKey): boolean {
  return a.targetName === b.targetName && a.columns.join('\0') === b.columns.join('\0');
}

export class CatalogTable implements Table {
  readonly id: number;
  readonly database: string | undefined;
  readonly schema: string;
  readonly name: string;
  readonly qualifiedName: string;
  data: Entry[] = [];
  readonly definition: Entry | undefined;
  private parsed: { version: number; declarations: Declaration[]; columns?: Column[] } | undefined;

  constructor(
    private readonly context: TableContext,
    entry: Entry,
    readonly kind: TableKind,
  ) {
    this.id = entry.id;
    this.database = entry.database;
    this.schema = entry.schema;
    this.name = entry.name;
    this.qualifiedName = this.schema ? `${this.schema}.${this.name}` : this.name;
    this.definition = entry.type === 'TABLE DATA' ? undefined : entry;
  }

  get attachments(): readonly Entry[] {
    return this.context.relations().attachments.get(this) ?? [];
  }

  get parents(): readonly Table[] {
    return this.context.inheritance().parents.get(this) ?? [];
  }

  get children(): readonly Table[] {
    return this.context.inheritance().children.get(this) ?? [];
  }

  get descendants(): Table[] {
    return [...lineage(this, (table) => table.children)].slice(1);
  }

  get partitioned(): boolean {
    return this.declarations.some((declared) => declared.partitioned);
  }

  get isPartition(): boolean {
    return this.declarations.some((declared) => declared.isPartition);
  }

  get query(): string | undefined {
    return this.declarations.findLast((declared) => declared.query !== undefined)?.query;
  }

  get columns(): readonly Column[] {
    return (this.parse().columns ??= this.gatherColumns());
  }

  columnsBefore(entry: Entry): readonly Column[] {
    if (!entry.inScript) return this.columns;
    const changesLater =
      this.parents.length > 0 || this.declarations.some((declared) => declared.entry.id > entry.id);
    return changesLater ? this.gatherColumns(entry) : this.columns;
  }

  get ownColumnNames(): string[] {
    return this.declaredColumns().flatMap(({ name, type }) => (type === undefined ? [] : name));
  }

  get primaryKey(): Key | undefined {
    return this.ownKeys('primary')[0] ?? this.partitionParent?.primaryKey;
  }

  get uniqueKeys(): readonly Key[] {
    const own = this.ownKeys('unique');
    return own.length > 0 ? own : (this.partitionParent?.uniqueKeys ?? []);
  }

  get keys(): Key[] {
    return [this.primaryKey ?? [], this.uniqueKeys].flat();
  }

  get foreignKeys(): ForeignKey[] {
    const above = this.partitionParent?.foreignKeys ?? [];
    const inherited = above.map((key) => ({ ...key, table: this, inherited: true }));
    const own = this.clauses('foreign').flatMap(({ clause, entry }): ForeignKey[] => {
      if (!clause.target) return [];
      const { name, columns, target: written, onDelete, notEnforced } = clause;
      const target = this.context.table(written, entry);
      const targetName = target?.qualifiedName ?? [written.schema, written.name].filter(Boolean).join('.');
      const targetColumns = clause.targetColumns ?? target?.primaryKey?.columns ?? [];
      const key = { name, columns, entry, onDelete, notEnforced };
      return [{ ...key, table: this, target, targetName, targetColumns, inherited: false }];
    });
    return [...own.filter((key) => !inherited.some((other) => sameKey(key, other))), ...inherited];
  }

  get referencedBy(): ForeignKey[] {
    return [...this.context.keysTo(this), ...(this.partitionParent?.referencedBy ?? [])];
  }

  release(): void {
    this.parsed = undefined;
  }

  private get partitionParent(): Table | undefined {
    return this.isPartition ? this.parents[0] : undefined;
  }

  private get declarations(): Declaration[] {
    return this.parse().declarations;
  }

  private parse(): NonNullable<CatalogTable['parsed']> {
    const version = this.context.version();
    if (this.parsed?.version === version) return this.parsed;
    const declarations = [...(this.definition ? [this.definition] : []), ...this.attachments]
      .filter((entry) => !SAYS_NOTHING_OF_SHAPE.has(entry.type))
      .flatMap(declarationsOf)
      .filter(({ table, entry }) => entry === this.definition || this.context.table(table, entry) === this);
    return (this.parsed = { version, declarations });
  }

  private clauses(kind: KeyClause['kind']): { clause: KeyClause; entry: Entry }[] {
    return this.declarations.flatMap(({ keys, entry }) =>
      keys.filter((key) => key.kind === kind && key.columns.length > 0).map((clause) => ({ clause, entry })),
    );
  }

  private ownKeys(kind: KeyClause['kind']): Key[] {
    return this.clauses(kind).map(({ clause: { name, columns }, entry }) => ({ name, columns, entry }));
  }

  /** What its own statements say of columns, with drops and new names applied. */
  private declaredColumns(before?: Entry): Column[] {
    let declared: Column[] = [];
    for (const declaration of this.declarations) {
      const { entry, renamed } = declaration;
      if (before && entry.id > before.id) break;
      if (renamed) {
        declared = declared.flatMap((column) => {
          const name = renamed.has(column.name) ? renamed.get(column.name) : column.name;
          return name === undefined ? [] : { ...column, name };
        });
      }
      declared.push(...this.withLikes(declaration));
    }
    return declared;
  }

  private withLikes({ columns, likes = [], entry }: Declaration): Column[] {
    return likes.reduceRight((all, { at, table, withDefaults }) => {
      const model = this.context.table(table, entry);
      const copied = model && model.id < this.id ? model.columnsBefore(entry) : [];
      const bare = ({ name, type, notNull, collation }: Column): Column => ({
        name,
        type,
        notNull,
        ...(collation && { collation }),
      });
      return all.toSpliced(at, 0, ...(withDefaults ? copied : copied.map(bare)));
    }, columns);
  }

  /** In the order that a restore would give them. */
  private gatherColumns(before?: Entry): Column[] {
    const declared = this.declaredColumns(before);
    const own = declared.filter((column) => column.type !== undefined);
    // A partition that is attached lists every column itself, in its own order.
    const parents = this.isPartition && own.length > 0 ? [] : this.parents;
    const base = [
      ...this.declarations.flatMap(({ ofType }) => (ofType ? this.context.fields(ofType, this) : [])),
      ...parents
        .flatMap((parent) => (before ? parent.columnsBefore(before) : parent.columns))
        .map((column) => ({ ...column, identity: undefined })),
      ...own,
    ];
    const reshaped = this.declarations.some(({ renamed }) => renamed);
    const copied = this.data[0] && !reshaped ? copyColumnNames(this.data[0]) : undefined;
    const columns = new Map<string, Column>();
    for (const column of base) columns.set(column.name, { ...columns.get(column.name), ...column });
    for (const name of copied ?? []) if (!columns.has(name)) columns.set(name, { name, type: undefined });

    const change = (name: string, changes: Partial<Column>): void => {
      const column = columns.get(name);
      if (column) Object.assign(column, changes, { type: column.type });
    };
    for (const column of declared) change(column.name, column);
    for (const name of this.primaryKey?.columns ?? []) change(name, { notNull: true });
    return [...columns.values()];
  }
}
