import { expect, test } from 'vitest';
import { searchDump } from '../../src/core/features/search/search-dump.ts';
import { openBytes } from '../support/corpus.ts';

test('rows that a script adds to a table later are searched too', async () => {
  const run = (table, value) => `COPY ${table} (v) FROM stdin;\n${value}\n\\.\n`;
  const filler = `${'-'.repeat(1023)}\n`.repeat(6000).trimEnd();
  const script = `CREATE TABLE t (v text);\nCREATE TABLE u (v text);\n${run('t', 'needle 1')}${run('u', filler)}${run('t', 'needle 2')}`;
  const { archive } = await openBytes(Buffer.from(script));
  const hits = [];
  for await (const finding of searchDump(archive, { text: 'needle' }, { tables: () => true }))
    hits.push(...finding.hits.map(({ row, value }) => [row, value]));
  expect(hits).toEqual([
    [0, 'needle 1'],
    [1, 'needle 2'],
  ]);
});
