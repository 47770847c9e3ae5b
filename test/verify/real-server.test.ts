import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { intBytes } from '../../src/core/archive/values.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { encode } from '../../src/node/encoders.ts';
import { cli } from '../support/cli.ts';
import { drain, openBytes } from '../support/corpus.ts';
import { pgRestore, Postgres } from '../support/postgres.ts';
import { buildArchive, noise } from '../support/synthetic.ts';
import { describeWithPostgres } from '../support/tools.ts';

const UNUSUAL_VALUES = {
  'numeric(3,-2)': ['12300', 'NaN'],
  'numeric(2,5)': ['0.00012'],
  'numeric(5,5)': ['-0.12345', '0'],
  numeric: ['1e1000', '-Infinity', '1e-900'],
  real: ['1e-45', '-0', '3.4e38'],
  'double precision': ['5e-324', '1e15', 'NaN'],
  '"char"': ['\\377', ''],
  bpchar: ['longer than one'],
  'char(3)': ['😀😀😀', '\\\\\\', '\t\n\r'],
  'varchar(2)': ['\\N', 'é́'],
  date: ['4713-01-01 BC', '5874897-12-31', '-infinity'],
  'timestamp(0)': ['294276-12-31 23:59:59', '0001-01-01 BC'],
  'timestamptz(3)': ['1800-01-01 00:00+00', '0044-03-15 12:00+00 BC'],
  time: ['24:00'],
  'timetz(2)': ['00:00:00.01-15:59:59'],
  'interval year to month': ['-1-2'],
  json: [' {"a" :\n"\\u0000\\ud800", "a": 1E+9999} ', '-0'],
  jsonb: ['1e400', '[[[[[]]]]]'],
  bytea: ['', '\\x5c78'],
  'bit varying': [''],
  'int[]': ['[-2:-1]={1,2}', '{}'],
  'box[]': ['{(1,1),(0,0);(2,2),(0,0)}'],
  oidvector: ['1 2'],
  odd_enum: ['', "it's", 'back\\slash', 'line\nend', '\\N', 'a|b', 'é'],
  'public."integer"': ['no number'],
  'public.date': ['(1,x)'],
  short_list: ['{abc}'],
  int4multirange: ['{[1,3)}'],
};

describeWithPostgres('with a real server', () => {
  let pg, folder;
  beforeAll(() => {
    pg = new Postgres({ timezone: 'Europe/Amsterdam', datestyle: 'German', bytea_output: 'escape' });
    folder = mkdtempSync(join(tmpdir(), 'salvage-'));
  });
  afterAll(() => {
    pg.stop();
    rmSync(folder, { recursive: true });
  });

  function databaseWith(sql) {
    const database = pg.createDatabase();
    pg.psql(database, sql);
    return database;
  }

  async function repair(bytes, ...args) {
    const [source, out] = [join(folder, 'in'), join(folder, 'out')];
    writeFileSync(source, bytes);
    return { out, ...(await cli('repair', source, '-f', out, '--force', ...args)) };
  }

  test('every value that it prints is sound', async () => {
    const tables = Object.entries(UNUSUAL_VALUES).map(
      ([type, values], at) =>
        `CREATE TABLE t${at} (v ${type}); INSERT INTO t${at} VALUES (NULL), ${values.map((value) => `($$${value}$$)`)};`,
    );
    const database = databaseWith(`
      CREATE TYPE odd_enum AS ENUM (${UNUSUAL_VALUES.odd_enum.map((label) => `$$${label}$$`)});
      CREATE DOMAIN public."integer" AS text;
      CREATE TYPE public.date AS (a int, b text);
      CREATE DOMAIN short_list AS varchar(3)[];
      ${tables.join('\n')}`);
    pg.psql(database, `ALTER DATABASE ${database} SET standard_conforming_strings = off`);
    for (const args of [
      ['-Fc'],
      ['-Fc', '--inserts'],
      ['--extra-float-digits=-15', '--binary-upgrade'],
      [],
    ]) {
      const { problems } = await verifyDump(await openBytes(pg.dump(database, ...args)));
      expect(problems.map(({ message }) => message)).toEqual([]);
    }
  });

  test('a row with many NULLs before a rare value is checked in a moment', async () => {
    const columns = Array.from({ length: 60 }, (_, at) => `c${at} varchar(9)`);
    const database = databaseWith(
      `CREATE TABLE t (${columns}, n int); INSERT INTO t (n) VALUES (2000000000)`,
    );
    expect((await verifyDump(await openBytes(pg.dump(database, '-Fc')))).verdict).toBe('sound');
  });

  test('text in an encoding that cannot be decoded is not too long', async () => {
    const database = databaseWith("CREATE TABLE t (v varchar(2)); INSERT INTO t VALUES ('中文')");
    expect((await verifyDump(await openBytes(pg.dump(database, '-Fc', '-E', 'EUC_TW')))).problems).toEqual(
      [],
    );
  });

  test('salvage keeps the complete rows of an INSERT that is cut', async () => {
    const database = databaseWith(
      `CREATE TABLE t AS SELECT i, E'),\\n\\t(;' AS "a (b)" FROM generate_series(1, 500) i`,
    );
    const whole = pg.dump(database, '-Fc', '-Z0', '--column-inserts', '--rows-per-insert=300');
    for (const row of [200, 400]) {
      const { out, stderr } = await repair(
        whole.subarray(0, whole.indexOf(`\x03\0\0\0${row + 1}`) + 7),
        '--salvage',
      );
      expect(stderr).toContain(`keeps its first ${row} rows`);
      expect(pg.psql(pg.restore(out), 'SELECT count(*) FROM t')).toBe(String(row));
    }
  });

  test('salvage leaves out a foreign key onto a table whose data entry is lost', async () => {
    const bytes = pg.dump(
      databaseWith(`CREATE TABLE b_parent (id int PRIMARY KEY); CREATE TABLE a_child (id int REFERENCES b_parent);
        INSERT INTO b_parent VALUES (1); INSERT INTO a_child VALUES (1)`),
      '-Fc',
    );
    const { id } = (await openBytes(bytes)).archive.entries.findLast(({ hasData }) => hasData);
    bytes[bytes.indexOf(Buffer.concat([intBytes(id), intBytes(1)])) + 14] = 0xff;
    const { out, stderr } = await repair(bytes, '--salvage');
    expect(stderr).toMatch(/Lost: The foreign key/);
    expect(pg.psql(pg.restore(out), 'SELECT count(*) FROM a_child')).toBe('1');
  });

  test('salvage handles partitions, and a view on lost rows', async () => {
    const database = databaseWith(`
      CREATE TABLE z (id int PRIMARY KEY) PARTITION BY RANGE (id);
      CREATE TABLE z1 PARTITION OF z FOR VALUES FROM (0) TO (100);
      CREATE TABLE z2 PARTITION OF z DEFAULT;
      CREATE TABLE a (id int REFERENCES z) PARTITION BY HASH (id);
      CREATE TABLE a1 PARTITION OF a FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      INSERT INTO z SELECT generate_series(1, 500); INSERT INTO a VALUES (500);
      CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM z`);
    const whole = pg.dump(database, '-Fc', '-Z0', '--load-via-partition-root', '--statistics');
    const { out } = await repair(whole.subarray(0, whole.lastIndexOf('401\n')), '--salvage');
    expect(pg.psql(pg.restore(out, '-j', '2'), 'TABLE m')).toBe('400');
  });

  test('salvage of plain SQL keeps its CREATE DATABASE, and says that the end is lost', async () => {
    const database = databaseWith('CREATE TABLE t AS SELECT 1 AS id; CREATE INDEX ON t (id)');
    const whole = pg.dump(database, '--create');
    const { out, stderr } = await repair(whole.subarray(0, whole.indexOf('CREATE INDEX')), '--salvage');
    expect(stderr).toMatch(/^.*Lost: .*indexes/m);
    pg.psql('postgres', `DROP DATABASE ${database}`);
    pg.psql('postgres', readFileSync(out));
    expect(pg.psql(database, 'TABLE t')).toBe('1');
  });

  test('salvage of a cut pg_dumpall file makes its databases', async () => {
    const server = new Postgres();
    try {
      server.psql(server.createDatabase('zoo'), 'CREATE TABLE t AS SELECT generate_series(1, 500) AS id');
      const whole = server.run('pg_dumpall', ['--no-tablespaces']);
      const { out } = await repair(whole.subarray(0, whole.lastIndexOf('\n401\n') + 1), '--salvage');
      pg.psql('postgres', readFileSync(out, 'utf8').replace(/^CREATE ROLE .*/gm, ''));
      expect(pg.psql('zoo', 'SELECT count(*) FROM t')).toBe('400');
    } finally {
      server.stop();
    }
  });

  test('a repair does not pass off a plain dump that failed as sound', async () => {
    const whole = String(pg.dump(databaseWith('CREATE TABLE t AS SELECT 1 AS id')));
    const failed = whole.replace('CREATE TABLE', 'pg_dump: error: query failed\nCREATE TABLE');
    expect(await repair(failed)).toMatchObject({ status: 1, stderr: expect.stringMatching(/--salvage/) });
  });

  test.runIf(process.platform !== 'win32')('a repair does not replace a pipe or device', async () => {
    const fifo = join(folder, 'fifo');
    execFileSync('mkfifo', [fifo]);
    expect((await repair(buildArchive([]).bytes, '-f', fifo)).status).toBe(2);
    expect(statSync(fifo).isFIFO()).toBe(true);
  });

  test('pg_restore reads lz4 blocks that have a match just before their end', async () => {
    for (const fromEnd of [10, 11]) {
      const rows = Buffer.from(
        noise(32768, 1)
          .toString('hex')
          .replace(/./g, (digit, at) => (at < 65000 ? 'x' : digit)),
      );
      rows.write('REPEATED', 65536 - fromEnd - 9);
      rows.write('REPEATED', 65536 - fromEnd);
      rows.fill('y', 65536 - 200, 65536 - fromEnd - 9);
      const path = join(folder, 'lz4.dump');
      const chunks = [await drain(encode('lz4', [rows]))];
      writeFileSync(path, buildArchive([{ id: 1, chunks }], { codec: 'lz4' }).bytes);
      expect(pgRestore('-f', '-', path).includes(rows)).toBe(true);
    }
  });
});
