import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { searchInterruptibly } from '../../src/node/interruptible-search.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, expectedRows, openBytes, openCorpus, SAMPLE } from '../support/corpus.ts';
import { withPassword } from '../views/dumps.ts';

const SHOP = corpusPath('wrapped/original/shop.dump');
const KITCHEN = corpusPath('archives/pg18-gzip.dump');

const parsed = (stdout) =>
  stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const search = async (...args) => parsed((await cli('search', '--json', ...args)).stdout);
const sorted = (hits) => hits.map((hit) => JSON.stringify(hit)).sort();

/** The cells that hold a text, according to the server. */
function serverHits(database, text) {
  return Object.entries(expectedRows(database).schemas).flatMap(([schema, tables]) =>
    Object.entries(tables).flatMap(([table, { columns, rows }]) =>
      rows.flatMap((cells, at) =>
        columns.flatMap(({ name, generated }, column) =>
          !generated && cells[column]?.includes(text)
            ? { schema, table, column: name, row: at + 1, value: cells[column] }
            : [],
        ),
      ),
    ),
  );
}

test.each([
  ['archives/pg18-gzip-piped.dump', 'kitchen', '\\'],
  ['archives/pg18-dir-lz4', 'kitchen', '\n'],
  ['archives/pg18-zstd.dump', 'kitchen', 'abc'],
  ['archives/pg18-inserts.dump', 'kitchen', "'"],
  ['archives/enc-sjis.dump', 'sjis', '表'],
  ['archives/enc-latin1.dump', 'latin1', 'é'],
  ['wrapped/original/shop.sql', 'shop', '東京'],
])('finds in %s the cells that the server has', async (path, database, text) => {
  const expected = serverHits(database, text);
  expect(expected.length).toBeGreaterThan(0);
  expect(sorted(await search(corpusPath(path), text))).toEqual(sorted(expected));
});

test('names the table, column and row on one line', async () => {
  expect(await cli('search', SHOP, 'lines')).toMatchObject({
    status: 0,
    stdout: 'public.products.note, row 1: two\\nlines\n',
  });
});

test('exits with 1 when nothing matches, and with 2 for a bad expression or table', async () => {
  expect(await cli('search', SHOP, 'zürich')).toMatchObject({ status: 1, stdout: '', stderr: '' });
  expect((await cli('search', SHOP, '--regex', '(')).status).toBe(2);
  expect((await cli('search', SHOP, 'Oslo', '-t', 'nowhere')).status).toBe(2);
});

test('ignores case, matches whole cells and expressions, and stops at a limit', async () => {
  const values = async (...args) => (await search(SHOP, ...args)).map((hit) => hit.value);
  expect(await values('-i', 'ZÜRICH')).toHaveLength(10);
  expect(await values('--exact', 'Customer 1')).toEqual(['Customer 1']);
  expect(await values('--regex', String.raw`^Customer [34]0$`)).toEqual(['Customer 30', 'Customer 40']);
  expect(await values('--regex', '--exact', 'Mug|Tra')).toEqual(['Mug']);
  expect(await values('--limit', '2', 'Customer')).toEqual(['Customer 1', 'Customer 2']);
});

test('-t takes in partitions, and -n keeps to a schema', async () => {
  const tables = async (...args) => [...new Set((await search(KITCHEN, ...args)).map((hit) => hit.table))];
  expect(await tables('-t', 'app.events', '20')).toEqual(
    expect.arrayContaining(['events_2023', 'events_2024']),
  );
  expect(await tables('-t', 'events_2023', '20')).toEqual(['events_2023']);
  expect(await tables('-n', 'a.b', 'schema a')).toEqual(['c']);
});

test('shows definitions on request, and hints at them otherwise', async () => {
  expect(await cli('search', SHOP, 'orders_placed')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--in definitions'),
  });
  expect((await cli('search', SHOP, '--in', 'all', 'orders_placed')).stdout).toBe(
    'INDEX public.orders_placed: CREATE INDEX orders_placed ON public.orders USING btree (placed);\n',
  );
});

test('names the database of a pg_dumpall file', async () => {
  expect(await search(corpusPath('plain/pg18-dumpall.sql'), 'Kettle')).toMatchObject([
    { database: 'shop', table: 'products' },
  ]);
});

test('finds a role but not its password hash', async () => {
  const { archive } = await openBytes(withPassword('md5feedface'));
  const found = async (text) => {
    const values = [];
    for await (const { value } of searchInterruptibly(archive, { text }, { definitions: () => true }, {}))
      values.push(value);
    return values;
  };
  expect(await found('feedface')).toEqual([]);
  expect((await found('PASSWORD')).join()).toMatch(/^(?!.*feedface).*ALTER ROLE/s);
});

test('reports damage and searches the tables after it', async () => {
  const { status, stdout, stderr } = await cli('search', corpusPath('damaged/flip-gzip.dump'), 'Kettle');
  expect([status, stdout]).toEqual([1, 'public.products.title, row 1: Kettle\n']);
  expect(stderr).toMatch(/Not all was searched.*public\.orders/);
});

test.each(['shop-piped.dump', 'shop.sql', 'shop.tar'])('reads %s from a pipe', (name) => {
  const program = join(import.meta.dirname, '../../dist/cli.js');
  const { status, stdout } = spawnSync(
    process.execPath,
    [program, 'search', '-', '--json', '--regex', 'Kett?le'],
    {
      input: readFileSync(corpusPath('wrapped/original', name)),
      encoding: 'utf8',
    },
  );
  expect([status, parsed(stdout)]).toEqual([0, serverHits('shop', 'Kettle')]);
});

test('a runaway expression leaves this thread free, and can be stopped', async () => {
  const dump = await openCorpus('archives/pg18-gzip.dump');
  onTestFinished(() => dump.close());
  const query = { text: String.raw`(.*)*\0\0`, regex: true };
  const findings = searchInterruptibly(
    dump.archive,
    query,
    { tables: (table) => table.name === 'big_cell' },
    { signal: AbortSignal.timeout(500) },
  );
  await expect(findings.next()).rejects.toMatchObject({ code: 'cancelled' });
});

test("finds one customer's email in one cell", async () => {
  expect(await search(SAMPLE, 'ines.petrescu2@example.org')).toMatchObject([
    { schema: 'sales', table: 'customers', column: 'email', row: 2 },
  ]);
});
