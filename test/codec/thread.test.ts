import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { deflateSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { DataStream, rangeReader } from '../../src/core/archive/data-stream.ts';
import { recycle } from '../../src/core/base/spare-memory.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { createDecoder, MovingDecoder } from '../../src/node/decoders.ts';
import { moveToWorker } from '../../src/node/remote-decoder.ts';
import { WorkerPool } from '../../src/node/worker-pool.ts';
import { run, split, stream } from './harness.ts';
import { MIXED, noise } from './samples.ts';

const PLAIN = Buffer.concat([noise(7 << 20), Buffer.alloc(20 << 20, 'long run '), noise(2 << 20, 2)]);
const STORED = deflateSync(PLAIN, { level: 1 });

const poolOfOne = (program) => new WorkerPool(pathToFileURL(join(DIST, program)), 1);
const untilReady = (pool) =>
  vi.waitFor(() => pool.release(pool.leaseIfReady() ?? expect.unreachable()), { timeout: 60_000 });

async function readyThread() {
  const pool = poolOfOne('worker.js');
  await untilReady(pool);
  return pool;
}

/** All that a reader sees. It recycles each piece, so memory that was still in use would show. */
async function read(stored, thread?, mostPieces = Infinity) {
  const seen = { moved: false, parts: [] as Buffer[], ends: new Set(), error: undefined };
  const takeOver = (decoder) => {
    const remote = thread && moveToWorker(decoder, 'zlib', false, thread);
    seen.moved ||= !!remote;
    return remote;
  };
  const create = async () => new MovingDecoder(await createDecoder('zlib'), takeOver);
  try {
    for await (const piece of new DataStream('zlib', rangeReader(memorySource(stored)), create, {}).read()) {
      seen.parts.push(Buffer.from(piece.bytes));
      seen.ends.add(piece.end.offset);
      recycle(piece.bytes);
      if (seen.parts.length === mostPieces) break;
    }
  } catch ({ code, message, details }) {
    seen.error = { code, message, details };
  }
  return { ...seen, bytes: Buffer.concat(seen.parts) };
}

function changed(at) {
  const bytes = Buffer.from(STORED);
  bytes[at] ^= 1;
  return bytes;
}

describe.skipIf(availableParallelism() < 2)(
  'a stream that moves to another thread',
  { timeout: 120_000 },
  () => {
    it.each([
      ['sound', STORED, undefined],
      ['cut short', STORED.subarray(0, -1_000_000), 'truncated'],
      ['changed', changed(STORED.length - 1_000_000), 'checksum'],
      ['followed by other bytes', Buffer.concat([STORED, noise(3 << 20)]), 'corrupt'],
    ])('reads as it would in place when it is %s', async (_, stored, code) => {
      const [here, there] = [await read(stored), await read(stored, await readyThread())];
      expect([here.moved, there.moved, there.error?.code]).toEqual([false, true, code]);
      expect([there.error, there.ends]).toEqual([here.error, here.ends]);
      expect(there.bytes.equals(here.bytes)).toBe(true);
      expect(there.bytes.subarray(0, 27 << 20).equals(PLAIN.subarray(0, 27 << 20))).toBe(true);
    });

    it('shares the work on zstd with its reader', async () => {
      const thread = await readyThread();
      let wasSplit = false;
      const takeOver = (decoder) => decoder.inner && moveToWorker(decoder, 'zstd', true, thread);
      const local = await createDecoder('zstd');
      const inputs = split(stream('small-window.zst'), 1, 3000);
      const { output, error } = await run(new MovingDecoder(local, takeOver, 0), inputs, () => {
        if (local.inner?.isSplit) wasSplit = true;
      });
      expect([wasSplit, error, output.equals(MIXED)]).toEqual([true, undefined, true]);
    });

    it('frees the thread for the next stream when its reader leaves', async () => {
      const thread = await readyThread();
      expect((await read(STORED, thread, 20)).moved).toBe(true);
      await untilReady(thread);
      const next = await read(STORED, thread);
      expect([next.moved, next.bytes.equals(PLAIN)]).toEqual([true, true]);
    });

    it('stays in place if the thread cannot start', async () => {
      const seen = await read(STORED, poolOfOne('absent.js'));
      expect([seen.moved, seen.bytes.equals(PLAIN)]).toEqual([false, true]);
    });
  },
);
