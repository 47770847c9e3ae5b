import type { Archive } from '../core/archive/archive.ts';
import type { Dump } from '../core/archive/dump.ts';
import { entryById, type Entry } from '../core/archive/entry.ts';
import { DumpError, isDamage } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { Memo } from '../core/base/memo.ts';
import { catalogOf } from '../core/catalog/catalog.ts';
import type { Table } from '../core/catalog/model.ts';
import type { OpenOptions } from '../node/open.ts';
import type { DumpAddress } from '../protocol/dump.ts';

/** One open dump, and what has been learnt about it. */
export class DumpSession {
  readonly archive: Archive;
  /** By entry id. */
  readonly damage = new Map<number, DumpError>();
  /** What the quick check found that belongs to no entry. */
  readonly fileDamage: DumpError[] = [];
  /** The paths of other dumps that it has read, which no output may replace either. */
  readonly sources = new Set<string>();
  readonly memo = new Memo();
  revision = 0;
  isBeingWritten = false;

  private readonly closing = new AbortController();

  constructor(
    readonly dump: Dump,
    /** The file, or the folder of a directory dump. */
    readonly path: string,
    readonly options: OpenOptions & { allowSpill?: boolean },
    private readonly onChange: () => void,
    /** Give it to whatever writes a file, so that the draft is removed even if this process is killed. */
    readonly onDraft: (path: string) => void = () => undefined,
  ) {
    this.archive = dump.archive;
  }

  /** Fires when the dump closes: for work that outlives a call. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  /** All damage met so far. */
  get problems(): DumpError[] {
    return [...this.archive.problems, ...this.fileDamage, ...this.damage.values()];
  }

  /** How to open another dump beside this one, whose keys are tried on it too. */
  optionsFor({ s3, via, identities = [], passphrase }: DumpAddress): OpenOptions {
    const { cache, cacheDirectory, memory, asWritten, identities: own = [] } = this.options;
    const keys = {
      via,
      identities: [...identities, ...own],
      passphrase: passphrase ?? this.options.passphrase,
    };
    return { s3, ...keys, cache, cacheDirectory, memory, asWritten };
  }

  entry(id: number): Entry {
    return entryById(this.archive, id);
  }

  /** The table that an entry is or belongs to, if any. */
  findTable(id: number): Table | undefined {
    return catalogOf(this.archive).tableOf(this.entry(id));
  }

  table(id: number): Table {
    const table = this.findTable(id);
    if (!table) throw new DumpError('not-found', `Entry ${id} is not a table.`);
    return table;
  }

  /** Tells the tree and the views that entries, sizes or counts have been found. It is cheap to call often. */
  changed(): void {
    this.revision++;
    this.onChange();
  }

  /** Marks the entry that an error names, if the error is damage. One that a handler throws is marked for it. */
  noteDamage(error: unknown): void {
    if (!isDamage(error) || !error.details.entry || this.damage.has(error.details.entry.id)) return;
    this.damage.set(error.details.entry.id, error);
    if (this.damage.size === 1) void this.checkGrowth();
    this.changed();
  }

  /** Call it when damage has been met: a dump that is still being written looks cut short. */
  async checkGrowth(): Promise<void> {
    if (this.isBeingWritten || this.problems.length === 0) return;
    const asking = this.dump.freshness?.isBeingWritten({ signal: this.signal });
    if (!(await asking?.catch(() => false))) return;
    this.isBeingWritten = true;
    this.changed();
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.memo.dispose();
    await this.dump.close();
  }
}

/** State that a feature keeps for each session. It is made on first use and disposed with the session. */
export function sessionState<State>(
  create: (session: DumpSession) => State,
  dispose?: (state: State) => unknown,
): (session: DumpSession) => State {
  return (session) =>
    session.memo.get(
      create,
      () => create(session),
      async (state) => await dispose?.(state),
    );
}

/** Keeps the result for the latest request, for work that is previewed and then written. */
export function keepingLatest<Request, Result>(
  work: (session: DumpSession, request: Request, job: Job) => Promise<Result>,
): typeof work {
  const latestOf = sessionState<{ key?: string; result?: Result }>(() => ({}));
  return async (session, request, job) => {
    const [latest, key] = [latestOf(session), JSON.stringify(request)];
    if (latest.key !== key) Object.assign(latest, { result: await work(session, request, job), key });
    return latest.result!;
  };
}
