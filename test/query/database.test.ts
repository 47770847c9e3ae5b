import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, it } from 'vitest';
import { toUtf8 } from '../../src/core/base/bytes.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import type { DuckDb } from '../../src/core/features/query/duckdb.ts';
import { openDuckDb } from '../../src/node/duckdb/database.ts';

const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-test-'));
let directory: string;
let database: DuckDb;

beforeEach(async () => {
  directory = mkdtempSync(join(scratch, 'run-'));
  database = await openDuckDb({ directory, memory: 128 });
});
afterEach(() => database.close());
afterAll(() => rmSync(scratch, { recursive: true }));

async function* batches(...texts: string[]) {
  for (const text of texts) yield toUtf8(text);
}

async function roundTrip(width: number, ...texts: string[]) {
  const { table, rows } = await database.load(batches(...texts), width);
  const back = await database.run(`FROM ${table}`);
  expect(back).toHaveLength(rows);
  return back;
}

describe('loading', () => {
  it('keeps every field as it is spelled', async () => {
    expect(await roundTrip(2, '\ufeffa\t\\N\n\t\n', '"x\t\\\\N\n# \t a\\tb \n')).toEqual([
      ['\ufeffa', null],
      ['', ''],
      ['"x', '\\\\N'],
      ['# ', ' a\\tb '],
    ]);
  });

  it('keeps blank rows, and rows of no columns', async () => {
    expect(await roundTrip(1, '\n\\N\n\nx\n\n')).toEqual([[''], [null], [''], ['x'], ['']]);
    expect(await roundTrip(0, '\n\n\n')).toHaveLength(3);
    expect(await roundTrip(3)).toEqual([]);
  });

  it('takes a row that is longer than the buffer', async () => {
    const long = 'é'.repeat(5_000_000);
    expect((await roundTrip(2, '0\ta\n', `1\t${long}\n`, '2\tb\n')).map((row) => row[1]!.length)).toEqual([
      1,
      long.length,
      1,
    ]);
  });

  it('keeps nothing of a stream that fails', async () => {
    async function* failing() {
      yield toUtf8('1\t2\n');
      throw new DumpError('truncated', 'Cut.');
    }
    await expect(database.load(failing(), 2)).rejects.toMatchObject({ code: 'truncated' });
    expect(await database.run('FROM duckdb_tables()')).toEqual([]);
  });

  it('keeps the order of, and sorts, more rows than fit in memory', { timeout: 120_000 }, async () => {
    const [count, filler] = [1_000_000, 'x'.repeat(200)];
    async function* many() {
      for (let first = 0; first < count; first += 5000)
        yield toUtf8(Array.from({ length: 5000 }, (_, at) => `${first + at}\t${filler}\n`).join(''));
    }
    const { table } = await database.load(many(), 2);
    await database.run(`CREATE TABLE sorted AS FROM ${table} ORDER BY c0::INT DESC`);
    expect(await database.run(`SELECT count(*) FROM ${table} WHERE c0::INT = rowid`)).toEqual([[`${count}`]]);
    expect(await database.run(`SELECT count(*) FROM sorted WHERE c0::INT + rowid = ${count - 1}`)).toEqual([
      [`${count}`],
    ]);
    expect(await database.run('FROM duckdb_temporary_files()')).not.toEqual([]);
  });
});

describe('running', () => {
  const endless = 'SELECT sum(a.range * b.range) FROM range(1000000000) a, range(1000000000) b';

  it('stops one statement and goes on with others', async () => {
    const stopped = database.run(endless, { signal: AbortSignal.timeout(50) });
    await expect(stopped).rejects.toMatchObject({ code: 'cancelled' });
    expect(await database.run('SELECT 1')).toEqual([['1']]);
  });

  it('stops what runs when it closes', async () => {
    const running = expect(database.run(endless)).rejects.toMatchObject({ code: 'cancelled' });
    await database.run('SELECT 1');
    await database.close();
    await running;
  });

  it('fails, and does not just end, on an error late in a stream', async () => {
    const sql = "SELECT CASE WHEN range < 3000000 THEN NULL ELSE error('late') END FROM range(3000001)";
    await expect(database.run(sql)).rejects.toMatchObject({ code: 'query', message: 'late' });
  });

  it('says when memory is not enough', async () => {
    const sql = "SELECT len(list(repeat('x', 1000) || range)) FROM range(1000000)";
    await expect(database.run(sql)).rejects.toMatchObject({ code: 'limit' });
  });
});

describe('the lock', () => {
  it('refuses other files, extensions and settings', async () => {
    const outside = mkdtempSync(join(scratch, 'outside-'));
    const file = join(outside, 'mine.csv');
    writeFileSync(file, 'a\n1\n');
    const folder = join(directory, readdirSync(directory)[0]!);
    mkdirSync(`${folder}-twin`);
    const refused = [
      `FROM read_csv('${file}')`,
      `FROM '${file}'`,
      `FROM read_text('${folder}/../../${outside.slice(scratch.length + 1)}/mine.csv')`,
      `FROM glob('${outside}/*')`,
      `COPY (SELECT 2) TO '${file}'`,
      `COPY (SELECT 2) TO '${folder}-twin/new.csv'`,
      `ATTACH '${outside}/new.db'`,
      `INSTALL httpfs FROM '${outside}'`,
      `LOAD '${outside}/none.duckdb_extension'`,
      'SET enable_external_access = true',
      'SET lock_configuration = false',
      "SET memory_limit = '1TB'",
      `SET allowed_directories = ['${outside}']`,
      'RESET integer_division',
    ];
    for (const sql of refused) await expect(database.run(sql), sql).rejects.toThrow(/disabled|locked/);
    expect(readdirSync(outside)).toEqual(['mine.csv']);
    expect(readFileSync(file, 'utf8')).toBe('a\n1\n');
  });
});

describe('the working folder', () => {
  it('is private, and gone after closing', async () => {
    const [name] = readdirSync(directory);
    if (process.platform !== 'win32') expect(statSync(join(directory, name!)).mode & 0o777).toBe(0o700);
    await database.close();
    expect(readdirSync(directory)).toEqual([]);
  });

  it('is removed at the next start if its process is gone, and only then', async () => {
    const [mine] = readdirSync(directory);
    const abandoned = mine!.replace(`-${process.pid}-`, `-${spawnSync(process.execPath, ['-e', '']).pid}-`);
    mkdirSync(join(directory, abandoned));
    writeFileSync(join(directory, abandoned, 'rows'), 'left behind');
    await (await openDuckDb({ directory })).close();
    expect(readdirSync(directory)).toEqual([mine]);
  });
});
