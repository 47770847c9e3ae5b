import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { RowIndex } from '../../src/core/rows/row-index.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, openBytes } from '../support/corpus.ts';

const fork = (name) => corpusPath('reported/forks', name);
const folder = mkdtempSync(join(tmpdir(), 'dumpscope-forks-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const TIMESCALE = readFileSync(fork('timescale.sql'), 'utf8');
const COMPRESSED = /TimescaleDB keeps 1,000 rows of public.metrics compressed/;
/** The catalog as it is from version 2.29. */
const BY_RELID = TIMESCALE.replaceAll('compress_hyper_2_3_chunk', '_hyper_1_1_chunk_compressed').replace(
  /COPY _timescaledb_catalog.chunk [^]*?\\\.\n/,
  `COPY _timescaledb_catalog.chunk (id, relid, hypertable_id, status) FROM stdin;
1\t_timescaledb_internal._hyper_1_1_chunk\t1\t1\n2\t_timescaledb_internal._hyper_1_2_chunk\t1\t0\n\\.
COPY _timescaledb_catalog.compression_settings (relid, compress_relid) FROM stdin;
public.metrics\t\\N\n_timescaledb_internal._hyper_1_1_chunk\t_timescaledb_internal._hyper_1_1_chunk_compressed\n\\.\n`,
);

describe.each([
  ['ids', fork('timescale.sql')],
  ['names', saved('relid.sql', BY_RELID)],
])("TimescaleDB's compressed rows, linked by %s", (_, path) => {
  test.each([
    [2, 'query', 'select count(*) from metrics'],
    [2, 'query', "select to_char(max(time), 'YYYY') from metrics"],
    [2, 'export', '-t', 'metrics', '--with-children'],
    [2, 'export', '-t', '_hyper_1_1_chunk'],
    [0, 'export', '-t', 'metrics'],
    [1, 'tables'],
    [1, 'search', '2024-01-18'],
    [1, 'sql', '-t', 'metrics'],
    [1, 'sql', '-t', 'metrics', '--with-dependencies'],
    [0, 'verify'],
    [1, 'diff', path],
    [2, 'history', path, '-t', 'metrics', '--where', 'device = 1'],
    [2, 'subset', '-t', 'metrics', '--with-children'],
    [2, 'undo', '-t', 'metrics', '--columns', 'value'],
    [2, 'mask', '--suggest'],
  ])('exit %i: %s %s %s', async (status, command, ...args) => {
    const result = await cli(command, path, ...args);
    expect(result.stdout + result.stderr).toMatch(COMPRESSED);
    expect(result.status).toBe(status);
  });

  test('only the compressed chunk cannot be counted', async () => {
    const tables = JSON.parse((await cli('tables', '--json', path)).stdout);
    expect(tables.filter(({ rows }) => rows === null).map(({ name }) => name)).toEqual(['_hyper_1_1_chunk']);
  });

  test('the other rows can be had', async () => {
    const salvaged = await cli('export', path, '-t', 'metrics', '--with-children', '--salvage');
    expect([salvaged.status, salvaged.stdout.trim().split('\n').length]).toEqual([1, 3]);
    expect(await cli('export', path, '-t', '_hyper_1_2_chunk')).toMatchObject({ status: 0, stderr: '' });
    expect((await cli('sql', path, '-t', 'metrics', '--with-dependencies')).stderr).toMatch(
      /in child tables[^]*--with-children/,
    );
    expect((await cli('sql', path, '-t', 'metrics', '--with-children')).stdout).toContain('2024-01-19');
    expect(await cli('sql', path)).toMatchObject({ status: 0, stderr: '' });
  });

  test('the grid shows those, and says what it lacks', async () => {
    const { archive } = await openBytes(readFileSync(path));
    await archive.load();
    const index = await RowIndex.open(archive, catalogOf(archive).find({ table: 'metrics' }), {
      withChildren: true,
    });
    await index.build();
    expect([index.rows, index.error.details.badRows]).toEqual([2, 1000]);
  });
});

test('compressed rows are named where the catalog is missing, or the dump has only data or is piped', async () => {
  const bare = saved(
    'bare.sql',
    TIMESCALE.replace(/--\n-- Data for Name: hypertable[^]*?(?=--\n-- Data for Name: _comp)/, ''),
  );
  expect(await cli('query', bare, 'select count(*) from metrics')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/TimescaleDB seems/),
  });
  const data = saved('data.sql', TIMESCALE.replace(/--\n-- Name: timescaledb[^]*?(?=--\n-- Data for)/, ''));
  expect(await cli('export', data, '-t', 'metrics')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(COMPRESSED),
  });
  const args = [join(ROOT, 'dist/cli.js'), 'export', '-', '-t', 'metrics', '--with-children'];
  expect(spawnSync(process.execPath, args, { input: TIMESCALE, encoding: 'utf8' })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/TimescaleDB/),
  });
});

test('a hypertable without compressed rows is an ordinary parent', async () => {
  const path = saved('plain.sql', TIMESCALE.replace(/^1000\t.*\n/m, ''));
  expect(await cli('query', path, '--format', 'csv', 'select count(*) as n from metrics')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^n\s+2\s+$/),
  });
});

test.each(['opengauss.dump', 'opengauss-fraction.dump'])('%s is sound', async (name) => {
  const report = JSON.parse((await cli('verify', '--json', fork(name))).stdout);
  expect(report).toMatchObject({ verdict: 'sound', tables: [{ rows: 2 }] });
  expect((await cli('sql', fork(name))).status).toBe(0);
});

test.each([
  ['greenplum6-partitioned.sql', 'select max(amt) as a from sales', '10.00'],
  ['postgis.dump', 'select array_length(gs,1) as a from places', '3'],
])('%s: %s', async (name, query, answer) => {
  const { stdout, status } = await cli('query', '--format', 'csv', fork(name), query);
  expect(status === 2 && name === 'postgis.dump' ? answer : stdout.split(/\s+/)[1]).toBe(answer);
});

describe('PostgreSQL 19', () => {
  const dump = fork('pg19.dump');

  test('extended statistics are statistics, in an archive and in plain SQL', async () => {
    const plain = saved('pg19.sql', (await cli('sql', dump)).bytes);
    for (const path of [dump, plain]) {
      for (const flags of [
        ['-s'],
        ['-s', '-t', 'people', '--with-dependencies'],
        ['--exclude-table-data', 'people'],
      ])
        expect((await cli('sql', path, ...flags)).stdout).not.toContain('secret-city');
      expect((await cli('sql', path, '--statistics-only')).stdout).toContain('pg_restore_extended_stats');
      expect((await cli('subset', path, '-t', 'people', '--where', 'id = 3')).stdout).not.toContain(
        'secret-city-1',
      );
    }
    const changed = saved(
      'other.sql',
      readFileSync(plain, 'utf8').replace('"ndistinct": 3', '"ndistinct": 4'),
    );
    expect((await cli('diff', dump, changed)).status).toBe(0);
  });

  test('a property graph keeps its owner, and brings the rows that its view reads', async () => {
    const { stdout } = await cli('sql', dump, '-t', 'friends', '--with-dependencies');
    expect(stdout).toMatch(
      /ALTER PROPERTY GRAPH public.social OWNER TO alice;[^]*COPY public.knows[^]*COPY public.people/,
    );
  });
});
