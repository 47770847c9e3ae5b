import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCli } from '../../src/cli/run.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain } from '../support/corpus.ts';

const DUMP = corpusPath('reported/other/control-characters.dump');
const TABLE = 'e\x1b]0;TITLE\x07\x1b[31m\nline';
const folder = mkdtempSync(join(tmpdir(), 'dumpscope-terminal-'));
const edited = join(folder, 'edited.sql');

beforeAll(async () => writeFileSync(edited, (await cli('sql', DUMP)).stdout.replace('\nv\x1b', '\nw\x1b')));
afterAll(() => rmSync(folder, { recursive: true }));

async function onTerminal(args) {
  let shown = '';
  await runCli([...args, '--no-cache'], {
    job: {},
    isTerminal: true,
    writeOutput: async (pieces) => void (shown += await drain(pieces)),
    writeError: () => undefined,
  });
  return shown;
}

test.each([
  ['subset', DUMP, '-t', TABLE],
  ['subset', DUMP, '-t', TABLE, '-a'],
  ['diff', '--sql', DUMP, edited],
  ['search', '--json', DUMP, '[2J'],
  ['export', DUMP, '-t', TABLE],
  ['sql', DUMP],
])('%s shows control characters as escapes on a terminal (%#)', async (...args) => {
  const shown = await onTerminal(args);
  expect(shown).toContain('\\u202e');
  expect(shown.replace(/[\t\n]/g, '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
});

test('JSON on a terminal still has its values, and a pipe gets the characters themselves', async () => {
  const [line] = (await onTerminal(['search', '--json', DUMP, '[2J'])).split('\n');
  expect(JSON.parse(line).value).toBe('v\x1b[2J\x9b31m\u202e');
  expect((await cli('subset', DUMP, '-t', TABLE, '-a')).stdout).toContain('v\x1b[2J\x9b31m\u202e');
});
