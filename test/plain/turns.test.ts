import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { openPlain } from '../../src/core/archive/plain/plain-archive.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { listTables } from '../../src/core/features/tables/tables.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { RowIndex } from '../../src/core/rows/row-index.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { context, drain } from '../support/corpus.ts';
import { contentsOf, loadPlain, outlineOf, pipePlain } from '../support/plain.ts';

const TABLES = ['a', 'b', 'c'];
const FILLER = 'x'.repeat(900);
const statement = (table, id, text = FILLER) => `INSERT INTO ${table} VALUES (${id}, '${text}');`;
const inTurn = (count) => Array.from({ length: count }, (_, id) => statement(TABLES[id % 3], id));
const LINES = inTurn(12_000);
const SCRIPT = `${LINES.join('\n')}\n`;
const countsOf = async (archive) => (await listTables(archive)).map(({ rows }) => rows);

describe('INSERTs that switch table on every line', () => {
  test('make a few entries, whose rows are in order', async () => {
    const plain = await loadPlain(SCRIPT);
    expect(plain.entries.length).toBeLessThan(40);
    const { rows } = await contentsOf(plain);
    expect(rows['public.b'].map(([id]) => Number(id))).toEqual(
      Array.from({ length: 4000 }, (_, at) => 3 * at + 1),
    );
  });

  test('may have CR LF, transactions and comments between them', async () => {
    const lines = inTurn(6).map((line) => `BEGIN;\n${line.replace(FILLER, 'l\nm')} -- it's\nCOMMIT;\n`);
    const plain = await loadPlain(lines.join('').replaceAll('\n', '\r\n'));
    expect(outlineOf(plain)).toEqual(TABLES.map((table) => `TABLE DATA public.${table}`));
    expect((await contentsOf(plain)).rows['public.a'].map(String)).toEqual(['0,l\nm', '3,l\nm']);
  });

  test('go through a pipe, even before a statement that is longer than its memory', async () => {
    expect(await countsOf(await pipePlain(SCRIPT))).toEqual([4000, 4000, 4000]);
    const long = [...inTurn(6), statement('a', 6, 'x'.repeat(12 << 20)), statement('b', 7)];
    expect(await countsOf(await pipePlain(long.join('\n')))).toEqual([3, 3, 2]);
  });

  test('are extracted in the order of the file', async () => {
    const lines = LINES.slice(0, 3000);
    const script = await drain(writeScript(await pipePlain(lines.join('\n')), { tables: ['a', 'b'] }));
    const ids = (text) => text.match(/(?<=INTO [ab] VALUES \()\d+/g);
    expect(ids(script.toString())).toEqual(ids(lines.join('\n')));
  });

  test('all reach an index that was opened before they were found', async () => {
    const plain = await openPlain(memorySource(Buffer.from(SCRIPT)), context);
    const index = await RowIndex.open(plain, catalogOf(plain).find({ table: 'a' }));
    expect([(await index.page(0, 1)).rows[0][0], plain.loaded]).toEqual(['0', false]);
    await index.build();
    expect([index.rows, (await index.page(3999, 5)).rows.map(([id]) => id)]).toEqual([4000, ['11997']]);
    index.close();
  });
});

describe('export from a pipe', () => {
  function piped(script, ...args) {
    const input = gzipSync(script, { level: 1 });
    const options = { input, encoding: 'utf8' } as const;
    return spawnSync(process.execPath, [join(DIST, 'cli.js'), 'export', '-', '--no-cache', ...args], options);
  }

  test('gives rows that are in several places', () => {
    const { status, stdout } = piped(SCRIPT, '-t', 'b', '--columns', 'column1');
    expect([status, stdout.split('\n').length]).toEqual([0, 4002]);
  });

  test('gives the rows of children', () => {
    const tables =
      'CREATE TABLE p (i int, t text); CREATE TABLE a () INHERITS (p); CREATE TABLE c () INHERITS (a);\n';
    const { status, stdout } = piped(tables + SCRIPT, '-t', 'p', '--with-children', '--columns', 'i');
    expect([status, stdout.split('\n').length]).toEqual([0, 8002]);
  });

  test('fails if the table turns out to be made again', () => {
    const script = `CREATE TABLE z (i int); INSERT INTO z VALUES (1);\n${SCRIPT}CREATE TABLE z (j int);`;
    const { status, stderr } = piped(script, '-t', 'z');
    expect([status, stderr]).toEqual([2, expect.stringContaining('Another definition of z')]);
  });
});
