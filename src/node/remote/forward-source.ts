import { unlessCancelled, type Job } from '../../core/base/job.ts';
import { Lock } from '../../core/base/lock.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { ByteSource } from '../../core/io/source.ts';
import { StreamSource } from '../../core/io/stream-source.ts';

/** An object whose server has no ranges. It is read as a pipe is, and a job that must go back starts it again. */
export class ForwardSource implements ByteSource {
  readonly isRemote = true;
  private reader: StreamSource;
  private readonly lock = new Lock();

  constructor(
    readonly access: 'once' | 'sequential',
    private readonly length: number | undefined,
    first: ByteStream,
    private readonly again: () => ByteStream,
    readonly close: () => Promise<void>,
  ) {
    this.reader = new StreamSource(first);
  }

  get size(): number | undefined {
    return this.length ?? this.reader.size;
  }

  read(into: Uint8Array, offset: number, signal?: AbortSignal): Promise<number> {
    const reading = this.lock.run(async () => {
      const count = await (await this.readerFor(offset)).read(into, offset);
      // A short read would pass for the end of the dump.
      if (count < into.length && this.reader.failure) throw this.reader.failure;
      return count;
    });
    return unlessCancelled(reading, { signal });
  }

  async reach(offset: number, job: Job): Promise<void> {
    await this.lock.run(async () => (await this.readerFor(offset)).reach(offset, job));
  }

  private async readerFor(offset: number): Promise<StreamSource> {
    if (offset < this.reader.keptFrom) {
      await this.reader.close();
      this.reader = new StreamSource(this.again());
    }
    return this.reader;
  }
}
