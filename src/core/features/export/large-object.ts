import type { Archive, LargeObject } from '../../archive/archive.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { mayHoldObject } from '../../script/oid-columns.ts';

/** With `salvage`, damage is a loss, and the bytes before it are kept. */
export async function* objectBytes({ data }: LargeObject, salvage: boolean, job: Job): ByteStream {
  try {
    yield* data.bytes(job);
  } catch (error) {
    if (!salvage || !isDamage(error)) throw error;
    const message = `Only the bytes before the damage were saved. ${error.describe()}`;
    job.onNotice?.({ code: 'salvaged', kind: 'loss', message });
  }
}

/** Finds one large object, and gives its bytes. */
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
      if (object.oid === oid) return void (yield* objectBytes(object, salvage, job));
    }
  }
  throw archive.problems[0] ?? new DumpError('not-found', `The dump holds no large object ${oid}.`);
}
