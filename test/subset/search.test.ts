import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { components } from '../../src/core/features/subset/components.ts';
import { findSubset } from '../../src/core/features/subset/subset.ts';
import { LIMITS } from '../../src/core/features/subset/links.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { loadPlain } from '../support/plain.ts';
import { openSession } from '../support/session.ts';

const KITCHEN = corpusPath('archives/pg18-gzip.dump');
const CHAIN = 60_000;

function table(name, columns, rows) {
  const lines = rows.map((row) => `${row.map((cell) => cell ?? '\\N').join('\t')}\n`);
  return `CREATE TABLE ${name} (${columns});\nCOPY ${name} FROM stdin;\n${lines.join('')}\\.\n`;
}

/** Each row refers to the one with the next lower id. The rows are wide, so that they span many batches. */
function chain(idAt) {
  const ids = Array.from({ length: CHAIN }, (_, at) => idAt(at));
  const rows = ids.map((id) => [id, 'x'.repeat(100), id > 0 ? id - 1 : null]);
  return table('t', 'id int PRIMARY KEY, body text, up int REFERENCES t', rows);
}

/** The counts, and the tables in the order they were read. */
async function search(sql, name, condition, limits = {}, job = {}) {
  const archive = await loadPlain(sql);
  const reads = [];
  const data = archive.data.bind(archive);
  archive.data = (entry, options) => (reads.push(entry.name), data(entry, options));
  const start = { table: catalogOf(archive).find({ table: name }), where: [condition] };
  const { counts } = await findSubset(archive, start, job, { ...LIMITS, ...limits });
  return { reads, counts: counts.map(({ table, ...count }) => ({ name: table.name, ...count })) };
}

describe('the search', () => {
  const shop =
    table('lines', 'bill int REFERENCES bills, item int REFERENCES items', [
      [1, 1],
      [2, 1],
      [2, 2],
    ]) +
    table('bills', 'id int PRIMARY KEY, buyer int REFERENCES buyers', [
      [1, 1],
      [2, 2],
    ]) +
    table('buyers', 'id int PRIMARY KEY', [[1], [2]]) +
    table('items', 'id int PRIMARY KEY', [[1], [2]]) +
    table('stock', 'item int REFERENCES items', [[1]]);

  test('reads each table once, and does not go down from the rows that are only needed', async () => {
    const { reads, counts } = await search(shop, 'buyers', 'id = 1');
    expect(reads).toEqual(['buyers', 'bills', 'lines', 'items']);
    expect(counts.map(({ rows }) => rows)).toEqual([1, 1, 1, 1]);
  });

  test.each([
    ['in order', (at) => at],
    ['in reverse', (at) => CHAIN - 1 - at],
    ['shuffled', (at) => (at * 7919) % CHAIN],
  ])('follows a long chain that is stored %s both ways in one pass', async (_, idAt) => {
    const { reads, counts } = await search(chain(idAt), 't', 'id = 20000');
    expect(counts).toEqual([{ name: 't', rows: CHAIN, chosen: 1, referring: 39_999, needed: 20_000 }]);
    expect(reads).toEqual(['t']);
  });

  test('follows a chain whose keys do not fit, a stretch at a time', async () => {
    const { reads, counts } = await search(
      chain((at) => at),
      't',
      'id = 40000',
      { cycles: 600_000 },
    );
    expect(counts[0]).toMatchObject({ rows: CHAIN, needed: 40_000 });
    expect(reads.length).toBeGreaterThan(2);
    expect(reads.length).toBeLessThan(10);
  });

  test('refuses to hold more key values than its limit', async () => {
    const found = search(
      chain((at) => at),
      't',
      'id = 0',
      { values: 100_000 },
    );
    await expect(found).rejects.toMatchObject({ code: 'limit' });
  });

  test('reports progress, and stops when asked', async () => {
    const stopper = new AbortController();
    const tasks = [];
    const onProgress = ({ task }) => task.startsWith('Reading') && (tasks.push(task), stopper.abort());
    const found = search(
      chain((at) => at),
      't',
      'id = 0',
      {},
      { signal: stopper.signal, onProgress },
    );
    await expect(found).rejects.toMatchObject({ code: 'cancelled' });
    expect(tasks).toHaveLength(1);
  });

  test('puts each component of a graph after those that it leads to', () => {
    const edges = { a: ['b'], b: ['c', 'd'], c: ['b', 'e'], d: ['d', 'e'], e: [] };
    expect(components(['a', 'e'], (node) => edges[node])).toEqual([
      { members: ['e'], cyclic: false },
      { members: ['d'], cyclic: true },
      { members: ['b', 'c'], cyclic: true },
      { members: ['a'], cyclic: false },
    ]);
  });
});

describe('dumpscope subset', () => {
  const bo = ['subset', KITCHEN, '-t', 'app.people', '--where', 'name = Bo'];

  test('writes the counts to standard error, and the script to standard output', async () => {
    const { status, stdout, stderr } = await cli(...bo, '-O');
    expect(status).toBe(0);
    expect(stderr).toMatch(/app\.people +2 +1 +0 +1\n.*app\.teams +1 +0 +0 +1\n.*Total +3/);
    expect(stdout).toContain('CREATE TABLE app.teams');
    expect(stdout).not.toContain('OWNER TO');
    expect((await cli(...bo, '-a')).stdout).toMatch(/^BEGIN;\n(?!.*CREATE).*COMMIT;\n$/s);
  });

  test('gives the counts alone', async () => {
    expect(await cli(...bo, '--dry-run')).toMatchObject({
      stdout: expect.stringMatching(/^Table/),
      stderr: expect.stringMatching(/^.*1 more row of app\.people than the 1 chosen: 1 is needed.*\n$/),
    });
    expect(JSON.parse((await cli(...bo, '--json')).stdout)).toEqual([
      { schema: 'app', name: 'people', rows: 2, chosen: 1, referring: 0, needed: 1 },
      { schema: 'app', name: 'teams', rows: 1, chosen: 0, referring: 0, needed: 1 },
    ]);
  });

  const saas = ['subset', corpusPath('saas/saas.dump'), '--json'];

  test.each([
    ['-t feature_flags -t schema_migrations', { feature_flags: 2, schema_migrations: 2 }],
    ['-t api_tokens --where id=1 -t feature_flags', { api_tokens: 1, feature_flags: 2 }],
    ['-t api_tokens --where id<3 -t comments --where id=1', { api_tokens: 2, comments: 1 }],
    ['-t api_tokens -t comments --where user_id=1', { api_tokens: 1, comments: 3 }],
    ['-t comments --where id<3 -t comments --where id>1 --where id<5', { comments: 4 }],
    ['-t users --where id=240 -t tenants --where id=2', { users: 1, tenants: 1 }],
  ])('starts from every table of %s', async (args, expected) => {
    const counts = JSON.parse((await cli(...saas, ...args.split(' '))).stdout).filter(({ chosen }) => chosen);
    expect(Object.fromEntries(counts.map(({ name, chosen }) => [name, chosen]))).toEqual(expected);
  });

  test('says when other tenants come along', async () => {
    expect((await cli(...saas, '-t', 'tenants', '--where', 'id = 3')).stderr).toContain(
      'This holds 3 more rows of public.tenants than the 1 chosen: 2 refer to the rows taken, so all that refers to them is taken too; 1 is needed by the rows taken. The table refers to itself through referred_by.',
    );
    expect((await cli(...saas, '-t', 'tenants', '--where', 'id = 2')).stderr).not.toContain('more row');
  });

  test('exits with 1 and leaves no file when no row matches', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'dumpscope-subset-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { status, stderr } = await cli(...bo, '--where', 'id = 9', '-f', join(folder, 'out.sql'));
    expect([status, existsSync(join(folder, 'out.sql'))]).toEqual([1, false]);
    expect(stderr).toContain('No row of app.people matches');
  });

  test('starts from child tables only when asked', async () => {
    const parent = ['subset', KITCHEN, '-t', 'parent', '--dry-run'];
    expect((await cli(...parent)).stderr).toContain('1 child table');
    expect((await cli(...parent, '--with-children')).stdout).toMatch(/public\.child +1 +1/);
  });

  test.each([
    [[KITCHEN], 'with -t'],
    [[KITCHEN, '-t', 'people'], 'names 2 tables'],
    [[KITCHEN, '-t', 'names'], 'no rows for the view'],
    [[KITCHEN, '-t', 'no_rows', '--where', 'nope = 1'], 'no column "nope"'],
    [['-', '-t', 'teams'], 'Save it to a file'],
  ])('refuses %j', async (args, message) => {
    expect(await cli('subset', ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });

  test.each(['damaged/zero-tail-none.dump', 'reported/cut-at-line-end.sql'])(
    'writes nothing from %s',
    async (path) => {
      const { status, stdout, stderr } = await cli(
        'subset',
        corpusPath(path),
        '-t',
        'customers',
        '--where',
        'id = 1',
      );
      expect([status, stdout]).toEqual([1, '']);
      expect(stderr).toContain('Nothing was written');
    },
  );
});

test('the engine reads a condition, counts, and writes both forms', async () => {
  const session = await openSession(KITCHEN);
  onTestFinished(() => session.close());
  const { id: entry } = (await session.call('rows.tables', null)).find(({ name }) => name === 'app.people');
  const { id, keyColumn } = await session.peer.call('subset.table', { entry });
  expect(keyColumn).toBe('id');
  await expect(session.peer.call('subset.condition', { table: id, text: 'id = x' })).rejects.toThrow(
    'not a value',
  );
  expect(await session.peer.call('subset.condition', { table: id, text: 'id = 3' })).toEqual([]);
  const start = { table: id, where: ['id = 3'] };
  const { counts } = await session.peer.call('subset.count', start);
  expect(counts.map(({ name, rows }) => [name, rows])).toEqual([
    ['app.people', 2],
    ['app.teams', 2],
  ]);
  expect((await session.output('subset.sql', { start, dataOnly: true })).toString()).toContain("'Cy'");
  expect((await session.output('subset.sql', { start, dataOnly: false })).toString()).toContain('\tCy\t');
});

test('a selection in the grid is the same rows under any filter and order, across partitions', async () => {
  const session = await openSession(KITCHEN);
  onTestFinished(() => session.close());
  const { id } = (await session.call('rows.tables', null)).find(({ name }) => name === 'app.events');
  for (const where of [[], ['kind ~ l']]) {
    const of = { kind: 'table', table: id, withChildren: true, where };
    for (const set of [of, { kind: 'sorted', of, column: 1, descending: false }]) {
      await session.call('rows.count', { set });
      const { rows } = await session.call('rows.page', {
        set,
        start: 1,
        count: 1,
        firstColumn: 1,
        columns: 1,
      });
      const start = { ...of, selected: { set, start: 1, end: 2 } };
      const script = await session.output('subset.sql', { start, dataOnly: true });
      expect(script.toString().match(/\b(open|leap|close)\b/g)).toEqual(rows[0]);
    }
  }
});
