import { expect, test } from 'vitest';
import { MiB } from '../../src/core/base/bytes.ts';
import { copyAll } from '../../src/node/archive-file.ts';

const SIZE = 200 * MiB + 1;
const source = { size: SIZE, read: async (into, at) => Math.min(into.length, SIZE - at) };

/** A file whose `failing`th flush fails. */
function disk(failing = 0) {
  return {
    written: 0,
    flushes: 0,
    async write(_bytes, _from, length) {
      this.written += length;
      return { bytesWritten: length };
    },
    async datasync() {
      if (++this.flushes === failing) throw new Error('EIO');
    },
  };
}

test('a long copy is flushed as it goes', async () => {
  const file = disk();
  await copyAll(source, file, {});
  expect(file).toMatchObject({ written: SIZE, flushes: 3 });
});

// Linux reports a lost write once, so the flush of the finished file would not.
test.each([1, 3])('a copy fails if flush %i does', async (failing) => {
  await expect(copyAll(source, disk(failing), {})).rejects.toThrow('EIO');
});
