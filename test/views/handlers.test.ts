import { createHash } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DumpSession } from '../../src/engine/dump-session.ts';
import { measure } from '../../src/engine/handlers/overview.ts';
import { LargeObjectList } from '../../src/engine/large-object-list.ts';
import { tableRows, totalRows } from '../../src/webview/overview/table-rows.ts';
import { Results } from '../../src/webview/search/results.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, expectedRows, openBytes, openCorpus } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';
import { buildArchive } from '../support/synthetic.ts';
import { SAMPLE, temporaryFile, withPassword } from './dumps.ts';

const KITCHEN = corpusPath('archives/pg18-gzip-piped.dump');
const SHOP = corpusPath('wrapped/original/shop-piped.dump');

async function open(path) {
  const dump = await openSession(path);
  onTestFinished(() => dump.close());
  await dump.call('dump.load', null);
  const withParts = async (method, params) => {
    const parts = [];
    const result = await dump.call(method, params, { onPart: (part) => parts.push(part) });
    return { parts, result };
  };
  const idOf = (type, schema, name, database?) =>
    dump.call('dump.find', { id: 0, type, schema, name, database });
  return { ...dump, withParts, idOf };
}

describe('overview', () => {
  async function listed(path) {
    const dump = await open(path);
    const { parts } = await dump.withParts('overview.measure', { all: false });
    const figures = new Map(parts.flat().map((one) => [one.entry, one]));
    const rows = tableRows(await dump.call('overview.tables', null), figures, []);
    return { rows, named: (name) => rows.find((row) => row.name === name) };
  }

  test('says how to restore the dump', async () => {
    expect(await (await open(SHOP)).call('overview.facts', null)).toMatchObject({
      archiveVersion: '1.16',
      hasOffsets: false,
      oldestPgRestore: '17',
      restoreCommand: expect.stringMatching(/^pg_restore .*shop-piped\.dump/),
    });
  });

  test('counts the rows that the server has, and those of partitions once', async () => {
    const { rows, named } = await listed(KITCHEN);
    const { schemas } = expectedRows('kitchen');
    const withData = rows.filter((row) => row.data.length > 0);
    const counts = withData.map(({ schema, name }) => schemas[schema][name].rows.length);
    expect(withData.map((row) => row.rows)).toEqual(counts);
    expect(withData.every((row) => row.storedBytes > 0)).toBe(true);
    expect(totalRows(rows)).toBe(counts.reduce((a, b) => a + b));

    const partitions = rows.filter((row) => named('events').descendants.includes(row.id));
    expect(named('events').note).toBe(`rows are in ${partitions.length} partitions`);
    expect(named('events').rows).toBe(partitions.reduce((sum, row) => sum + row.rows, 0));
    expect(named('parent').note).toBe('more rows are in 1 child table');
  });

  test.each(['flip-gzip.dump', 'dir-missing-file'])('marks only the damaged table of %s', async (file) => {
    const { rows, named } = await listed(corpusPath('damaged', file));
    expect(rows.filter((row) => row.failure).map((row) => row.name)).toEqual(['orders']);
    expect([named('customers').rows, named('products').rows, totalRows(rows)]).toEqual([40, 4, undefined]);
  });

  test('names the database of each table of a pg_dumpall file', async () => {
    expect((await listed(corpusPath('plain/pg18-dumpall.sql'))).named('orders')).toMatchObject({
      database: 'shop',
      rows: 300,
    });
  });

  test('finds the sizes of large tables by their fingerprints, and says so', async () => {
    const table = (id, row) => ({ id, chunks: Array(30_000).fill(Buffer.from(`${row}\n`)) });
    const tables = [table(1, 'a'.repeat(300)), table(2, '7'.repeat(90)), table(3, 'z'.repeat(200))];
    const { bytes, placed } = buildArchive(tables, { codec: 'none' });
    const session = new DumpSession(await openBytes(bytes), SHOP, {}, () => {});
    onTestFinished(() => session.close());
    const figures = new Map();
    await measure(session, 0, (one) => figures.set(one.entry, one), {});
    expect([...figures.values()].map((one) => one.storedBytes)).toEqual(
      placed.map(({ offset, end }) => end - offset),
    );
    expect(figures.get(2).foundBy).toBe('search');
  });

  test('finds every size but decodes only what its budget allows', async () => {
    const session = new DumpSession(await openCorpus('wrapped/original/shop-piped.dump'), SHOP, {}, () => {});
    onTestFinished(() => session.close());
    const figures = new Map();
    const { uncountedBytes } = await measure(
      session,
      1500,
      (one) => figures.set(session.entry(one.entry).name, one),
      {},
    );
    expect([...figures.values()].map((one) => one.rows)).toEqual([40, undefined, 4]);
    expect(uncountedBytes).toBe(figures.get('orders').storedBytes);
  });
});

describe('definition', () => {
  test.each(['shop.dump', 'shop.sql'])(
    'of a table in %s has what belongs to it and what needs it',
    async (file) => {
      const dump = await open(corpusPath('wrapped/original', file));
      const entry = await dump.idOf('TABLE', 'public', 'customers');
      const definition = await dump.call('definition.get', { entry });
      expect(definition).toMatchObject({
        sql: expect.stringContaining('CREATE TABLE public.customers'),
        table: entry,
        cut: false,
      });
      expect(new Map(definition.facts).get('Owner')).toBeTruthy();
      const key = definition.attachments.items.find(({ sql }) => sql.includes('PRIMARY KEY'));
      expect(definition.neededBy.items.map(({ type }) => type)).toEqual(
        expect.arrayContaining(['TABLE DATA', 'FK CONSTRAINT']),
      );
      const { dependsOn } = await dump.call('definition.get', { entry: key.entry.id });
      expect(dependsOn.items).toMatchObject([{ id: entry }]);
    },
  );

  test('masks a password hash', async () => {
    const dump = await open(temporaryFile(withPassword('md5feedface')));
    const query = {
      text: 'PASSWORD',
      ignoreCase: false,
      exact: false,
      regex: false,
      rows: false,
      definitions: true,
    };
    const [{ entry }] = (await dump.withParts('search.run', query)).parts.flat();
    const definition = await dump.call('definition.get', { entry: entry.id });
    expect(definition.sql).toContain('PASSWORD');
    expect(JSON.stringify(definition)).not.toContain('feedface');
  });
});

describe('statistics', () => {
  async function measured(dump, entry?) {
    const { parts, result } = await dump.withParts('statistics.measure', { entry, decode: false });
    const blocks = new Map(parts.flatMap((part) => part.blocks).map((block) => [block.id, block]));
    return { blocks: [...blocks.values()], totals: result };
  }

  test('blocks tile the file after its TOC', async () => {
    const dump = await open(KITCHEN);
    const { blocks, totals } = await measured(dump);
    const ends = blocks.map(({ offset, storedBytes }) => offset + storedBytes);
    expect([totals.tocBytes, ...ends]).toEqual([...blocks.map(({ offset }) => offset), dump.summary.size]);
    expect(totals.histogram.reduce((a, b) => a + b)).toBe(totals.chunks);
    expect(totals.findings.map(({ code }) => code)).toEqual(
      expect.arrayContaining(['no-offsets', 'compression']),
    );
  });

  test('of a partitioned table are those of its partitions', async () => {
    const dump = await open(KITCHEN);
    const { blocks } = await measured(dump, await dump.idOf('TABLE', 'app', 'events'));
    expect(blocks.length).toBeGreaterThan(1);
    expect(blocks.filter(({ name }) => !name.startsWith('events_'))).toEqual([]);
  });

  test('show where damage is', async () => {
    const { blocks } = await measured(await open(corpusPath('damaged/flip-gzip.dump')));
    expect(blocks.map(({ name, failure }) => [name, !!failure])).toEqual([
      ['customers', false],
      ['orders', true],
      ['products', false],
    ]);
  });
});

describe('large objects', () => {
  test.each([
    ['archives/pg12-gzip-piped.dump', 'kitchen'],
    ['archives/pg18-dir-zstd', 'kitchen'],
    ['plain/pg18.sql', 'kitchen'],
    ['archives/manylobs.dump', 'manylobs'],
  ])('of %s have the sizes and bytes that the server has', async (path, database) => {
    const expected = expectedRows(database).largeObjects;
    const dump = await open(corpusPath(path));
    const { count } = await dump.call('largeObjects.list', null);
    expect(count).toBe(Object.keys(expected).length);
    const start = Math.max(0, count - 5);
    const sized = (await dump.withParts('largeObjects.page', { start, count: 50 })).parts.slice(1).flat();
    expect(sized).toHaveLength(5);
    for (const { index, oid, size } of sized) {
      const sha256 = createHash('sha256')
        .update(await dump.output('largeObjects.bytes', { index }))
        .digest('hex');
      expect({ size, sha256 }).toEqual(expected[oid]);
      expect(await dump.call('largeObjects.find', { oid })).toBe(index);
    }
  });

  test('are told apart as text and pictures', async () => {
    const dump = await open(SAMPLE);
    await dump.call('largeObjects.list', null);
    const preview = async (oid) =>
      dump.withParts('largeObjects.preview', { index: await dump.call('largeObjects.find', { oid }) });
    const { parts, result } = await preview(20100);
    expect(parts).toMatchObject([{ content: 'png', whole: true }]);
    expect(Buffer.from(parts[0].base64, 'base64')).toHaveLength(result.size);
    expect((await preview(20001)).parts).toMatchObject([{ content: 'text' }]);
  });

  test('are each listed once when listing is stopped and resumed', async () => {
    const dump = await openCorpus('archives/manylobs.dump');
    onTestFinished(() => dump.close());
    const list = new LargeObjectList(dump.archive);
    const stopper = new AbortController();
    await expect(list.extend(stopper, (count) => count === 300 && stopper.abort())).rejects.toMatchObject({
      code: 'cancelled',
    });
    await list.extend({}, () => {});
    expect(list.oids.map(String).sort()).toEqual(Object.keys(expectedRows('manylobs').largeObjects).sort());
  });
});

describe('search', () => {
  const ALL = { ignoreCase: true, exact: false, regex: false, rows: true, definitions: true };

  async function resultsOf(path, text) {
    const results = new Results();
    for (const finding of (await (await open(path)).withParts('search.run', { ...ALL, text })).parts.flat())
      results.add(finding);
    return results;
  }

  test('groups matches by table and column, after the definitions', async () => {
    const results = await resultsOf(SHOP, 'customer');
    const lines = results.lines(new Set(['/definitions']));
    expect(lines.slice(0, 4)).toMatchObject([
      { kind: 'definitions' },
      { kind: 'table', table: { name: 'customers' }, count: 40 },
      { kind: 'column', name: 'name', level: 2 },
      { kind: 'cell', match: { row: 0, excerpt: { before: '', match: 'Customer', after: ' 1' } } },
    ]);
    expect(results.lines(new Set(['/definitions', lines[1].key]))).toHaveLength(2);
    expect(results.lines(results.keysAboveMatches())).toEqual(lines.slice(0, 3));
  });

  test('lists a thousand matches of each table, and counts them all', async () => {
    const results = await resultsOf(SAMPLE, '1');
    const full = [...results.tables.values()].filter((table) => table.count > 1000);
    expect(full.length).toBeGreaterThan(1);
    const listed = full.map(({ columns }) => [...columns.values()].flatMap(({ matches }) => matches).length);
    expect(listed).toEqual(full.map(() => 1000));
    const { stdout } = await cli('search', SAMPLE, '1');
    expect(results.cells).toBe(stdout.split('\n').length - 1);
  });
});
