import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';

const KITCHEN = 'archives/pg18-gzip.dump';
const SAMPLES = ['bookshop.dump', 'bookshop-next-day.dump'].map((name) =>
  corpusPath('../../media/sample', name),
);

async function diff(before, after, ...args) {
  const paths = [before, after].map((path) => corpusPath(path));
  const { status, stdout, stderr } = await cli('diff', '--json', ...args, ...paths);
  if (status === 2) throw new Error(stderr);
  return { status, stderr, ...JSON.parse(stdout) };
}
const brief = (tables) => tables.map(({ name, status, side }) => [name, status, side].join(' ').trim());

describe('one database in two forms', () => {
  test.each([
    ...[
      'pg18-zstd-piped.dump',
      'pg18-dir-lz4',
      'pg18-inserts.dump',
      'pg18-column-inserts.dump',
      'pg18-rows-per-insert.dump',
      'pg18-via-root.dump',
      'pg18-statistics.dump',
    ].map((name) => [`archives/${name}`, []]),
    ['plain/pg18.sql.gz', []],
    ['archives/pg18.tar', ['big_cell absent new']],
    ['plain/pg18.sql', ['big_cell absent new']],
    ['plain/pg18-inserts.sql', ['big_cell absent new', 'many_rows absent new']],
  ])('%s', async (path, absent) => {
    const result = await diff(KITCHEN, path);
    expect(result.schema).toEqual([]);
    expect(brief(result.tables).sort()).toEqual(absent);
    expect(result).toMatchObject({
      sequences: [],
      largeObjects: [],
      gaps: [],
      status: absent.length ? 1 : 0,
    });
    expect(result.equalTables + absent.length).toBe(34);
  });

  test.each(['9.5', '10', '11', '12', '14', '16', '17'])('version %s has the rows of 18', async (version) => {
    const result = await diff(`archives/pg${version}-gzip.dump`, KITCHEN);
    expect(result.tables.filter(({ status }) => status !== 'added' && status !== 'removed')).toEqual([]);
    expect(result).toMatchObject({ sequences: [], largeObjects: [] });
    const stable = /^(LARGE OBJECT|TRIGGER|DEFAULT|FK CONSTRAINT|CONSTRAINT)$/;
    expect(
      result.schema.filter(
        ({ type, name }) => stable.test(type) || (/LARGE OBJECT \d+$/.test(name) && version !== '9.5'),
      ),
    ).toEqual([]);
  });

  test('an old script equals the archive of its version', async () => {
    expect(await diff('archives/pg9.5-gzip.dump', 'plain/pg9.5.sql.gz')).toMatchObject({
      schema: [],
      tables: [],
      status: 0,
    });
  });

  test.each(['shop.tar.gz', 'shop-crlf.sql', 'shop-utf16le-bom.sql', 'shop-dir.zip'])('%s', async (name) => {
    expect(await diff('wrapped/original/shop.dump', `wrapped/${name}`)).toMatchObject({
      schema: [],
      tables: [],
      status: 0,
    });
  });

  test('encodings do not count', async () => {
    for (const other of ['archives/enc-sjis-inserts.dump', 'plain/enc-sjis.sql'])
      expect(await diff('archives/enc-sjis.dump', other)).toMatchObject({
        schema: [],
        tables: [],
        status: 0,
      });
  });

  test('a cluster stands for the database of the same name', async () => {
    expect(await diff('plain/pg18-dumpall.sql', 'wrapped/original/shop.dump')).toMatchObject({
      schema: [],
      tables: [],
    });
    expect((await diff('plain/pg18-dumpall.sql', 'plain/pg18-dumpall.sql')).status).toBe(0);
    await expect(diff('plain/pg18-dumpall.sql', KITCHEN)).rejects.toThrow('--old-database');
    expect((await diff('plain/pg18-dumpall.sql', KITCHEN, '--old-database', 'shop')).status).toBe(1);
  });
});

describe('what a dump does not hold', () => {
  test('a schema-only dump has lost no rows', async () => {
    const result = await diff(KITCHEN, 'archives/pg18-schema-only.dump');
    expect(result.schema).toEqual([]);
    expect(
      new Set(
        [...result.tables, ...result.sequences, ...result.largeObjects].map(
          (rows) => `${rows.status} ${rows.removed}`,
        ),
      ),
    ).toEqual(new Set(['absent null']));
    expect((await diff(KITCHEN, 'archives/pg18-schema-only.dump', '-s')).status).toBe(0);
  });

  test('a data-only dump has lost no objects', async () => {
    const result = await diff(KITCHEN, 'archives/pg18-data-only.dump');
    expect(result).toMatchObject({
      status: 1,
      schema: [],
      tables: [],
      gaps: [expect.stringContaining('only data')],
    });
    expect((await diff('archives/pg18-data-only.dump', KITCHEN, '-a')).status).toBe(0);
  });
});

describe('the command', () => {
  test('lists what changed in the sample', async () => {
    const { status, stdout } = await cli('diff', ...SAMPLES);
    expect(status).toBe(1);
    expect(stdout).toMatch(/removed +VIEW +warehouse\.low_stock/);
    expect(stdout).toMatch(/changed +FUNCTION +sales\.lifetime_value\(integer\)/);
    expect(stdout).toMatch(/0 +0 +4 +catalog\.books +id/);
    expect(stdout).toContain('sales.wishlists: Only in the new dump, with 3 rows.');
  });

  test('narrows to a table, which one dump may lack', async () => {
    const run = async (...args) => JSON.parse((await cli('diff', '--json', ...args, ...SAMPLES)).stdout);
    const reviews = await run('-t', 'reviews');
    expect(reviews.schema).toMatchObject([{ change: 'added', type: 'INDEX', name: 'reviews_book_idx' }]);
    expect(brief(reviews.tables)).toEqual(['reviews compared']);
    expect(brief((await run('-a', '-t', 'sales.wishlists')).tables)).toEqual(['wishlists added new']);
    expect(brief((await run('-n', 'warehouse')).tables)).toEqual(['stock compared']);
  });

  test.each([
    [['-t', 'nowhere'], 'not-found'],
    [['-t', 'people'], 'ambiguous'],
    [['-s', '--sql'], 'usage'],
  ])('refuses %j', async (args, code) => {
    const { status, stderr } = await cli('diff', ...args, corpusPath(KITCHEN), corpusPath(KITCHEN));
    expect([status, stderr.includes(`[${code}]`)]).toEqual([2, true]);
  });
});

test('the script between the samples touches only the rows that differ', async () => {
  const { stdout } = await cli('diff', '--sql', '-t', 'catalog.books', ...SAMPLES);
  expect(stdout.match(/(?<=VALUES \(|WHERE )[^,;]+/g)!.sort()).toEqual([
    'id = 19',
    'id = 2',
    'id = 44',
    'id = 7',
  ]);
});

test('either dump can come through a pipe', () => {
  const run = (input: string, ...paths: string[]) =>
    spawnSync(process.execPath, ['dist/cli.js', 'diff', '--no-cache', '--rows', ...paths], {
      input: readFileSync(input),
      encoding: 'utf8',
    }).stdout;
  const [before, after] = SAMPLES as [string, string];
  const expected = run(before, before, after);
  expect(expected).toContain('catalog.books');
  expect(run(before, '-', after)).toBe(expected);
  expect(run(after, before, '-')).toBe(expected);
});
