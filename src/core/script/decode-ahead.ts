import type { Archive } from '../archive/archive.ts';
import type { DataPiece, DataStream } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import { KiB, MiB } from '../base/bytes.ts';
import type { Job } from '../base/job.ts';
import { MAX_PIECE } from '../base/spare-memory.ts';
import { prefetch } from '../base/streams.ts';

/** For the decoded pieces that wait to be written, of all tables together. */
const BUDGET = 60 * MiB;
/** With more, the pipe that the script goes into is the limit. */
const MAX_TABLES_AHEAD = 2;
/** Stored bytes. A smaller table is decoded sooner than it is handed to a thread. */
const WORTH_A_THREAD = 512 * KiB;

type Pieces = AsyncIterableIterator<DataPiece>;

/** While one table is written, has the next ones decoded on cores that would be idle. */
export class DecodeAhead {
  /** By id: the table that is both stored and written next, so that finding it takes no search. */
  private readonly successors = new Map<number, Entry>();
  /** By id. Nothing stands for a table that is left for its turn. */
  private readonly started = new Map<number, Promise<Pieces | undefined>>();
  private tablesAhead = 0;
  private isClosed = false;

  constructor(
    private readonly archive: Archive,
    private readonly job: Pick<Job, 'signal'>,
  ) {}

  /** Names the entries whose data will be read, in that order. Without it, nothing is decoded ahead. */
  async expect(entries: readonly Entry[]): Promise<void> {
    const { archive } = this;
    const isCompressed = !!(archive.framed ?? archive.hasDataFiles) && archive.header.compression !== 'none';
    const workers = isCompressed && entries.length > 1 ? await archive.context.threads?.(archive) : [];
    // One worker is for the table that is being written.
    this.tablesAhead = Math.min((workers?.length ?? 0) - 1, MAX_TABLES_AHEAD);
    if (this.tablesAhead <= 0) return;
    const stored = archive.entries.filter(({ hasData }) => hasData);
    const storedNext = new Map(stored.map(({ id }, at) => [id, stored[at + 1]]));
    entries.forEach(({ id }, at) => {
      const next = storedNext.get(id);
      if (next?.type === 'TABLE DATA' && next.id === entries[at + 1]?.id) this.successors.set(id, next);
    });
  }

  async *read(entry: Entry, data: DataStream): AsyncGenerator<DataPiece> {
    const started = this.started.get(entry.id);
    this.started.delete(entry.id);
    let next = this.successors.get(entry.id);
    for (let count = 0; next && count < this.tablesAhead; count++, next = this.successors.get(next.id)) {
      // Whatever goes wrong is met again when the table's turn comes.
      if (!this.started.has(next.id))
        this.started.set(
          next.id,
          this.start(next).catch(() => undefined),
        );
    }
    yield* (await started) ?? prefetch(data.read({ ...this.job, ahead: true, sharesWork: true }));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const started of this.started.values()) await (await started)?.return!();
  }

  private async start(entry: Entry): Promise<Pieces | undefined> {
    const { archive, job } = this;
    if ((await archive.extent(entry, job)).length < WORTH_A_THREAD || this.isClosed) return undefined;
    const pieces = (await archive.data(entry, job)).read({ ...job, ahead: true, inBackground: true });
    return prefetch(pieces, Math.floor(BUDGET / MAX_PIECE / (this.tablesAhead + 1)));
  }
}
