import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { loadPlain } from '../support/plain.ts';

const tidied = corpusPath('reported/other/tidied-no-closing-line.sql');

test.each([
  ['verify', tidied],
  ['sql', tidied],
  ['list', tidied],
  ['tables', tidied],
  ['search', tidied, 'M6'],
  ['subset', tidied, '-t', 'bolts', '--where', 'id = 1'],
  ['diff', tidied, tidied],
])('%s goes on without the closing line only if told to', async (...argv) => {
  expect((await cli(...argv)).status).not.toBe(0);
  expect(await cli(...argv, '--assume-complete')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('assumed to be complete'),
  });
});

test('a file that ends inside its rows is cut all the same', async () => {
  const text = readFileSync(tidied, 'utf8');
  const plain = await loadPlain(text.slice(0, text.indexOf('M4')), { assumeComplete: true });
  expect(plain.completeness).toBe('cut-short');
});
