import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../base/job.ts';
import { Lock } from '../base/lock.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import type { Reply } from '../io/postgres-backend.ts';
import { wordsIn } from '../sql/names.ts';
import { setUpSql } from './collations.ts';
import { Connection, errorAmong, ignoreSqlError, messagesOf } from './connection.ts';
import { Loader } from './loader.ts';
import { NeededEntries } from './needed-entries.ts';
import { PRINT_TREES, usageOf, type Usage } from './query-tree.ts';
import { Relations, type Relation } from './relations.ts';
import { Schema } from './schema.ts';
import { setStatements, settingsOf, type DatabaseSettings, type SettingsChoice } from './settings.ts';
import { sqlName } from './stand-in.ts';
import type { FieldDescription, WireMessage } from './wire.ts';
import * as wire from './wire.ts';

export interface SessionOptions {
  /** Overrides the dump's. */
  timeZone?: string;
  /** Refuses a statement that reads a table, since its rows would go to the disk. */
  storesNoRows?: boolean;
}

/** What the server says of a statement before it runs. */
export interface Plan {
  usage: Usage;
  /** Absent for a statement that gives no rows. */
  fields: FieldDescription[] | undefined;
  /** The guarded files that planning turned to. */
  touched: number[];
}

/**
 * One database of a dump, as a server would have it after a restore. Objects are created, and rows loaded, when
 * a statement first needs them. Callers take turns through `exclusive`; the other methods are for use inside it.
 */
export class EmbeddedDatabase {
  readonly schema: Schema;
  readonly relations: Relations;
  readonly loader: Loader;
  private readonly lock = new Lock();

  private constructor(
    readonly archive: Archive,
    /** Set in a pg_dumpall file. */
    readonly name: string | undefined,
    readonly needed: NeededEntries,
    readonly connection: Connection,
  ) {
    this.schema = new Schema(archive, this.connection);
    this.relations = new Relations(archive, this.connection);
    this.loader = new Loader(archive, this.connection, this.schema, this.relations, name);
  }

  /** One with a server of its own, which the caller closes. The archive must be loaded. */
  static async open(archive: Archive, name: string | undefined): Promise<EmbeddedDatabase> {
    const { startPostgres } = archive.context;
    if (!startPostgres) throw new DumpError('unavailable', 'The embedded PostgreSQL cannot run here.');
    const { collation, name: database } = settingsOf(archive, { database: name });
    const needed = new NeededEntries(archive, name);
    const backend = await startPostgres({
      locale: collation.cluster,
      database,
      extensions: needed.extensions,
    });
    const connection = new Connection(backend);
    try {
      const setUp = setUpSql(collation);
      if (setUp) await connection.run(setUp, {});
    } catch (error) {
      await backend.close();
      throw error;
    }
    return new EmbeddedDatabase(archive, name, needed, connection);
  }

  exclusive<T>(job: Job, work: () => Promise<T>): Promise<T> {
    const turn = this.lock.run(() => {
      throwIfCancelled(job);
      return work();
    });
    return unlessCancelled(turn, job);
  }

  /** Creates, without rows, all that the SQL and these tables need. */
  define(sql: string, job: Job, tables: readonly Table[] = []): Promise<void> {
    return this.create(this.needed.of(sql, tables), job);
  }

  /** Creates those of the entries that it has not yet. */
  async create(entries: readonly Entry[], job: Job): Promise<void> {
    const catalog = catalogOf(this.archive);
    await this.schema.create(entries, job);
    await this.relations.add([...new Set(entries.flatMap((entry) => catalog.tableOf(entry) ?? []))], job);
  }

  settings({ timeZone }: SessionOptions = {}): DatabaseSettings {
    return settingsOf(this.archive, { database: this.name, timeZone });
  }

  /** SQL that gives a transaction the settings of the dumped database. */
  private settingsSql(options: SessionOptions): string {
    return setStatements(Object.entries(this.settings(options).parameters), 'transaction').join(';');
  }

  /** Runs `work` in a transaction that has the dumped database's settings, and is then undone. */
  session<T>(options: SessionOptions, job: Job, work: () => Promise<T>): Promise<T> {
    return this.connection.rolledBack(job, async () => {
      await this.connection.run(this.settingsSql(options), job);
      return work();
    });
  }

  /** Checks and plans one statement, with no rows needed. */
  async plan(sql: string, options: SessionOptions, job: Job): Promise<Plan> {
    const { connection, loader } = this;
    await this.define(sql, job);
    for (;;) {
      const { messages, touched, usage } = await this.session(options, job, async () => {
        const guard = { files: loader.guardedFiles(), refuses: false };
        const request = [
          wire.query(`${READ_ONLY}; ${PRINT_TREES}`),
          wire.parse(sql),
          wire.bind(),
          wire.DESCRIBE_PORTAL,
          wire.SYNC,
        ];
        const reply = await connection.send(request, job, guard);
        const messages = await messagesOf(reply);
        const usage = reply.aborted ? undefined : await usageOf(treesAmong(messages), connection, job);
        // A function may have been planned against a table that is not loaded.
        if (usage) await connection.run('DISCARD PLANS', job);
        return { messages, touched: reply.touched, usage };
      });
      const description = messages.find(({ type }) => type === 'T');
      if (usage) return { usage, touched, fields: description && wire.fieldDescriptions(description) };
      const error = errorAmong(messages)!;
      // Planning runs constant calls, which may have failed only for want of rows.
      if (error.context && touched.length > 0) await this.load(touched, undefined, options, job);
      else if (!(await this.schema.supplyCollation(error, job))) throw error;
    }
  }

  /** Sends read-only messages, and again after loading whatever they turn out to read. The reply may hold an error. */
  async execute(
    messages: readonly WireMessage[],
    plan: Plan,
    options: SessionOptions,
    job: Job,
  ): Promise<Reply> {
    const { connection, loader } = this;
    for (const relation of this.relations.usedBy(plan.usage).keys())
      if (relation.refusal) throw relation.refusal;
    const lacking = new Set(loader.guardedFiles(plan.usage));
    for (let touched = plan.touched.filter((file) => lacking.has(file)); ;) {
      await this.load(touched, plan.usage, options, job);
      job.onProgress?.({ task: 'Running the query', done: 0 });
      const reply = await this.session(options, job, async () => {
        await connection.run(READ_ONLY, job);
        return connection.send(messages, job, { files: loader.guardedFiles(plan.usage), refuses: true });
      });
      if ((touched = reply.touched).length === 0) return reply;
      reply.discard();
    }
  }

  /** Outside a transaction, loads what is behind guarded files: only the columns of `usage`, if it is given. */
  async load(
    files: readonly number[],
    usage: Usage | undefined,
    options: SessionOptions,
    job: Job,
  ): Promise<void> {
    if (options.storesNoRows && files.length > 0) {
      const message = 'This reads other tables, whose unmasked rows would have to be stored on the disk.';
      throw new DumpError('usage', message, {
        hint: 'Start from the table that it reads, and keys will lead to this one.',
      });
    }
    const isView = ({ table }: Relation): boolean => table.kind === 'materialized view';
    const wanted = new Set(this.loader.relationsIn(files));
    // The tables behind a materialized view are read whole, in the same pass over the dump.
    for (const view of wanted) {
      if (!isView(view)) continue;
      const plan = await this.plan(view.table.query!, options, job).catch(ignoreSqlError);
      for (const relation of this.loader.relationsIn(plan?.touched ?? [])) wanted.add(relation);
    }
    const views = [...wanted].filter(isView);
    const tables = [...wanted].filter((relation) => !isView(relation));
    await this.loader.loadTables(tables, views.length > 0 ? undefined : usage, job);
    await this.loader.loadLargeObjects(files, job);
    for (const view of views.reverse()) await this.refresh(view, job);
  }

  /** As a restore would: in the database's own time zone, whichever a query asks for. */
  private async refresh(view: Relation, job: Job): Promise<void> {
    const { connection, loader } = this;
    const name = sqlName(view.table);
    while (!view.loaded) {
      job.onProgress?.({ task: `Refreshing ${view.table.qualifiedName}`, done: 0 });
      const guard = { files: loader.guardedFiles().filter((file) => file !== view.file), refuses: true };
      const touched = await connection.rolledBack(job, async () => {
        const reply = await connection.send(
          [wire.query(`${this.settingsSql({})}; REFRESH MATERIALIZED VIEW ${name}; ANALYZE ${name}`)],
          job,
          guard,
        );
        const error = errorAmong(await messagesOf(reply));
        if (reply.touched.length > 0) return reply.touched;
        if (error) throw error;
        await connection.run('COMMIT', {});
        view.loaded = 'all';
        return [];
      });
      if (touched.length > 0) await this.load(touched, undefined, {}, job);
    }
  }

  close(): Promise<void> {
    return this.connection.backend.close();
  }
}

/** After its first query, a transaction cannot be made writable again. */
const READ_ONLY = 'SET TRANSACTION READ ONLY';

function treesAmong(messages: readonly WireMessage[]): string {
  return messages
    .flatMap((message) => (message.type === 'N' ? (wire.reportFields(message).D ?? []) : []))
    .join(' ');
}

/** The one that all features share, which is closed with the dump. In a pg_dumpall file, name the database. */
export async function embeddedDatabase(
  archive: Archive,
  { database }: SettingsChoice,
  job: Job,
): Promise<EmbeddedDatabase> {
  await archive.load(job);
  return openOnce(archive, database, database);
}

/** A script in a pipe cannot be read to its end first, so each table gets a server that knows the part before it. */
export function databaseOfTable(archive: Archive, table: Table, job: Job): Promise<EmbeddedDatabase> {
  const isPiped = !archive.loaded && archive.size === undefined;
  return isPiped ? openOnce(archive, table, table.database) : embeddedDatabase(archive, table, job);
}

function openOnce(archive: Archive, key: unknown, name: string | undefined): Promise<EmbeddedDatabase> {
  const databases = archive.memo.get(
    EmbeddedDatabase,
    () => new Map<unknown, Promise<EmbeddedDatabase>>(),
    (all) => Promise.all([...all.values()].map(async (one) => (await one).close())),
  );
  if (!databases.has(key)) databases.set(key, EmbeddedDatabase.open(archive, name));
  return databases.get(key)!;
}

/** In a loaded pg_dumpall file, the only database that has tables, or the only one that has those that SQL names. */
export function databaseFor(archive: Archive, sql = ''): string | undefined {
  const { tables } = catalogOf(archive);
  const databasesOf = (some: readonly Table[]): (string | undefined)[] => [
    ...new Set(some.map(({ database }) => database)),
  ];
  const all = databasesOf(tables);
  if (all.length <= 1) return all[0];
  const names = wordsIn(sql);
  const named = databasesOf(tables.filter(({ name }) => names.has(name)));
  const chosen = named.length > 1 ? named.filter((database) => names.has(database!)) : named;
  if (chosen.length === 1) return chosen[0];
  throw new DumpError('ambiguous', `The dump holds ${all.length} databases.`, {
    candidates: (named.length > 0 ? named : all).map(String),
    hint: 'Write database.schema.table, or pick one with --database.',
  });
}
