import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { cli } from '../support/cli.ts';
import { ARCHIVES, corpusPath, expectedOutput, OTHER_ARCHIVES } from '../support/corpus.ts';
import { pgRestore } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const KEY = '--restrict-key=dumpscope';
const RUNS = JSON.parse(readFileSync(corpusPath('expected/options.json'), 'utf8'));

beforeAll(() => void vi.stubEnv('TZ', 'UTC'));
afterAll(() => void vi.unstubAllEnvs());

describe.each(ARCHIVES)('%s', (path) => {
  test.each(['list', 'sql'])('%s equals pg_restore', async (command) => {
    const { status, bytes } = await cli(command, KEY, corpusPath(path));
    expect(bytes.toString('latin1')).toBe(expectedOutput(path, command).toString('latin1'));
    expect(status).toBe(0);
  });
});

test.each(RUNS)('$archive with $args', async (run) => {
  const args = run.args.map((arg) => (arg.startsWith('expected/') ? corpusPath(arg) : arg));
  const { status, bytes } = await cli('sql', KEY, '-f', '-', ...args, corpusPath(run.archive));
  expect(status === 0).toBe(run.exit === 0);
  expect(createHash('sha256').update(bytes).digest('hex')).toBe(run.sha256);
});

describeWithPostgres('beside pg_restore', () => {
  const own = ['pg18-statistics.dump', 'pg10-gzip.dump', 'pg18.tar', 'shop-dir-mixed', 'pg18-data-only.dump'];
  const paths = [...own.map((name) => corpusPath('archives', name)), ...OTHER_ARCHIVES];
  const optionSets = [
    '-j2',
    '-l',
    '-lv',
    '-vsC',
    '-cCO --if-exists -s',
    '-1csx --use-set-session-authorization',
    '-c --transaction-size=3 --no-data',
    '-av --disable-triggers -Sboss --use-set-session-authorization -tpeople -tactor -tregion',
    '-Ipeople_lower -Iidx_title -tscores -tlanguage -napp -npublic',
    '--section=post-data -Npublic --no-policies --no-publications',
  ];
  const text = (bytes) => bytes.toString('latin1').replace(/^-- Completed on .*/m, '');

  test.each(paths)('%s', async (path) => {
    for (const args of optionSets.map((set) => [KEY, '-f', '-', ...set.split(' '), path])) {
      expect(text((await cli('sql', ...args)).bytes), args.join(' ')).toBe(text(pgRestore(...args)));
    }
  });
});
