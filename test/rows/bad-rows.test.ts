import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { UTF8 } from '../../src/core/base/encoding.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { RowAssembler } from '../../src/core/rows/assembler.ts';
import { CopyParser } from '../../src/core/rows/copy-parser.ts';
import { RowIndex } from '../../src/core/rows/row-index.ts';
import { salvagedData } from '../../src/core/script/table-data.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain, openBytes } from '../support/corpus.ts';

const folder = mkdtempSync(join(tmpdir(), 'bad-rows-'));
afterAll(() => rmSync(folder, { recursive: true }));
let files = 0;
function saved(text) {
  const path = join(folder, `${++files}.sql`);
  writeFileSync(path, text, 'latin1');
  return path;
}

const copy = readFileSync(corpusPath('reported/other/one-bad-row-extra.sql'), 'latin1');
const withRows = (rows) => copy.replace(/COPY[^]*\\\.\n/, rows);
const tuples = ["(1, 'M1')", "(2, 'M2')", "(3, 'M3', 'extra')", "(4, 'M4')", "(5, 'M5')", "(6, 'M6')"];
const statements = tuples.map((tuple) => `INSERT INTO public.bolts VALUES ${tuple};\n`).join('');
const GOOD = 'id,size\n1,M1\n2,M2\n4,M4\n5,M5\n6,M6\n';

describe.each([
  ['a cell too many', copy],
  ['a cell too few', copy.replace('3\tM3\textra', '3')],
  ['a blank line', copy.replace('3\tM3\textra', '')],
  ['zero bytes', copy.replace('M3\textra', '\0\0\0')],
  ['an INSERT with a value too many', withRows(statements)],
  ['one row of a long INSERT', withRows(`INSERT INTO public.bolts VALUES\n\t${tuples.join(',\n\t')};\n`)],
  ['an INSERT that is not closed', withRows(statements.replace(", 'extra')", ''))],
])('%s costs one row', (_, text) => {
  const path = saved(text);

  test('in export, search and verify', async () => {
    const named = expect.stringContaining('Row 3 of public.bolts');
    expect(await cli('export', path, '-t', 'bolts', '--salvage')).toMatchObject({
      status: 1,
      stdout: GOOD,
      stderr: named,
    });
    expect(await cli('export', path, '-t', 'bolts', '--salvage', '--limit', '3')).toMatchObject({
      status: 1,
      stderr: named,
    });
    expect(await cli('export', path, '-t', 'bolts')).toMatchObject({ status: 1, stderr: named });
    expect(await cli('search', path, 'M6')).toMatchObject({
      stdout: expect.stringContaining('M6'),
      stderr: named,
    });
    expect(JSON.parse((await cli('verify', path, '--json')).stdout).tables).toMatchObject([
      { status: 'corrupt', rows: 5 },
    ]);
  });

  test('in sql and repair', async () => {
    const [script, repaired] = [
      await cli('sql', path, '--salvage'),
      await cli('repair', path, '-f', `${path}.new`, '--salvage'),
    ];
    expect(script.stderr + repaired.stdout + repaired.stderr).toMatch(/Row 3 [^]*Row 3 /);
    for (const output of [saved(script.stdout), `${path}.new`])
      expect(await cli('export', output, '-t', 'bolts')).toMatchObject({ status: 0, stdout: GOOD });
  });

  test('in the grid', async () => {
    const { archive } = await openBytes(Buffer.from(text, 'latin1'));
    await archive.load();
    const index = await RowIndex.open(archive, catalogOf(archive).tables[0]);
    expect((await index.page(0, 4)).rows.map(([id]) => id)).toEqual(['1', '2', '4', '5']);
    expect(index.error.message).toContain('Row 3');
    await index.build();
    expect([index.rows, index.error.details.badRows]).toEqual([5, 1]);
  });
});

test('repair leaves out a row whose value its column cannot hold', async () => {
  const path = saved(`-- Dumped by pg_dump version 18.0\n${copy.replace('3\tM3\textra', 'x\tM3')}`);
  await cli('repair', path, '-f', `${path}.new`, '--salvage');
  expect(await cli('export', `${path}.new`, '-t', 'bolts')).toMatchObject({ status: 0, stdout: GOOD });
});

test('a bad row in a compressed file of a directory is passed if the checksum holds', async () => {
  const path = join(folder, 'directory');
  cpSync(corpusPath('wrapped/original/shop-dir'), path, { recursive: true });
  const count = async () =>
    (await cli('export', path, '-t', 'orders', '--salvage')).stdout.split('\n').length;
  const whole = await count();
  for (const name of readdirSync(path).filter((file) => file.endsWith('.dat.gz'))) {
    const rows = gunzipSync(readFileSync(join(path, name))).toString();
    writeFileSync(join(path, name), gzipSync(rows.replace('\n', '\textra\n')));
  }
  expect(await count()).toBe(whole - 1);
});

test('salvage reads strings as everything else does', async () => {
  const { status, stdout } = await cli(
    'sql',
    corpusPath('reported/other/e-string.sql'),
    '--salvage',
    '-t',
    't',
    '-a',
  );
  expect([status, stdout.match(/INSERT/g).length]).toEqual([0, 4]);
});

test('salvage keeps the bytes of good rows, wherever pieces end', async () => {
  const entry = { raw: () => null, encoding: UTF8, standardStrings: true };
  const row = fc.constantFrom("(1, E'a\\';')", '(2, $$é\n)$$)', '(3, now())', '(bad)');
  const sqlOf = (groups) => groups.map((rows) => `INSERT INTO t (a, b) VALUES ${rows.join(',')};`).join('');
  const property = fc.asyncProperty(
    fc.array(fc.array(row, { minLength: 1 })),
    fc.integer({ min: 1, max: 30 }),
    async (groups, size) => {
      const bytes = Buffer.from(`${sqlOf(groups)}\n`);
      async function* pieces() {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      }
      const kept = await drain(salvagedData(entry, pieces(), () => undefined, { maySkip: async () => true }));
      const good = groups
        .map((rows) => rows.filter((it) => it !== '(bad)'))
        .filter((rows) => rows.length > 0);
      expect(kept.toString().trimEnd()).toBe(sqlOf(good));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

describe('a row over the limit', () => {
  const entry = { raw: () => 'COPY', qualifiedName: 't' };
  async function read(options) {
    const filler = Buffer.alloc(1 << 20, 'x');
    async function* pieces() {
      yield Buffer.from('1\ta\tb\n2\t');
      for (let count = 0; count < 501; count++) yield filler;
      yield Buffer.from('\tc\n3\td\te\n\\.\n');
    }
    const parser = new CopyParser(UTF8, true, { names: ['id', 'body', 'tag'] });
    let text = '';
    try {
      for await (const { bytes } of new RowAssembler(entry, parser, options).assemble(pieces()))
        text += Buffer.from(bytes);
    } catch (error) {
      text += error.message;
    }
    return text;
  }

  test('gives its other columns', async () => {
    expect(await read({ isUsed: (name) => name !== 'body' })).toBe('1\ta\tb\n2\t\\N\tc\n3\td\te\n');
  });

  test('hides no rows after it', async () => {
    expect(await read({ maySkip: async () => true })).toBe(
      '1\ta\tb\n3\td\te\nRow 2 of t is larger than 500 MiB.',
    );
  });
});
