import type { Archive } from '../archive/archive.ts';
import type { DataStream } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { DecodeAhead } from './decode-ahead.ts';

/** Reads the data of a script's entries, and reports how far that has come. */
export class DataProgress {
  private done = 0;
  /** The stored bytes to read. Where they are not known, the position in the file stands for progress. */
  private total: number | undefined;
  readonly ahead: DecodeAhead;

  constructor(
    private readonly archive: Archive,
    private readonly job: Job,
  ) {
    this.ahead = new DecodeAhead(archive, { signal: job.signal });
  }

  async expect(entries: readonly Entry[]): Promise<void> {
    const { archive, job } = this;
    if (!job.onProgress) return;
    let total = 0;
    for (const entry of entries) {
      // A file that is missing is reported when its turn comes.
      const length = archive.hasDataFiles
        ? ((await archive.extent(entry, job).catch(() => undefined))?.length ?? 0)
        : archive.knownExtent(entry)?.length;
      if (length === undefined) return;
      total += length;
    }
    this.total = total;
  }

  /** All of a short stream, where that can be had at once. */
  whole(entry: Entry, data: DataStream): Uint8Array | undefined {
    const piece = data.whole();
    if (piece) this.report(entry, piece.start.offset, piece.end.offset);
    return piece?.bytes;
  }

  async *read(entry: Entry, data: DataStream): ByteStream {
    let offset: number | undefined;
    for await (const { bytes, start, end } of this.ahead.read(entry, data)) {
      this.report(entry, offset ?? start.offset, (offset = end.offset));
      yield bytes;
    }
  }

  private report(entry: Entry, from: number, to: number): void {
    const { onProgress } = this.job;
    if (!onProgress) return;
    this.done += to - from;
    const task = `Extracting ${entry.type === 'TABLE DATA' ? entry.qualifiedName : 'large objects'}`;
    if (this.total === undefined) onProgress({ task, done: to, total: this.archive.size });
    else onProgress({ task, done: Math.min(this.done, this.total), total: this.total });
  }
}
