import type { Job } from '../base/job.ts';
import type { ByteSource } from './source.ts';

/** Counts what is read through it. */
export class MeteredSource implements ByteSource {
  reads = 0;
  bytesRead = 0;

  constructor(private readonly source: ByteSource) {}

  get size(): number | undefined {
    return this.source.size;
  }

  get access(): ByteSource['access'] {
    return this.source.access;
  }

  get isRemote(): boolean | undefined {
    return this.source.isRemote;
  }

  async read(into: Uint8Array, offset: number, signal?: AbortSignal): Promise<number> {
    const count = await this.source.read(into, offset, signal);
    this.reads++;
    this.bytesRead += count;
    return count;
  }

  async reach(offset: number, job: Job): Promise<void> {
    await this.source.reach?.(offset, job);
  }

  close(): Promise<void> {
    return this.source.close();
  }
}
