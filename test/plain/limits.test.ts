import { expect, test } from 'vitest';
import { EarlyRefusal } from '../../src/core/archive/plain/limits.ts';
import { MeteredSource } from '../../src/core/io/metered-source.ts';
import { memorySource } from '../../src/core/io/source.ts';

const MiB = 2 ** 20;
const sourceOf = (...parts) => new MeteredSource(memorySource(Buffer.from(parts.join(''))));
const HEADED_TABLE = '\n-- Name: t; Type: TABLE\nCREATE TABLE t ();';

test.each(['\ncreate table t ();', '\n-- Name: 16384; Type: BLOB', HEADED_TABLE])(
  'a file with too many of %j is refused before they are read',
  async (entry) => {
    const source = sourceOf(entry.repeat(200_000));
    await expect(new EarlyRefusal(source).check(1_810_000, 0)).rejects.toMatchObject({ code: 'limit' });
    await expect(new EarlyRefusal(source).check(1_790_000, 0)).resolves.toBeUndefined();
  },
);

test('few entries are not counted ahead, and many are not counted on through rows', async () => {
  const source = sourceOf(HEADED_TABLE.repeat(10), '1\n'.repeat(15 * MiB));
  const refusal = new EarlyRefusal(source);
  await refusal.check(1000, 0);
  expect(source.reads).toBe(0);
  for (let offset = 0; offset < source.size; offset += MiB) await refusal.check(300_000, offset);
  expect(source.bytesRead).toBe(8 * MiB);
});

test('a pipe has a lower limit, and the refusal says so', async () => {
  await expect(new EarlyRefusal({ access: 'once' }).check(1_000_001, 0)).rejects.toMatchObject({
    details: { hint: expect.stringContaining('Save the input to a file') },
  });
});
