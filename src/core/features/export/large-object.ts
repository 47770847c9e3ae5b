import type { Archive } from '../../archive/archive.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { mayHoldObject } from '../../script/oid-columns.ts';

/** The bytes of one large object. With `salvage`, damage in it is a loss, and the bytes before that are kept. */
export async function* exportLargeObject(
  archive: Archive,
  oid: number,
  salvage: boolean,
  job: Job,
): ByteStream {
  if (archive.script?.isCluster && archive.script.options.database === undefined)
    throw new DumpError('ambiguous', 'Each database of this file has its own large objects.', {
      hint: 'Pick one with --database.',
    });
  for await (const entry of archive.walk(job)) {
    if (entry.type !== 'BLOBS' || !mayHoldObject(entry, new Set([oid]))) continue;
    for await (const object of archive.largeObjects(entry, job)) {
      if (object.oid !== oid) continue;
      try {
        yield* object.data.bytes(job);
      } catch (error) {
        if (!salvage || !isDamage(error)) throw error;
        const message = `Only the bytes before the damage were saved. ${error.describe()}`;
        job.onNotice?.({ code: 'salvaged', kind: 'loss', message });
      }
      return;
    }
  }
  throw archive.problems[0] ?? new DumpError('not-found', `The dump holds no large object ${oid}.`);
}
