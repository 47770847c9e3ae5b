import type { Entry } from '../../archive/entry.ts';
import type { Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { relationNotices, SERVER_NOTICE } from '../../postgres/answer.ts';
import type { EmbeddedDatabase } from '../../postgres/database.ts';
import type { Relation } from '../../postgres/relations.ts';
import { isRoutine } from '../../script/entry-types.ts';
import { wordsIn } from '../../sql/names.ts';

/** A table that is not loaded yet has no size. */
const ABOUT_SIZES = /^(pg_(total_relation|relation|table|indexes|database)_size|reltuples|n_live_tup)$/;
const SETTING_NAME = /\b[a-z_]\w*(\.\w+)+\b/gi;

/** The one session of an embedded server, which clients use in turns. All but `database` is for use in a turn. */
export class SharedDatabase {
  private holder: { session: object; restarts: number } | undefined;
  private isClean = true;
  private readonly created = new Set<Entry>();
  private readonly routineSettings: string[];

  constructor(readonly database: EmbeddedDatabase) {
    const bodies = database.archive.entries
      .filter(({ type }) => isRoutine(type))
      .map((entry) => entry.text('sql'));
    this.routineSettings = bodies
      .filter((sql) => /\bset_config\b|\bset\s+\w+\./i.test(sql))
      .flatMap(dottedNames);
  }

  /** Whether the server's session is as this client left it. */
  isHeldBy(session: object): boolean {
    return (
      this.holder?.session === session && this.holder.restarts === this.database.connection.backend.restarts
    );
  }

  /** Gives a fresh session to `prepare`, and counts it as the client's only if that succeeds. */
  async handOver(session: object, prepare: () => Promise<void>): Promise<void> {
    await this.release();
    this.isClean = false;
    await prepare();
    this.holder = { session, restarts: this.database.connection.backend.restarts };
  }

  /** Leaves nothing of the last client behind. */
  async release(): Promise<void> {
    this.holder = undefined;
    if (this.isClean) return;
    for (const sql of ['ROLLBACK', 'DISCARD ALL']) await this.database.connection.run(sql, {});
    this.isClean = true;
  }

  /** Creates the objects that some SQL needs. */
  async define(sql: string, job: Job): Promise<void> {
    const { database } = this;
    if (this.created.size === database.needed.all.length) return;
    const entries = database.needed.of(sql);
    if (entries.some((entry) => !this.created.has(entry))) {
      await this.release();
      await database.create(entries, job);
      for (const entry of entries) this.created.add(entry);
    }
  }

  async load(files: readonly number[], job: Job): Promise<void> {
    await this.release();
    await this.database.load(files, undefined, {}, job);
  }

  /** Whether running it can change a setting, so that it must be repeated when its transaction is rebuilt. */
  maySetState(sql: string): boolean {
    const names = wordsIn(sql);
    return (
      names.has('set_config') ||
      names.has('lo_open') ||
      this.database.needed.named(names).some(({ type }) => isRoutine(type))
    );
  }

  /** The settings of an application that a statement may set. The server does not list these. */
  settingsIn(text: string): string[] {
    return [...dottedNames(text), ...this.routineSettings];
  }

  /** For a statement that has run. It goes by names, and so may give a notice too many. */
  noticesOf(sql: string): Notice[] {
    const { archive, needed, relations } = this.database;
    const names = [...wordsIn(sql)];
    const sizes = names.some((name) => ABOUT_SIZES.test(name)) ? [SERVER_NOTICE] : [];
    const noticesFor = (relation: Relation): Notice[] => relationNotices(this.database, relation, 'all');
    if (!relations.all.some((relation) => noticesFor(relation).length > 0)) return sizes;
    const reached = needed.of(sql);
    const entries = reached === needed.all ? needed.named(names) : reached;
    const tables = new Set(entries.flatMap((entry) => catalogOf(archive).tableOf(entry) ?? []));
    return [...sizes, ...[...tables].flatMap((table) => relations.of(table) ?? []).flatMap(noticesFor)];
  }
}

function dottedNames(text: string): string[] {
  return text.toLowerCase().match(SETTING_NAME) ?? [];
}
