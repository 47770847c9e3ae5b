import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { DIST, ROOT } from '../../scripts/lib/paths.js';
import { DumpError, open } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, expectedOutput } from '../support/corpus.ts';

const BOOKSHOP = join(ROOT, 'media/sample/bookshop.dump');
const CUT = corpusPath('damaged/cut-in-data-gzip.dump');
const KITCHEN = corpusPath('archives/pg18-gzip.dump');
const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-library-'));
afterAll(() => rmSync(scratch, { recursive: true }));

async function opened(path) {
  const dump = await open(path, { cache: false });
  onTestFinished(() => dump.close());
  return dump;
}

async function all(items, into = []) {
  for await (const item of items) into.push(item);
  return into;
}

function saved(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);

test.each([KITCHEN, CUT, corpusPath('damaged/plain-cut.sql')])(
  'answers as --json does for %s',
  async (path) => {
    for (const call of ['info', 'tables', 'verify'])
      expect(await (await opened(path))[call]()).toStrictEqual(await json(call, path));
  },
);

test('compares two dumps as diff does', async () => {
  const older = corpusPath('damaged/original/gzip-piped.dump');
  const [before, after] = [await opened(older), await opened(CUT)];
  expect(await before.diff(after)).toStrictEqual({ equal: false, ...(await json('diff', older, CUT)) });
  expect(await before.diff(before)).toMatchObject({ equal: true, tables: [], gaps: [] });
});

test('gives rows as objects, chosen as export chooses them', async () => {
  const dump = await opened(pathToFileURL(BOOKSHOP));
  const options = { columns: ['id', 'status'], where: 'id > 10', offset: 1, limit: 2 };
  const flags = ['--columns', 'id,status', '--where', 'id > 10', '--offset', '1', '--limit', '2'];
  const csv = (await cli('export', BOOKSHOP, '-t', 'sales.orders', ...flags)).stdout;
  expect(Buffer.concat(await all(dump.export('sales.orders', 'csv', options))).toString()).toBe(csv);
  const rows = await all(dump.rows('sales.orders', options));
  expect(['id,status', ...rows.map(({ id, status }) => `${id},${status}`), ''].join('\n')).toBe(csv);
  expect(rows).toHaveLength(2);
  const counts = await Promise.all([1, 2].map(async () => (await all(dump.rows('orders'))).length));
  expect(counts).toEqual([16000, 16000]);
});

test('keeps NULL, escapes and any column name', async () => {
  const script =
    'CREATE TABLE t (__proto__ text, "A" text, a text);\nCOPY t FROM stdin;\nx\\ty\t\\N\t\n\\.\n';
  const [row] = await all((await opened(saved('odd.sql', script))).rows('t'));
  expect(JSON.stringify(row)).toBe('{"__proto__":"x\\ty","A":null,"a":""}');
});

test('runs a query, and keeps columns of one name apart', async () => {
  const dump = await opened(BOOKSHOP);
  expect(await dump.query('select count(*), count(null) from sales.orders where id = 0')).toEqual({
    engine: 'postgres',
    columns: ['count', 'count_2'],
    rows: [{ count: '0', count_2: '0' }],
  });
  expect(await all(dump.queryRows('select count(*) from sales.orders'))).toEqual([{ count: '16000' }]);
  await expect(dump.query('select nothing')).rejects.toMatchObject({ code: 'query' });
});

test('streams the SQL of pg_restore, in pieces that own their memory', async () => {
  const pieces = await all((await opened(KITCHEN)).sql({ restrictKey: 'dumpscope' }));
  expect(Buffer.concat(pieces).toString()).toBe(expectedOutput('archives/pg18-gzip.dump', 'sql').toString());
  expect(pieces.filter((piece) => piece.buffer.byteLength !== piece.length)).toEqual([]);
  const script = await all((await opened(BOOKSHOP)).sql({ tables: ['orders'], withDependencies: true }));
  expect(Buffer.concat(script).toString()).toContain('CREATE SCHEMA sales');
});

test('lists entries and reads large objects', async () => {
  const dump = await opened(KITCHEN);
  const entries = await dump.entries();
  expect(entries).toHaveLength((await dump.info()).entries);
  expect(entries.find(({ type }) => type === 'TABLE').sql).toMatch(/^CREATE (UNLOGGED )?TABLE/);
  const script = expectedOutput('archives/pg18-gzip.dump', 'sql').toString();
  const written = [...script.matchAll(/lo_open\('(\d+)'[^]*?lo_close/g)].map(([calls, oid]) => [
    Number(oid),
    [...calls.matchAll(/'\\x(\w*)'/g)].map(([, hex]) => hex).join(''),
  ]);
  const read = [];
  for await (const { oid, bytes } of dump.largeObjects())
    read.push([oid, Buffer.concat(await all(bytes())).toString('hex')]);
  expect(written.length).toBeGreaterThan(0);
  expect(read).toEqual(written);
});

test('throws coded errors, and damage after the rows before it', async () => {
  await expect(open(join(ROOT, 'package.json'))).rejects.toMatchObject({ code: 'not-a-dump' });
  const dump = await opened(CUT);
  await expect(all(dump.rows('nothing'))).rejects.toMatchObject({ code: 'not-found' });
  await expect(all(dump.rows('orders', { limit: -1 }))).rejects.toBeInstanceOf(DumpError);
  const rows = [];
  await expect(all(dump.rows('orders'), rows)).rejects.toMatchObject({ code: 'truncated' });
  const notices = [];
  expect(await all(dump.rows('orders', { salvage: true, onNotice: (one) => notices.push(one) }))).toEqual(
    rows,
  );
  expect([rows.length > 0, notices]).toMatchObject([true, [{ kind: 'loss' }]]);
});

test('fails on the checksum of a wrapper', async () => {
  const wrapped = gzipSync(readFileSync(KITCHEN));
  wrapped[wrapped.length - 6] ^= 1;
  const reading = async () => all((await opened(saved('bad.dump.gz', wrapped))).sql());
  await expect(reading()).rejects.toMatchObject({ code: 'checksum' });
});

test('reports progress, and stops on a signal or on close', async () => {
  const dump = await opened(BOOKSHOP);
  const stop = new AbortController();
  const verifying = dump.verify({ signal: stop.signal, onProgress: () => stop.abort() });
  await expect(verifying).rejects.toMatchObject({ code: 'cancelled' });
  expect((await dump.verify()).verdict).toBe('sound');

  const rows = dump.rows('orders')[Symbol.asyncIterator]();
  await rows.next();
  await dump.close();
  await expect(all({ [Symbol.asyncIterator]: () => rows })).rejects.toMatchObject({ code: 'cancelled' });
  await expect(dump.tables()).rejects.toMatchObject({ code: 'usage' });
});

test('the built library reads a pipe, and lets the program end', () => {
  const program = `
    const { open } = await import(${JSON.stringify(pathToFileURL(join(DIST, 'index.js')))});
    let count = 0;
    for await (const row of (await open('-')).rows('sales.orders')) count++;
    console.log(count);`;
  const input = readFileSync(BOOKSHOP);
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program], { input });
  expect([String(stdout), String(stderr)]).toEqual(['16000\n', '']);
});
