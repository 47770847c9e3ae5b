import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

/** Both codes of ≒, of Ⅰ and of ㈱, and an ordinary word. */
const CODES = ['a2e2', 'adf0', 'adb5', '8ff3fd', 'adea', '8ff4ab', 'c6fccbdc5c27'];
const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE, list text[])';
const STORED = `SELECT id, encode(convert_to(v || list::text, 'EUC_JP'), 'hex') FROM t ORDER BY id`;

describeWithPostgres('SQL for a restore keeps the bytes of EUC_JP', () => {
  let server, folder, source;
  const path = (name) => join(folder, name);
  beforeAll(() => {
    server = new Postgres();
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-lossless-'));
    source = empty();
    writeFileSync(path('empty'), server.dump(source, '-Fc'));
    const values = CODES.map((hex, at) => `(${at}, convert_from('\\x${hex}', 'EUC_JP'))`);
    server.psql(source, `INSERT INTO t SELECT id, v, ARRAY[v] FROM (VALUES ${values}) given (id, v)`);
    writeFileSync(path('archive'), server.dump(source, '-Fc'));
    writeFileSync(path('inserts'), server.dump(source, '--inserts'));
  }, 120_000);
  afterAll(() => {
    server?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  function empty(schema = TABLE) {
    const database = server.createDatabase(undefined, 'EUC_JP');
    server.psql(database, schema);
    return database;
  }

  test.each([
    ['export', 'archive', '-t', 't', '--format', 'insert'],
    ['export', 'inserts', '-t', 't', '--format', 'copy'],
    ['subset', 'archive', '-t', 't', '-a'],
    ['subset', 'inserts', '-t', 't'],
    ['diff', 'empty', 'archive', '--sql'],
  ])('%s %s %s %s', async (...args) => {
    const { bytes } = await cli(
      ...args.map((arg) => (/^(empty|archive|inserts)$/.test(arg) ? path(arg) : arg)),
    );
    const target = empty(bytes.includes('CREATE TABLE') ? '' : TABLE);
    server.psql(target, bytes);
    expect(server.psql(target, STORED)).toBe(server.psql(source, STORED));
  });

  test.each([
    ['export', '--format', 'insert'],
    ['subset', '-a'],
  ])('a condition of %s finds a character by either code', async (command, ...args) => {
    const { bytes } = await cli(command, path('archive'), '-t', 't', '--where', "v = '≒'", ...args);
    const target = empty();
    server.psql(target, bytes);
    expect(server.psql(target, `SELECT encode(convert_to(v, 'EUC_JP'), 'hex') FROM t ORDER BY id`)).toBe(
      'a2e2\nadf0',
    );
  });

  test('a value that changed from one code to the other is a change', async () => {
    const edited = empty('');
    server.run('pg_restore', ['-d', edited, path('archive')]);
    server.psql(edited, `UPDATE t SET list = (SELECT list FROM t WHERE id = 1) WHERE id = 0`);
    writeFileSync(path('edited'), server.dump(edited, '-Fc'));
    const { stdout } = await cli('diff', '--json', path('archive'), path('edited'));
    expect(JSON.parse(stdout).tables).toMatchObject([{ changed: 1 }]);
  });
});
