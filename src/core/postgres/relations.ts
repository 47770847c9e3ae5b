import type { Archive } from '../archive/archive.ts';
import { DumpError, type Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import { lineage } from '../catalog/relations.ts';
import type { Connection } from './connection.ts';
import type { Usage } from './query-tree.ts';
import { sqlName } from './stand-in.ts';

/** A table or view of the dump, as the server has it. */
export interface Relation {
  table: Table;
  oid: number;
  /** Its `relfilenode`, or 0 if it stores no rows. */
  file: number;
  /** By number, from 1. */
  columnNames: string[];
  /** The columns that have their values. Undefined until it is loaded. */
  loaded?: ReadonlySet<string> | 'all';
  /** Why it can never be loaded. */
  refusal?: DumpError;
  /** For each result that reads it. */
  notices: Notice[];
}

const DESCRIBE = `SELECT c.oid, pg_relation_filenode(c.oid),
    (SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
    (SELECT count(*) FROM pg_inherits WHERE inhparent = c.oid)
  FROM json_array_elements_text($1) WITH ORDINALITY AS names (name, at) LEFT JOIN pg_class c ON c.oid = to_regclass(name)
  ORDER BY at`;

export function ancestry(table: Table): Table[] {
  return [...lineage(table, ({ parents }) => parents)];
}

/** Pairs the dump's tables with the server's, and knows how much of each is loaded. */
export class Relations {
  private readonly byTable = new Map<Table, Relation | undefined>();
  private readonly byOid = new Map<number, Relation>();

  constructor(
    private readonly archive: Archive,
    private readonly connection: Connection,
  ) {}

  get all(): Relation[] {
    return [...this.byOid.values()];
  }

  of(table: Table): Relation | undefined {
    return this.byTable.get(table);
  }

  /** Takes in those of the tables that are new, once they have been created or have failed. */
  async add(tables: readonly Table[], job: Job): Promise<void> {
    const added = tables.filter((table) => !this.byTable.has(table));
    if (added.length === 0) return;
    const rows = await this.connection.run(DESCRIBE, job, [JSON.stringify(added.map(sqlName))]);
    await this.markPopulated(added, job);
    const incomplete: Table[] = [];
    for (const [at, table] of added.entries()) {
      const [oid, file, names, children] = rows[at]!;
      const columnNames = JSON.parse(names ?? '[]') as string[];
      const relation = oid
        ? { table, oid: Number(oid), file: Number(file), columnNames, notices: [] }
        : undefined;
      this.byTable.set(table, relation);
      if (!relation) continue;
      this.byOid.set(relation.oid, relation);
      if (Number(children) < table.children.length || (!relation.file && table.data.length > 0))
        incomplete.push(table);
    }
    for (const table of incomplete) this.refuseFamily(table);
  }

  /** The relations that a statement names, with their children, and the columns that it reads of each. */
  usedBy({ columns }: Usage): Map<Relation, Set<string> | 'all'> {
    const used = new Map<Relation, Set<string> | 'all'>();
    for (const [oid, numbers] of columns) {
      const named = this.byOid.get(oid);
      if (!named) continue;
      const names = [...numbers].map((number) => named.columnNames[number - 1]!);
      for (const relation of [named.table, ...named.table.descendants].flatMap(
        (table) => this.of(table) ?? [],
      )) {
        const before = used.get(relation) ?? [];
        used.set(relation, before === 'all' || numbers.has(0) ? 'all' : new Set([...before, ...names]));
      }
    }
    return used;
  }

  /** A restore would have refreshed these. Here that waits until one is read. */
  private async markPopulated(tables: readonly Table[], job: Job): Promise<void> {
    const views = tables.filter(({ kind }) => kind === 'materialized view');
    if (views.length === 0) return;
    const catalog = catalogOf(this.archive);
    const refreshed = new Set(
      this.archive.entries
        .filter(
          (entry) => entry.type === 'MATERIALIZED VIEW DATA' && !/NO DATA;?\s*$/i.test(entry.text('sql')),
        )
        .flatMap((entry) =>
          catalog.matching({ table: entry.name, schema: entry.schema, database: entry.database }),
        ),
    );
    await this.connection.run(
      'UPDATE pg_class SET relispopulated = true WHERE oid IN (SELECT to_regclass(value) FROM json_array_elements_text($1))',
      job,
      [JSON.stringify(views.filter((view) => refreshed.has(view)).map(sqlName))],
    );
  }

  /** A parent that lacks a child would give too few rows, and no file tells when a partitioned one is read. */
  private refuseFamily(parent: Table): void {
    const refusal = new DumpError(
      'unsupported',
      `The embedded PostgreSQL could not put ${parent.qualifiedName} together with all of its partitions and children.`,
    );
    for (const table of [...ancestry(parent), ...parent.descendants]) {
      const relation = this.of(table);
      if (relation) relation.refusal = refusal;
    }
  }
}
