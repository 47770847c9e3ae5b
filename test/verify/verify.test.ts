import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { ValueCheck } from '../../src/core/features/verify/value-check.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { cli } from '../support/cli.ts';
import { ARCHIVES, corpusPath, openBytes, OTHER_ARCHIVES } from '../support/corpus.ts';
import { buildArchive } from '../support/synthetic.ts';

const read = (path) => readFileSync(corpusPath(path));
const CASES = JSON.parse(read('damaged/cases.json').toString());
const MAY_PASS = ['flip-none.dump', 'flip-lz4.dump', 'flip-zstd.dump', 'flip-in-toc.dump'];
const ALL = ['customers', 'orders', 'products'];

async function verify(path) {
  const { status, stdout } = await cli('verify', path, '--json');
  return { status, ...JSON.parse(stdout) };
}
const statuses = ({ tables }) => tables.map(({ status, rows }) => `${status} ${rows}`);

test.each(CASES.filter(({ file }) => !MAY_PASS.includes(file)))(
  '$file is noticed, and its intact tables are whole',
  async ({ file, intact }) => {
    const result = await verify(corpusPath('damaged', file));
    expect([result.status, result.verdict]).toEqual(
      result.tables.length > 0 ? [1, 'damaged'] : [2, 'unreadable'],
    );
    expect(result.problems.length).toBeGreaterThan(0);
    // Terminal damage is undone exactly; without toc.dat no table has a name.
    const whole = file.startsWith('terminal') ? ALL : file === 'dir-missing-toc' ? [] : intact;
    expect(result.tables.filter(({ status }) => status === 'whole').map(({ name }) => name)).toEqual(whole);
  },
);

test.each([
  ['damaged/cut-in-data-gzip-piped.dump', ['whole 40', 'partial 148', 'missing 0']],
  ['damaged/cut-in-data-lz4.dump', ['whole 40', 'partial 149', 'missing 0']],
  ['damaged/zero-tail-last-table.dump', ['whole 40', 'whole 300', 'partial 1']],
  ['damaged/flip-gzip.dump', ['whole 40', 'corrupt 300', 'whole 4']],
  ['damaged/dir-empty-file-gzip', ['whole 40', 'missing 0', 'whole 4']],
  ['damaged/cut-in-toc.dump', ['missing 0', 'missing 0', 'missing 0']],
  ['reported/cut-at-line-end.sql', ['whole 40', 'partial 100', 'missing 0']],
  ['reported/restore-script-alone.sql', ['missing 0', 'missing 0', 'missing 0']],
])('%s gives %j', async (path, expected) => {
  expect(statuses(await verify(corpusPath(path)))).toEqual(expected);
});

const filesIn = (folder) =>
  readdirSync(corpusPath(folder)).flatMap((name) =>
    /^(original|outside\.txt)$/.test(name) ? [] : corpusPath(folder, name),
  );
const SOUND = [
  ...ARCHIVES.map((path) => corpusPath(path)),
  ...['plain', 'wrapped', 'wrapped/original', 'damaged/original'].flatMap(filesIn),
  ...OTHER_ARCHIVES,
];

test.each(SOUND)('%s is sound', async (path) => {
  expect(await verify(path)).toMatchObject({
    status: 0,
    verdict: 'sound',
    completeness: 'complete',
    problems: [],
  });
});

describe('the verdict is honest', () => {
  test.each([
    ['damaged/original/gzip.dump', true],
    ['damaged/original/dir-gzip', true],
    ['plain/pg18.sql.gz', true],
    ['damaged/original/zstd.dump', false],
    ['damaged/original/shop.sql', false],
    ['archives/shop-dir-mixed', false],
  ])('about checksums in %s', async (path, checksummed) => {
    const result = await verify(corpusPath(path));
    expect([result.checksummed, /cannot be ruled out/.test(result.summary)]).toEqual([
      checksummed,
      !checksummed,
    ]);
  });

  test('about a file with neither first nor last lines', async () => {
    expect(await verify(corpusPath('reported/edited-latin1.sql'))).toMatchObject({
      verdict: 'sound',
      completeness: 'unknown',
    });
  });

  test('about rows that only a server can work out', async () => {
    const script =
      'CREATE TABLE t (at date);\nINSERT INTO t VALUES (now());\nCREATE TABLE u (a int);\nINSERT INTO u VALUES (1);\n';
    expect(await verifyDump(await openBytes(Buffer.from(script)))).toMatchObject({
      verdict: 'sound',
      notes: [{ code: 'unchecked' }],
      tables: [{ rows: 0, unchecked: expect.any(String) }, { rows: 1 }],
    });
  });

  test("about rows that were added by hand to pg_dump's file", async () => {
    const added = "CREATE TABLE t (at timestamp);\nINSERT INTO t VALUES ('2020-01-01');\n";
    const script = Buffer.concat([read('damaged/original/shop.sql'), Buffer.from(added)]);
    expect((await verifyDump(await openBytes(script))).tables.at(-1)).toMatchObject({
      name: 't',
      status: 'whole',
    });
  });

  test("about a changed value in pg_dump's plain SQL", async () => {
    const script = read('plain/pg18.sql').toString('latin1').replaceAll('2024-02-29', '2024-02-30');
    expect((await verifyDump(await openBytes(Buffer.from(script, 'latin1')))).verdict).toBe('damaged');
  });

  test('about tables without data', async () => {
    expect((await verify(corpusPath('archives/pg18-none-piped.dump'))).notes).toEqual([
      { code: 'no-data-entry', message: expect.stringMatching(/^1 table .*public\.big_cell/) },
    ]);
  });

  test('about every table in a wrapper whose checksum fails', async () => {
    const bytes = gzipSync(read('damaged/original/shop.tar'));
    bytes[bytes.length - 6] ^= 1;
    expect((await verifyDump(await openBytes(bytes))).tables.map(({ status }) => status)).toEqual([
      'corrupt',
      'corrupt',
      'corrupt',
    ]);
  });
});

test.each([
  ['9007199254740993', '90071992547409z3', 'numbers', /"big", which cannot be of type bigint/],
  ['9223372036854775807', '9223372036854775808', 'numbers', /type bigint/],
  ['2024-02-29\t2024', '2024-02-30\t2024', 'moments', /type date/],
  ['23:59:59.999999', '23:69:59.999999', 'moments', /type timestamp/],
  ['4000-8000-000000000001', '4000-8000-00000000000g', 'shapes', /type uuid/],
  ['[1.10, null]', '[1.10, null}', 'shapes', /type jsonb/],
  ['x00015c0a09ff', 'x00015c0a09fg', 'shapes', /type bytea/],
  ['{{1,2},{3,NULL}}', '{{1,2},{3,NULL}|', 'shapes', /type integer\[\]/],
  ['\tso so\t0.00', '\tso sp\t0.00', 'people', /type app\.mood/],
  ['\t99.50\n', '\t9.950\n', 'people', /type app\.percent/],
  ['\tplain words', '\tpl\xe1in words', 'many_rows', /not UTF-8/],
  ['in parent\t', 'in\tparent\t', 'parent', /cells/],
])('changing %j to %j is caught', async (from, to, table, problem) => {
  const text = read('archives/pg18-none-piped.dump').toString('latin1');
  expect(text).toContain(from);
  const { tables } = await verifyDump(await openBytes(Buffer.from(text.replace(from, to), 'latin1')));
  expect(tables.filter(({ status }) => status !== 'whole')).toMatchObject([
    { name: table, status: 'corrupt', error: { message: expect.stringMatching(problem) } },
  ]);
});

test('the built command gives the same verdicts on several cores, and from a pipe', () => {
  const rows = Array(150).fill(Buffer.from('0123456789abcde\n'.repeat(4096)));
  const end = Buffer.from('\\.\n\n\n');
  const blocks = [[...rows, end], [...rows, Buffer.from('cut')], [...rows, end], [end]].map((chunks, at) => ({
    id: at + 1,
    chunks,
  }));
  const folder = mkdtempSync(join(tmpdir(), 'verify-'));
  const path = join(folder, 'large.dump');
  writeFileSync(path, buildArchive(blocks, { codec: 'none' }).bytes);
  const run = (file, input) => {
    try {
      execFileSync(
        process.execPath,
        [join(import.meta.dirname, '../../dist/cli.js'), 'verify', '--json', '--no-cache', file],
        { input },
      );
    } catch (error) {
      return JSON.parse(error.stdout);
    }
  };
  const [fromFile, fromPipe] = [run(path), run('-', readFileSync(path))];
  rmSync(folder, { recursive: true });
  expect(statuses(fromFile)).toEqual(['whole 614400', 'partial 614400', 'whole 614400', 'whole 0']);
  expect(statuses(fromPipe)).toEqual(statuses(fromFile));
  expect([fromFile, fromPipe].map(({ problems }) => problems.map(({ entry }) => entry))).toEqual([[2], [2]]);
});

test.each([0, 4095, 4096, 4097, 19_999])('a wrong value is found in row %i of a long batch', (row) => {
  const lines = Array(20_000).fill('1234567\n').with(row, '123x567\n');
  const check = new ValueCheck([{ name: 'n', type: 'integer' }], [{ name: 'integer' }], true);
  expect(check.wrongRows({ bytes: Buffer.from(lines.join('')) }).next().value).toMatchObject({ row });
});
