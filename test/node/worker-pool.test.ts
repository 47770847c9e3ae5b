import { expect, it } from 'vitest';
import { poolSize, workerPool } from '../../src/node/worker-pool.ts';

const GiB = 2 ** 30;

it.each([
  [1, 64 * GiB, 0],
  [2, GiB / 2, 1],
  [8, 16 * GiB, 7],
  [64, 256 * GiB, 63],
  [64, 4 * GiB, 4],
])('gives %i cores and %i bytes a pool of %i', (cores, memory, size) => {
  expect(poolSize(cores, memory)).toBe(size);
});

it('lends a released worker again, and replaces one that had to be ended', async () => {
  const first = workerPool.lease();
  await first.call('ready', null);
  workerPool.release(first);
  expect(workerPool.lease()).toBe(first);

  const endless = first.call('search.match', { expression: /^(a+)+$/, values: [`${'a'.repeat(99)}b`] });
  await Promise.all([expect(endless).rejects.toMatchObject({ code: 'cancelled' }), first.terminate()]);
  workerPool.release(first);

  const second = workerPool.lease();
  const matches = await second.call('search.match', { expression: /b/, values: ['a', 'ab'] });
  workerPool.release(second);
  expect(matches).toEqual([{ index: 1, start: 1, end: 2 }]);
});
