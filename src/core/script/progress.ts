import type { Archive } from '../archive/archive.ts';
import type { DataStream } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import type { Job } from '../base/job.ts';
import { prefetch, type ByteStream } from '../base/streams.ts';

/** Reads the data of a script's entries, and reports how far that has come. */
export class DataProgress {
  private done = 0;
  /** The stored bytes to read. Where they are not known, the position in the file stands for progress. */
  private total: number | undefined;

  constructor(
    private readonly archive: Archive,
    private readonly job: Job,
  ) {}

  async expect(entries: readonly Entry[]): Promise<void> {
    const { archive, job } = this;
    if (!job.onProgress) return;
    let total = 0;
    for (const entry of entries) {
      // A file that is missing is reported when its turn comes.
      const length =
        archive.header.format === 'directory'
          ? ((await archive.extent(entry, job).catch(() => undefined))?.length ?? 0)
          : archive.knownExtent(entry)?.length;
      if (length === undefined) return;
      total += length;
    }
    this.total = total;
  }

  async *read(entry: Entry, data: DataStream): ByteStream {
    const { signal, onProgress } = this.job;
    const task = `Extracting ${entry.type === 'TABLE DATA' ? entry.qualifiedName : 'large objects'}`;
    let offset: number | undefined;
    for await (const { bytes, start, end } of prefetch(
      data.read({ signal, ahead: true, sharesWork: true }),
    )) {
      this.done += end.offset - (offset ?? start.offset);
      offset = end.offset;
      if (this.total === undefined) onProgress?.({ task, done: offset, total: this.archive.size });
      else onProgress?.({ task, done: Math.min(this.done, this.total), total: this.total });
      yield bytes;
    }
  }
}
