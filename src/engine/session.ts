import type { Archive } from '../core/archive/archive.ts';
import type { Entry } from '../core/archive/entry.ts';
import type { Dump } from '../core/archive/open.ts';
import { DumpError, isDamage } from '../core/base/errors.ts';
import { Memo } from '../core/base/memo.ts';
import type { OpenOptions } from '../node/open.ts';
import type { DumpAddress } from '../protocol/dump.ts';

/** One open dump, and what has been learnt about it. */
export class Session {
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
  private readonly disposers: (() => void | Promise<void>)[] = [];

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
  optionsFor({ s3, via, identities = [] }: DumpAddress): OpenOptions {
    const { cache, cacheDirectory, memory, asWritten, passphrase, identities: own = [] } = this.options;
    return {
      s3,
      via,
      identities: [...identities, ...own],
      passphrase,
      cache,
      cacheDirectory,
      memory,
      asWritten,
    };
  }

  entry(id: number): Entry {
    const entry = this.archive.entry(id);
    if (!entry) throw new DumpError('not-found', `The dump has no entry ${id}.`);
    return entry;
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

  onClose(dispose: () => void | Promise<void>): void {
    this.disposers.push(dispose);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.disposers.map(async (dispose) => dispose()));
    await this.dump.close();
  }
}
