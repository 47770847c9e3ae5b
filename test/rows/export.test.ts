import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { quoteLiteral, quoteName, quoteQualified } from '../../src/core/base/quoting.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { exportRows } from '../../src/core/features/export/export.ts';
import { rowColumns } from '../../src/core/rows/read.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain, openCorpus } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { formatRows } from '../support/rows.ts';
import { describeWithPostgres } from '../support/tools.ts';

const KITCHEN = corpusPath('archives/pg18-gzip.dump');
const folder = mkdtempSync(join(tmpdir(), 'dumpscope-export-'));
afterAll(() => rmSync(folder, { recursive: true }));
const run = (...args) => cli('export', KITCHEN, ...args);

test.each([
  ['numbers', 'big = 9007199254740992', ''],
  ['numbers', 'big > 9007199254740992', '1 2'],
  ['numbers', 'exact = -1.5', '4'],
  ['numbers', 'exact > 1234567890123456789012345678901234567889', '1 3'],
  ['numbers', 'cash >= 1000', '1'],
  ['moments', 'zoned = 2024-06-01T12:00+05:30', '1'],
  ['moments', 'day < 2000-01-01', '2'],
  ['moments', 'day > 9999-01-01', '3 4'],
  ['shapes', 'flag = TRUE', '1'],
  ['shapes', 'flag is null', '3'],
  ['texts', "body = ''", '2'],
  ['texts', 'body = \\N', '4'],
  ['texts', 'body ~ 日本', '16'],
  ['app.people', 'mood > so so', '1'],
  ['app.people', 'score < 100', '1 2'],
])('%s where %s', async (table, condition, ids) => {
  const { stdout } = await run('-t', table, '--columns', 'id', '--where', condition);
  expect(stdout.trim().split('\n').slice(1).join(' ')).toBe(ids);
});

test('a whole table of a damaged script comes with a warning', async () => {
  const { status, stderr } = await cli(
    'export',
    corpusPath('reported/cut-at-line-end.sql'),
    '-t',
    'customers',
  );
  expect([status, stderr]).toEqual([0, expect.stringContaining('The file is cut short')]);
});

test.each([
  [['-t', 'people'], /names 2 tables.*app\.people.*public\.people/s],
  [['-t', 'Texts'], /Did you mean public\.texts/],
  [['-t', 'events'], /they are in 2 partitions/],
  [['-t', 'names'], /no rows for the view/],
  [['-t', 'computed', '--columns', 'area'], /generated column/],
  [['-t', 'numbers', '--where', 'big > many'], /not a value of big/],
])('refuses %j', async (args, message) => {
  const { status, stdout, stderr } = await run(...args);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
});

test('gives the rows of partitions by column name', async () => {
  const { stdout } = await run('-t', 'events', '--with-children', '--offset', '1', '--limit', '1');
  expect(stdout).toBe('at,kind\n2024-02-29,leap\n');
});

test('JSON keeps every digit', async () => {
  const { stdout } = await run('-t', 'numbers', '--format', 'jsonl', '--columns', 'big,dbl', '--limit', '2');
  expect(stdout).toBe('{"big":9007199254740993,"dbl":0.1}\n{"big":9223372036854775807,"dbl":"Infinity"}\n');
  const lines = (await run('-t', 'shapes', '--format', 'jsonl')).stdout.trim().split('\n');
  expect(JSON.parse(lines[0])).toMatchObject({ flag: true, docb: { a: 'é' } });
});

test('nothing for a spreadsheet runs as a formula', async () => {
  expect((await run('-t', 'texts')).stderr).toMatch(/formula/);
  const options = { columns: [{ name: '=a' }] };
  const rows = [['@SUM(A1)'], ['-1.5'], ['-1+1'], ['a;=1']];
  expect(formatRows('excel', options, rows)).toBe("\ufeff'=a\n'@SUM(A1)\n-1.5\n'-1+1\n\"a;=1\"\n");
  expect(formatRows('tsv', options, rows)).toBe("'=a\n'@SUM(A1)\n-1.5\n'-1+1\na;=1\n");
});

test.each(['excel', 'tsv'])('%s says how many cells it guarded', async (format) => {
  const guarded = (await run('-t', 'texts', '--format', format)).stdout.match(/(^|[,\t])"?'[\s=+@-]/gm);
  const { status, stderr } = await run('-t', 'texts', '--format', format);
  expect([status, stderr]).toEqual([0, expect.stringContaining(`' was put before ${guarded.length} cell`)]);
  expect((await run('-t', 'texts', '--columns', 'id', '--format', format)).stderr).toBe('');
});

test('aligned text shows control characters', () => {
  const columns = [{ name: 'n', category: 'number' }, { name: 'body' }];
  expect(
    formatRows('table', { columns }, [
      ['10', '\x1b[2J'],
      ['2', null],
    ]),
  ).toBe(' n  body\n--  -------\n10  \\x1b[2J\n 2  (null)\n');
});

test('every table gets a safe file of its own, and none is replaced unasked', async () => {
  const directory = join(folder, 'all');
  expect((await run('--directory', directory)).status).toBe(0);
  const names = readdirSync(directory);
  const tables = JSON.parse((await cli('tables', KITCHEN, '--json')).stdout);
  expect(new Set(names.map((name) => name.toLowerCase())).size).toBe(
    tables.filter((t) => t.storedBytes).length,
  );
  expect(names.filter((name) => /[<>:"/\\|?*\n]/.test(name))).toEqual([]);
  expect((await run('--directory', directory)).stderr).toMatch(/already exists/);
});

test('damage is loud, and salvage keeps the whole rows', async () => {
  const whole = readFileSync(corpusPath('wrapped/original/shop.sql'), 'utf8');
  const cut = join(folder, 'cut.sql');
  writeFileSync(cut, whole.slice(0, whole.indexOf('\n101\t', whole.indexOf('COPY public.orders')) + 4));
  const out = join(folder, 'orders.csv');
  expect((await cli('export', cut, '-t', 'orders', '-f', out)).status).toBe(1);
  expect(readdirSync(folder)).not.toContain('orders.csv');
  expect((await cli('export', cut, '-t', 'orders', '-f', out, '--salvage')).status).toBe(1);
  expect(readFileSync(out, 'utf8').trim().split('\n')).toHaveLength(101);
  const listed = await cli('tables', cut, '--json');
  expect(listed.status).toBe(1);
  expect(JSON.parse(listed.stdout)).toMatchObject([
    { rows: null, readableRows: 100 },
    { rows: 40 },
    { rows: null, readableRows: 0 },
  ]);
});

test('tables says where the rows of a parent are', async () => {
  const tables = JSON.parse((await cli('tables', KITCHEN, '--json')).stdout);
  expect(tables.find(({ name }) => name === 'events')).toMatchObject({
    rows: 0,
    children: { tables: 2, rows: 3 },
  });
  expect(tables.find(({ name }) => name === 'typed').columns).toEqual([
    { name: 'street', type: 'text' },
    { name: 'zip', type: 'integer' },
  ]);
});

test.each([
  ['c = a', 'a  '],
  ['e < b', 'a  '],
])('%s keeps to what the type is known to mean', async (condition, cell) => {
  const path = join(folder, 'types.sql');
  writeFileSync(
    path,
    `CREATE TYPE e AS ENUM ('a', 'b'); CREATE TABLE t (c character(3), e e); ALTER TYPE e ADD VALUE 'z';
    INSERT INTO t VALUES ('a  ', 'a'), (E'a\\t ', 'z');`,
  );
  expect((await cli('export', path, '-t', 't', '--columns', 'c', '--where', condition)).stdout).toBe(
    `c\n${cell}\n`,
  );
});

describeWithPostgres('beside a server', () => {
  let pg, source, dump;
  const tables = [];
  const exported = (table, format) => drain(exportRows(dump.archive, table, { format }));
  const copyAll = (database) =>
    pg.psql(
      database,
      tables.map(({ target }) => `COPY ${target} TO stdout (FORMAT csv, HEADER);`).join('') + 'SELECT',
    );

  beforeAll(async () => {
    chmodSync(folder, 0o755); // The server reads CSV files from it.
    pg = new Postgres();
    source = pg.restoreKitchen();
    dump = await openCorpus('archives/pg18-gzip.dump');
    for (const table of catalogOf(dump.archive).tables.filter(({ data }) => data.length > 0)) {
      const names = (await rowColumns(dump.archive, table)).map(({ name }) => quoteName(name));
      tables.push({
        table,
        target: quoteQualified(table.schema, table.name) + (names.length ? ` (${names})` : ''),
      });
    }
  });
  afterAll(async () => {
    pg.stop();
    await dump.close();
  });

  test("CSV equals the server's", async () => {
    let ours = '';
    for (const { table } of tables) ours += await exported(table, 'csv');
    expect(ours.trimEnd()).toBe(copyAll(source).trimEnd());
  });

  test.each(['csv', 'insert', 'copy'])('%s loads back to the same values', async (format) => {
    const database = pg.restoreKitchen('--section=pre-data');
    let script = 'BEGIN;\n';
    for (const { table, target } of tables) {
      const output = await exported(table, format);
      if (format !== 'csv') script += output;
      else {
        const file = join(folder, `${table.id}.csv`);
        writeFileSync(file, output);
        script += `COPY ${target} FROM ${quoteLiteral(file)} (FORMAT csv, HEADER);\n`;
      }
    }
    pg.psql(database, `${script}COMMIT;`);
    expect(copyAll(database)).toBe(copyAll(source));
  });
});

test.each([
  ['export', '-t', 't'],
  ['query', 'select * from t', '--engine', 'duckdb'],
  ['query', 'select * from t', '--engine', 'postgres'],
])(
  'tells once of bytes that are not text: %s %s %s %s',
  async (command, ...args) => {
    const path = join(folder, 'latin1.sql');
    const sql =
      "SET client_encoding = 'SQL_ASCII';\nCREATE TABLE t (a text);\nCOPY t (a) FROM stdin;\ncaf\xe9\n\\.\n";
    writeFileSync(path, sql, 'latin1');
    const { stdout, stderr } = await cli(command, path, '--as-written', ...args);
    expect(stdout).toContain('caf\\xE9');
    expect(stderr.match(/.*not valid.*/g)).toEqual([expect.stringMatching(/not valid UTF8.*--encoding/)]);
  },
  60_000,
);
