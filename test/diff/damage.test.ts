import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compareDumps, isEqual } from '../../src/core/features/diff/compare.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, openBytes } from '../support/corpus.ts';
import { testHost } from './host.ts';

const compare = async (before, after, job = {}) =>
  compareDumps(
    { old: (await openBytes(before)).archive, new: (await openBytes(after)).archive },
    {},
    testHost(),
    job,
  );

test.each([
  'archives/pg18-gzip.dump',
  'archives/pg18-none-piped.dump',
  'archives/pg18.tar',
  'plain/pg18.sql',
  'plain/pg18-inserts.sql',
])('a cut copy of %s is not equal, and has lost no rows or objects', async (path) => {
  const whole = readFileSync(corpusPath(path));
  for (const share of [0.6, 0.7, 0.8, 0.88]) {
    const cut = whole.subarray(0, Math.floor(whole.length * share));
    const result = await compare(whole, cut);
    expect(isEqual(result)).toBe(false);
    expect(result.schema.filter(({ change }) => change !== 'changed')).toEqual([]);
    expect(
      result.data.filter(
        ({ status, side }) => status !== 'absent' && (status !== 'damaged' || side !== 'new'),
      ),
    ).toEqual([]);
  }
});

test('stops when it is told to', async () => {
  const bytes = readFileSync(corpusPath('archives/pg18-gzip.dump'));
  const stop = new AbortController();
  await expect(
    compare(bytes, bytes, { signal: stop.signal, onProgress: () => stop.abort() }),
  ).rejects.toMatchObject({ code: 'cancelled' });
});

const CASES = JSON.parse(readFileSync(corpusPath('damaged/cases.json'), 'utf8'));
/** These formats have no checksum, so a changed byte is a changed value. */
const UNDETECTABLE = ['flip-none.dump', 'flip-lz4.dump', 'flip-zstd.dump', 'flip-in-toc.dump'];

test.each(CASES.filter(({ file }) => !UNDETECTABLE.includes(file)))(
  '$file has no changed rows, and only whole tables are equal',
  async ({ file, intact }) => {
    const { status, stdout, stderr } = await cli(
      'diff',
      '--json',
      corpusPath('wrapped/original/shop.dump'),
      corpusPath('damaged', file),
    );
    if (status === 2) return expect(stderr).toMatch(/error: .*\[[\w-]+\]/);
    const { schema, tables, equalTables } = JSON.parse(stdout);
    expect([schema, tables.filter(({ status }) => status !== 'damaged')]).toEqual([[], []]);
    expect(equalTables + tables.length).toBe(3);
    if (!file.startsWith('terminal-crlf')) expect(equalTables).toBeLessThanOrEqual(intact.length);
  },
);
