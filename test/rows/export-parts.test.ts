import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';

const folder = mkdtempSync(join(tmpdir(), 'dumpscope-export-'));
afterAll(() => rmSync(folder, { recursive: true }));

const FORMS = [
  'archives/pg18-gzip-piped.dump',
  'archives/pg9.5-gzip.dump',
  'archives/pg18-dir-lz4',
  'archives/pg18.tar',
  'plain/pg18.sql',
];

test.each(FORMS)('saves one large object of %s', async (name) => {
  const path = join(folder, 'object');
  for (const [oid, hex] of [
    ['1001', ''],
    ['1004', '000102030405fdfeff'.repeat(3700)],
    ['4000000000', Buffer.from('high oid').toString('hex')],
  ]) {
    expect((await cli('export', corpusPath(name), '--large-object', oid, '-f', path)).status).toBe(0);
    expect(readFileSync(path, 'hex')).toBe(hex);
  }
});

test.each([FORMS[0], FORMS[4]])('saves a large object of %s from a pipe', (name) => {
  const args = [join(ROOT, 'dist/cli.js'), 'export', '-', '--large-object', '1002'];
  expect(
    spawnSync(process.execPath, args, { input: readFileSync(corpusPath(name)) }).stdout.toString('hex'),
  ).toBe('00ff0a0d5c27');
});

test('a large object that is not there leaves no file', async () => {
  const path = join(folder, 'none');
  const { status, stderr } = await cli('export', corpusPath(FORMS[0]), '--large-object', '7', '-f', path);
  expect([status, existsSync(path)]).toEqual([2, false]);
  expect(stderr).toContain('no large object 7');
  expect((await cli('export', corpusPath(FORMS[0]), '--large-object', '1002', '-t', 'texts')).stderr).toMatch(
    /together/,
  );
});

test('a partitioned table becomes one Parquet table, alone or in a folder', async () => {
  const [file, lake] = [join(folder, 'events.parquet'), join(folder, 'lake')];
  const flags = [
    corpusPath('archives/pg18-gzip.dump'),
    '--with-children',
    '--format',
    'parquet',
    '-n',
    'app',
  ];
  await cli('export', ...flags, '-t', 'events', '-f', file);
  await cli('export', ...flags, '--directory', lake);
  expect(readdirSync(lake).sort()).toEqual(
    ['by_mood', 'events', 'people', 'teams'].map((name) => `app.${name}.parquet`),
  );
  const connection = await (await DuckDBInstance.create()).connect();
  for (const path of [file, join(lake, 'app.events.parquet')]) {
    const result = await connection.runAndReadAll(
      `SELECT "at"::text || ' ' || kind FROM '${path}' ORDER BY 1`,
    );
    expect(result.getRows().flat()).toEqual(['2023-05-01 open', '2024-02-29 leap', '2024-12-31 close']);
  }
  connection.closeSync();
});

test('a child table with columns of its own keeps its file', async () => {
  const lake = join(folder, 'public');
  await cli('export', corpusPath('plain/pg18.sql'), '--with-children', '-n', 'public', '--directory', lake);
  expect(readFileSync(join(lake, 'public.parent.csv'), 'utf8')).toMatch(/in child/);
  expect(readFileSync(join(lake, 'public.child.csv'), 'utf8')).toMatch(/extra/);
});
