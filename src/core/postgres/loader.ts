import type { Archive } from '../archive/archive.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Table } from '../catalog/model.ts';
import { noRowsError } from '../rows/read.ts';
import { loadsViaRoot } from '../script/entry-types.ts';
import { PostgresError, type Connection } from './connection.ts';
import { copyRows } from './copy-rows.ts';
import { LARGE_OBJECT_FILES, loadLargeObjects } from './large-objects.ts';
import type { Usage } from './query-tree.ts';
import { ancestry, type Relation, type Relations } from './relations.ts';
import type { Schema } from './schema.ts';

/** The server refuses a value of the dump, as a restore into it would. */
export class LoadError extends DumpError {
  constructor(table: Table, { message, context }: PostgresError) {
    super('unsupported', `PostgreSQL cannot load ${table.qualifiedName}: ${message}`, {
      hint: context?.replace(/, line \d+/, ''),
    });
  }
}

/** Puts the dump's rows into the server. Until then a relation's file is guarded, so that it never passes for empty. */
export class Loader {
  private hasLargeObjects = false;

  constructor(
    private readonly archive: Archive,
    private readonly connection: Connection,
    private readonly schema: Schema,
    private readonly relations: Relations,
    private readonly database: string | undefined,
  ) {}

  /** The files that a statement must not read yet. Without its usage, those of all that is not loaded whole. */
  guardedFiles(usage?: Usage): number[] {
    const needs = this.needsOf(usage);
    const lacks = (relation: Relation): boolean => {
      const { loaded } = relation;
      const needed = needs.get(relation) ?? 'all';
      if (loaded === 'all') return false;
      return !loaded || needed === 'all' || [...needed].some((name) => !loaded.has(name));
    };
    const files = this.relations.all
      .filter((relation) => relation.file && lacks(relation))
      .map(({ file }) => file);
    return this.hasLargeObjects ? files : [...files, ...LARGE_OBJECT_FILES];
  }

  relationsIn(files: readonly number[]): Relation[] {
    const wanted = new Set(files);
    return this.relations.all.filter(({ file }) => wanted.has(file));
  }

  /** Loads the tables and large objects behind guarded files, in the dump's order, so that a pipe will do. */
  async loadTables(wanted: readonly Relation[], usage: Usage | undefined, job: Job): Promise<void> {
    const needs = this.needsOf(usage);
    for (const relation of wanted) this.requireRows(relation);
    const firstEntries = new Map(wanted.map((relation) => [relation.table.data[0], relation]));
    const ordered = this.archive.entries.flatMap((entry) => firstEntries.get(entry) ?? []);
    for (const relation of ordered)
      if (relation.loaded !== 'all') await this.loadTable(relation, needs.get(relation), job);
  }

  async loadLargeObjects(files: readonly number[], job: Job): Promise<void> {
    if (this.hasLargeObjects || !files.some((file) => LARGE_OBJECT_FILES.includes(file))) return;
    const { archive, connection } = this;
    const entries = archive.entries.filter(
      (entry) => entry.type.startsWith('BLOB') && entry.database === this.database,
    );
    await connection.transaction(job, () => loadLargeObjects(archive, entries, connection, job));
    this.hasLargeObjects = true;
  }

  private needsOf(usage: Usage | undefined): Map<Relation, ReadonlySet<string> | 'all'> {
    return usage && !usage.isOpaque ? this.relations.usedBy(usage) : new Map<Relation, 'all'>();
  }

  /** A table without rows in the dump counts as empty only beside relatives that have some, and then with a notice. */
  private requireRows(relation: Relation): void {
    const { table, refusal } = relation;
    if (refusal) throw refusal;
    if (table.data.length > 0) return;
    const [problem] = this.archive.problems;
    if (problem) throw problem;
    const root = ancestry(table).at(-1)!;
    if ([root, ...root.descendants].every(({ data }) => data.length === 0)) throw noRowsError(table);
    relation.loaded = 'all';
    relation.notices = [
      {
        code: 'children',
        message: `${root.qualifiedName} may lack rows: the dump holds none for ${table.qualifiedName}.`,
      },
    ];
  }

  private async loadTable(
    relation: Relation,
    needed: ReadonlySet<string> | 'all' | undefined,
    job: Job,
  ): Promise<void> {
    const { archive, connection } = this;
    const { table, loaded } = relation;
    // Such rows belong wherever the root sends them, which can be another partition than they came from.
    const target = table.data.some(loadsViaRoot) ? ancestry(table).at(-1)! : table;
    const members =
      target === table
        ? [relation]
        : target.descendants.flatMap((part) => this.relations.of(part) ?? []).filter(({ file }) => file);
    const appends = !table.definition && !this.schema.untyped.has(table);
    const isDivisible =
      target === table && !appends && table.columns.every(({ generated }) => generated === undefined);
    const columns =
      isDivisible && needed && needed !== 'all' ? new Set([...needed, ...(loaded ?? [])]) : undefined;

    const request = { tables: members, target, columns, appends };
    const { copied, files } = await connection
      .transaction(job, async () => {
        await connection.run("SET LOCAL xmloption = content; SET LOCAL search_path = ''", job);
        const copied = await copyRows(archive, connection, request, job);
        const sql = members.map((member) => `SELECT pg_relation_filenode(${member.oid});`).join('');
        return { copied, files: await connection.run(sql, job) };
      })
      .catch((error: unknown) => {
        throw error instanceof PostgresError && error.code === 'query' ? new LoadError(table, error) : error;
      });
    for (const [at, member] of members.entries())
      Object.assign(member, copied, { file: Number(files[at]![0]) });
  }
}
