import { throwIfCancelled, unlessCancelled, type Job } from '../../core/base/job.ts';
import { Lock } from '../../core/base/lock.ts';

export type Lease<T> = T & { release: () => void };

interface Held<T> {
  key: string;
  value: T;
  users: number;
}

/** For what can be as large as a table: only the latest is kept, and those still in use. */
export class LatestCache<T extends object> {
  private readonly lock = new Lock();
  private latest: Held<T> | undefined;

  constructor(private readonly drop: (value: T) => unknown) {}

  borrow(key: string, job: Job, make: () => Promise<T>): Promise<Lease<T>> {
    if (this.latest?.key === key) return Promise.resolve(this.lend(this.latest));
    const lease = this.lock.run(async () => {
      throwIfCancelled(job);
      if (this.latest?.key === key) return this.lend(this.latest);
      const value = await make();
      if (this.latest) this.leave(this.latest);
      return this.lend((this.latest = { key, value, users: 1 }));
    });
    return unlessCancelled(lease, job).catch((error: unknown) => {
      lease.then((unwanted) => unwanted.release()).catch(() => undefined);
      throw error;
    });
  }

  private lend(held: Held<T>): Lease<T> {
    held.users++;
    return { ...held.value, release: () => this.leave(held) };
  }

  private leave(held: Held<T>): void {
    if (--held.users === 0) this.drop(held.value);
  }
}
