import { expect, test } from 'vitest';
import { readToc } from '../../src/core/archive/toc.ts';
import { intBytes } from '../../src/core/archive/values.ts';
import { entryBytes, headerBytes } from '../support/synthetic.ts';

const MiB = 2 ** 20;

/** A TOC that is `unit` so many times over, without holding it. */
function repeated(front, unit, times, access = 'random') {
  const size = front.length + unit.length * times;
  function read(into, offset) {
    const count = Math.max(0, Math.min(into.length, size - offset));
    for (let done = 0; done < count;) {
      const at = offset + done - front.length;
      const from = at < 0 ? front.subarray(offset + done) : unit.subarray(at % unit.length);
      done += from.copy(into, done, 0, Math.min(from.length, count - done));
    }
    return Promise.resolve(count);
  }
  return { size, access, read };
}

const front = (count) => Buffer.concat([headerBytes(), intBytes(count)]);
const longEntry = entryBytes({ id: 1, sql: 'x'.repeat(MiB / 4) });

function read(source) {
  const held = { entries: 0 };
  const toc = readToc(source, 'custom', undefined, { onProgress: ({ done }) => (held.entries = done) });
  return { toc, held };
}

test('a TOC over the limit is refused before most of it is held', async () => {
  const { toc, held } = read(repeated(front(8300), longEntry, 8300));
  await expect(toc).rejects.toMatchObject({
    code: 'limit',
    message: expect.stringContaining('larger than 2'),
  });
  expect(held.entries).toBeLessThan(600);
});

test('a long TOC within the limit is read whole', async () => {
  expect((await read(repeated(front(600), longEntry, 600)).toc).entries).toHaveLength(600);
});

test('a pipe has a lower limit, and the refusal says so', async () => {
  await expect(read(repeated(front(2100), longEntry, 2100, 'once')).toc).rejects.toMatchObject({
    code: 'limit',
    details: { hint: expect.stringContaining('Save the input to a file') },
  });
});

test('an entry over the limit is not called damaged, and a damaged length is not called too large', async () => {
  const entry = entryBytes({ id: 2, sql: 'text' });
  const claim = Buffer.concat([entry.subarray(0, entry.indexOf('text') - 5), intBytes(300 * MiB)]);
  const start = Buffer.concat([front(2), entryBytes({ id: 1 }), claim]);
  await expect(read(repeated(start, Buffer.alloc(MiB, 'x'), 300)).toc).rejects.toMatchObject({
    code: 'limit',
  });
  const { problems } = await read(repeated(start, Buffer.alloc(MiB, 'data\0'), 300)).toc;
  expect(problems).toMatchObject([{ code: 'corrupt' }]);
});
