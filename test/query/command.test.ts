import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { afterAll, describe, expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath, expectedRows } from '../support/corpus.ts';
import { readParquet } from './support.ts';

const KITCHEN = corpusPath('archives/pg18-gzip.dump');
const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-test-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const exported = (...args) => cli('export', KITCHEN, '--format', 'parquet', ...args);
const schemaOf = (bytes) =>
  Object.fromEntries(
    parquetMetadata(new Uint8Array(bytes).buffer).schema.map((field) => [field.name, field]),
  );

describe('query', () => {
  it('writes CSV, or the format that is asked for', async () => {
    const sql = 'SELECT id, big, docb, flag FROM numbers JOIN shapes USING (id) WHERE id = 1';
    expect(await cli('query', KITCHEN, 'SELECT count(*) FROM texts')).toMatchObject({
      status: 0,
      stdout: 'count\n20\n',
      stderr: 'dumpscope: Answered by PostgreSQL.\n',
    });
    expect((await cli('query', KITCHEN, sql, '--format', 'jsonl')).stdout).toBe(
      '{"id":1,"big":9007199254740993,"docb":{"a": "é", "b": [1.10, null]},"flag":true}\n',
    );
  });

  it('puts notices and errors on standard error', async () => {
    expect((await cli('query', KITCHEN, 'SELECT exact FROM numbers', '--engine', 'duckdb')).stderr).toContain(
      'numbers.exact is text here',
    );
    expect(await cli('query', KITCHEN, 'SELECT id,\n  nope FROM texts')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('(line 2, column 3) [query]'),
    });
    expect((await cli('query', KITCHEN, 'SELECT 1', '--memory', '4')).stderr).toContain('[usage]');
  });

  it('stores the columns that the query and its views use, and no others', async () => {
    const sql =
      'SELECT n.name, p.score, (SELECT count(*) FROM texts) FROM app.scores n JOIN app.people p ON p.name = n.name WHERE team_id = 2';
    expect((await cli('query', KITCHEN, sql)).stdout).toBe('name,score,count\nCy,,20\n');
  });

  it('picks a database', async () => {
    expect(
      (
        await cli(
          'query',
          corpusPath('plain/pg18-dumpall.sql'),
          '--database',
          'shop',
          'SELECT count(*) FROM orders',
        )
      ).stdout,
    ).toBe('count\n300\n');
  });
});

describe('Parquet', () => {
  const days = (text) => Date.parse(text) / 86_400_000;
  /** Whether what the reader gave is the value that PostgreSQL printed as `text`. */
  function same(value, text, type) {
    if (value === null || value === undefined || text === null) return (value ?? null) === text;
    if (typeof value === 'string' || typeof value === 'bigint') return String(value) === text;
    if (typeof value === 'boolean') return (value ? 't' : 'f') === text;
    if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString('hex')}` === text;
    if (Array.isArray(value)) return type === 'text[]';
    return Object.is(
      value,
      type === 'date' ? days(text) : type === 'real' ? Math.fround(Number(text)) : Number(text),
    );
  }

  it('holds every value of the whole dump', { timeout: 120_000 }, async () => {
    const folder = join(scratch, 'whole');
    expect((await exported('--directory', folder)).status).toBe(0);
    const { schemas } = expectedRows('kitchen');
    let cells = 0;
    for (const schema of ['public', 'app']) {
      for (const [name, { columns, rows }] of Object.entries(schemas[schema])) {
        const stored = columns.filter((column) => !column.generated);
        const read = await readParquet(readFileSync(join(folder, `${schema}.${name}.parquet`)));
        expect(read, name).toHaveLength(rows.length);
        rows.forEach((row, at) => {
          for (const column of stored) {
            const [value, text] = [
              read[at][column.name],
              row[(row.length === stored.length ? stored : columns).indexOf(column)],
            ];
            if (!same(value, text, column.type)) expect(value, `${name}.${column.name}`).toBe(text);
            cells++;
          }
        });
      }
    }
    expect(cells).toBeGreaterThan(15_000);
    const shapes = await readParquet(readFileSync(join(folder, 'public.shapes.parquet')));
    expect(shapes.map(({ words }) => words ?? null)).toEqual([['a b', null, 'NULL', '', 'q"\\,{'], [], null]);
    expect(readdirSync(folder).every((name) => name.endsWith('.parquet'))).toBe(true);
  });

  it('types a column by the rows that are chosen', async () => {
    const all = await exported('-t', 'moments');
    expect(all.stderr).toMatch(/moments.day is text here[^]*gap is written as text/);
    const some = await exported('-t', 'moments', '--where', 'id = 1', '--columns', 'zoned,day,stamp');
    expect(await readParquet(some.bytes)).toEqual([
      {
        zoned: BigInt(Date.parse('2024-06-01T06:30Z')) * 1000n,
        day: days('2024-02-29'),
        stamp: BigInt(Date.parse('2024-03-01')) * 1000n - 1n,
      },
    ]);
    expect((await readParquet((await exported('-t', 'moments', '--where', 'id = 3')).bytes))[0].day).toBe(
      'infinity',
    );
  });

  it('holds a result, with sums and decimals exact', async () => {
    const path = join(scratch, 'result.parquet');
    const sql =
      "SELECT sum(big) AS total, 12.30::numeric(6,2) AS price, interval '-1.000001 second' AS gap FROM numbers WHERE big > 0";
    expect((await cli('query', KITCHEN, sql, '--format', 'parquet', '-f', path)).status).toBe(0);
    const bytes = readFileSync(path);
    expect(schemaOf(bytes)).toMatchObject({
      total: { converted_type: 'DECIMAL', precision: 38 },
      price: { scale: 2 },
    });
    expect(await readParquet(bytes)).toMatchObject([
      { price: expect.closeTo(12.3), gap: '-00:00:01.000001' },
    ]);
    // The reader turns decimals into doubles, so the sum is looked for as its sixteen bytes.
    expect(
      bytes.includes(
        Buffer.from((9007199254740993n + 9223372036854775807n).toString(16).padStart(32, '0'), 'hex'),
      ),
    ).toBe(true);
  });

  it('leaves no file when a table is damaged', async () => {
    const folder = mkdtempSync(join(scratch, 'damaged-'));
    const run = await cli(
      'export',
      corpusPath('damaged/cut-in-data-gzip.dump'),
      '-t',
      'orders',
      '--format',
      'parquet',
      '-f',
      join(folder, 'orders.parquet'),
    );
    expect([run.status, readdirSync(folder)]).toEqual([1, []]);
  });
});
