import type { LargeObject } from '../../core/archive/archive.ts';
import { concat, KiB, MiB, NO_BYTES } from '../../core/base/bytes.ts';
import type { Encoding } from '../../core/base/encoding.ts';
import { isDamage } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { objectBytes } from '../../core/features/export/large-object.ts';
import { imageType } from '../../protocol/image-type.ts';
import type { LargeObjectListing, LargeObjectPreview } from '../../protocol/large-objects.ts';
import { toFailure } from '../../protocol/rpc.ts';
import { inBatches } from '../batches.ts';
import { sessionState } from '../dump-session.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';
import { LargeObjectList } from '../large-object-list.ts';

const PREVIEW_BYTES = 64 * KiB;
const SNIFFED_BYTES = 1 * KiB;
const MAX_IMAGE = 16 * MiB;
/** A dump stores no sizes, so the list reads each object on screen, but only this far. */
const MEASURED_BYTES = 16 * MiB;

const listOf = sessionState(({ archive }) => new LargeObjectList(archive));

export const largeObjectCalls: CallHandlers<'largeObjects'> = {
  async 'largeObjects.list'(session, _params, job) {
    const list = listOf(session);
    await inBatches<number, void>(
      (counts) => {
        job.onPart(counts.at(-1)!);
        job.onProgress({ task: 'Finding large objects', done: counts.at(-1)!, unit: 'objects' });
      },
      (report) => list.extend(job, report),
    );
    for (const error of list.damage) session.noteDamage(error);
    return { count: list.oids.length, failures: list.damage.map(toFailure) };
  },

  async 'largeObjects.page'(session, { start, count }, job) {
    const list = listOf(session);
    job.onPart(list.oids.slice(start, start + count).map((oid, at) => ({ index: start + at, oid })));
    await inBatches(job.onPart, async (report) => {
      let index = start;
      for await (const object of list.objects(start, start + count, job)) {
        report({
          index: index++,
          oid: object.oid,
          ...(await measure(object, session.archive.encoding, job)),
        });
      }
    });
  },

  'largeObjects.find'(session, { oid }) {
    const index = listOf(session).oids.indexOf(oid);
    return index < 0 ? null : index;
  },

  async 'largeObjects.preview'(session, { index }, job) {
    const { oid, data } = await listOf(session).object(index, job);
    let held: Uint8Array[] | undefined = [];
    let size = 0;
    const show = (ended: boolean): void => {
      if (held) job.onPart(previewOf(concat(held), ended, session.archive.encoding));
      held = undefined;
    };
    try {
      for await (const bytes of data.bytes(job)) {
        held?.push(bytes);
        size += bytes.length;
        if (held && size > (imageType(held[0]!) ? MAX_IMAGE : PREVIEW_BYTES)) show(false);
        job.onProgress({ task: `Reading large object ${oid}`, done: size });
      }
      show(true);
    } finally {
      // What came before any damage is still worth seeing.
      if (size > 0) show(false);
    }
    return { size };
  },
};

export const largeObjectOutputs: OutputHandlers<'largeObjects'> = {
  async *'largeObjects.bytes'(session, { index }, job) {
    const object = await listOf(session).object(index, job);
    let done = 0;
    for await (const bytes of objectBytes(object, job.salvage, job)) {
      job.onProgress({ task: `Saving large object ${object.oid}`, done: (done += bytes.length) });
      yield bytes;
    }
  },
};

async function measure(
  { data }: LargeObject,
  encoding: Encoding,
  job: Job,
): Promise<Partial<LargeObjectListing>> {
  let head = NO_BYTES;
  let size = 0;
  try {
    for await (const { bytes } of data.read(job)) {
      if (head.length < SNIFFED_BYTES) head = concat([head, bytes.subarray(0, SNIFFED_BYTES)]);
      size += bytes.length;
      if (size > MEASURED_BYTES)
        return { size: MEASURED_BYTES, larger: true, content: contentOf(head, encoding) };
    }
  } catch (error) {
    if (!isDamage(error)) throw error;
    return { failure: toFailure(error) };
  }
  return { size, content: contentOf(head, encoding) };
}

function contentOf(bytes: Uint8Array, encoding: Encoding): string {
  if (bytes.length === 0) return 'empty';
  const text = textOf(bytes.subarray(0, SNIFFED_BYTES), bytes.length < SNIFFED_BYTES, encoding);
  return imageType(bytes) ?? (/\ufffd|(?![\t\n\f\r])\p{Cc}/u.test(text) ? 'binary' : 'text');
}

/** A cut may fall inside a character, which is then left out. */
function textOf(bytes: Uint8Array, whole: boolean, encoding: Encoding): string {
  const text = encoding.decode(bytes);
  return whole ? text : text.replace(/\ufffd$/, '');
}

function previewOf(bytes: Uint8Array, ended: boolean, encoding: Encoding): LargeObjectPreview {
  const start = bytes.subarray(0, PREVIEW_BYTES);
  const sent = ended && imageType(bytes) ? bytes : start;
  return {
    content: contentOf(bytes, encoding),
    base64: Buffer.from(sent).toString('base64'),
    text: textOf(start, ended && start.length === bytes.length, encoding),
    whole: ended && sent.length === bytes.length,
  };
}
