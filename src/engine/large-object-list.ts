import type { Archive, LargeObject } from '../core/archive/archive.ts';
import type { Entry } from '../core/archive/entry.ts';
import { DumpError, isDamage } from '../core/base/errors.ts';
import { yieldToForeground, type Job } from '../core/base/job.ts';
import { Lock } from '../core/base/lock.ts';

/** The large objects found so far. There can be millions, so each is kept as two numbers and not as a stream. */
export class LargeObjectList {
  readonly oids: number[] = [];
  readonly damage: DumpError[] = [];
  private readonly positions: (number | undefined)[] = [];
  /** The `BLOBS` entries begun, each with the index of its first object. */
  private readonly groups: { entry: Entry; first: number; done: boolean }[] = [];
  private readonly extending = new Lock();

  constructor(private readonly archive: Archive) {}

  /** Finds the rest. Calls take turns, and each goes on from where the last one stopped. */
  extend(job: Job, onFound: (count: number) => void): Promise<void> {
    return this.extending.run(async () => {
      const entries = this.archive.entries.filter((entry) => entry.type === 'BLOBS');
      for (const [at, entry] of entries.entries()) {
        const group = (this.groups[at] ??= { entry, first: this.oids.length, done: false });
        if (!group.done) await this.extendGroup(entry, group.first, job, onFound);
        group.done = true;
      }
    });
  }

  /** The objects from `start` up to `end`. */
  async *objects(start: number, end: number, job: Job): AsyncGenerator<LargeObject> {
    for (let index = start; index < Math.min(end, this.oids.length);) {
      const before = index;
      for await (const object of this.restOfGroup(index, job)) {
        yield object;
        const groupEnds = this.groups.some(({ first }) => first === index + 1);
        if (++index >= Math.min(end, this.oids.length) || groupEnds) break;
      }
      if (index === before) break;
    }
  }

  async object(index: number, job: Job): Promise<LargeObject> {
    for await (const object of this.objects(index, index + 1, job)) return object;
    throw new DumpError('not-found', 'The dump has no such large object.');
  }

  private async extendGroup(
    entry: Entry,
    first: number,
    job: Job,
    onFound: (count: number) => void,
  ): Promise<void> {
    let known = this.oids.length > first;
    const objects = known
      ? this.restOfGroup(this.oids.length - 1, job)
      : this.archive.largeObjects(entry, job);
    try {
      for await (const { oid, position } of objects) {
        await yieldToForeground(job);
        if (!known) {
          this.oids.push(oid);
          this.positions.push(position);
          onFound(this.oids.length);
        }
        known = false;
      }
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.damage.push(error);
    }
  }

  /** A format that cannot start at a position starts at the beginning, so the OID decides. */
  private async *restOfGroup(index: number, job: Job): AsyncGenerator<LargeObject> {
    const group = this.groups.findLast(({ first }) => first <= index);
    if (!group) return;
    let reached = false;
    for await (const object of this.archive.largeObjects(group.entry, job, this.positions[index])) {
      reached ||= object.oid === this.oids[index];
      if (reached) yield object;
    }
  }
}
