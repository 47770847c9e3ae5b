import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/commands.ts';
import { cli } from '../support/cli.ts';
import { ARCHIVES, corpusPath } from '../support/corpus.ts';

const CLI = join(import.meta.dirname, '../../dist/cli.js');
const shop = corpusPath('damaged/original/gzip-piped.dump');
const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);

test.each([...COMMANDS.keys()])('%s has help', async (name) => {
  const { status, stdout } = await cli('--cache', name, '--help');
  expect([status, stdout.split(' ', 3)]).toEqual([0, ['Usage:', 'dumpscope', name]]);
  expect((await cli('--cache', '--help')).stdout).toContain(`  ${name} `);
});

test('the built command is ASCII, as one other character doubles the memory that its text takes', () => {
  expect(readFileSync(CLI, 'utf8').match(/.{0,20}\P{ASCII}/u)?.[0]).toBeUndefined();
});

test.each([
  [['nonsense'], /no command "nonsense"/],
  [['info'], /FILE is missing/],
  [['info', shop, 'more'], /Unexpected argument "more"/],
  [['info', shop, '--nonsense'], /Unknown option '--nonsense'/],
  [['info', 'no\x1b[2Jfile'], /no\\x1b\[2Jfile: there is no such file/],
  [['info', shop, '-f', shop], /is the dump that is being read/],
  [['info', corpusPath('damaged/cut-in-header.dump')], /ends inside its header\. \(byte 30\) \[truncated\]/],
])('%j exits with 2 and names the cause', async (args, cause) => {
  expect(await cli(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(cause) });
});

describe('info', () => {
  test('says what the file is', async () => {
    expect(await json('info', corpusPath('wrapped/custom-named.sql.gz'))).toMatchObject({
      summary: 'custom archive, gzip, inside a gzip file',
      archiveVersion: '1.16',
      database: 'shop',
      encoding: 'UTF8',
      hasOffsets: false,
      oldestPgRestore: '17',
      problems: [],
    });
  });

  test.each(ARCHIVES)('raises no alarm on %s', async (path) => {
    expect(await cli('info', corpusPath(path))).toMatchObject({ status: 0, stderr: '' });
  });

  test('exits with 1 on a file that is cut short', async () => {
    expect(await cli('info', corpusPath('damaged/cut-in-data-zstd.dump'))).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/Damage: .*cut short/),
    });
  });
});

describe('stats', () => {
  test.each(['none-piped', 'gzip-piped', 'lz4', 'zstd'])(
    'accounts for every byte of a %s archive',
    async (name) => {
      const path = corpusPath(`damaged/original/${name}.dump`);
      const stats = await json('stats', path);
      expect(stats.tocBytes + stats.storedBytes).toBe(readFileSync(path).length);
      const files = ['3496', '3498', '3499'].map(
        (id) => readFileSync(corpusPath(`damaged/original/dir-none/${id}.dat`)).length,
      );
      expect(stats.blocks.map((block) => block.rawBytes)).toEqual(files);
      for (const block of stats.blocks) expect(block.framingBytes).toBe(6 + 5 * block.chunks + 5);
      expect(stats.histogram.reduce((sum, count) => sum + count)).toBe(stats.chunks);
      expect((await json('stats', path, '--no-decode')).histogram).toEqual(stats.histogram);
    },
  );

  test.each([
    ['cut-in-data-none-piped', 0],
    ['flip-gzip', 5],
  ])('counts the framing of the damaged block of %s', async (name, closingZero) => {
    const { blocks, framingBytes } = await json('stats', corpusPath(`damaged/${name}.dump`));
    const damaged = blocks.find(({ error }) => error);
    expect(damaged.chunks).toBeGreaterThan(0);
    expect(damaged.framingBytes).toBe(6 + 5 * damaged.chunks + closingZero);
    expect(framingBytes).toBe(blocks.reduce((sum, block) => sum + (block.framingBytes ?? 0), 0));
  });

  test('says how many chunks pg_restore has to hop over', async () => {
    // A chunk for each row of customers and orders, and one for each end marker.
    const { findings } = await json('stats', corpusPath('damaged/original/none-piped.dump'));
    expect(findings[0].message).toMatch(/hop over 342 chunks .* public\.products/);
  });

  test('measures a directory, and names damage', async () => {
    const result = await cli('stats', corpusPath('damaged/dir-cut-gzip'), '--json');
    expect(result.status).toBe(1);
    expect(JSON.parse(result.stdout).blocks.map((block) => block.error?.code)).toEqual([
      undefined,
      'truncated',
      undefined,
    ]);
  });
});

describe('the built command', () => {
  test('reads standard input', () => {
    const { status, stdout } = spawnSync(process.execPath, [CLI, 'stats', '-', '--json'], {
      input: readFileSync(shop),
      encoding: 'utf8',
    });
    expect([status, JSON.parse(stdout).blockCount]).toEqual([0, 3]);
  });

  test.runIf(process.platform !== 'win32')('ends quietly on a closed pipe', () => {
    const script = '{ "$0" "$1" sql --no-cache "$2"; echo "status $?" >&2; } | head -c 1';
    const { stderr } = spawnSync(
      'sh',
      ['-c', script, process.execPath, CLI, corpusPath('archives/pg18-none.dump')],
      { encoding: 'utf8' },
    );
    expect(stderr).toBe('status 0\n');
  });

  const cut = corpusPath('damaged/cut-in-data-gzip.dump');
  test.runIf(process.platform !== 'win32').each([
    [1, 'verify', corpusPath('damaged/plain-cut.sql')],
    [1, 'verify', cut, '--json'],
    [2, 'verify', corpusPath('damaged/cut-in-header.dump'), '--json'],
    [1, 'diff', shop, corpusPath('archives/pg18-none.dump'), '--schema-only'],
    [1, 'sql', cut],
    [1, 'sql', cut, '--salvage'],
    [1, 'export', cut, '-t', 'orders'],
    [1, 'list', corpusPath('damaged/plain-cut.sql')],
    [1, 'tables', cut],
    [0, 'search', shop, 'a'],
    [0, 'sql', shop, '-t', 'nothing'],
  ])('keeps the verdict %i of %s when both outputs are closed', async (verdict, ...args) => {
    const child = spawn(process.execPath, [CLI, ...args, '--no-cache']);
    child.stdout.destroy();
    child.stderr.destroy();
    expect((await once(child, 'exit'))[0]).toBe(verdict);
    expect((await cli(...args)).status).toBe(verdict);
  });
});
