import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { MANIFEST } from '../../scripts/lib/paths.js';
import { capture } from '../../scripts/lib/processes.js';
import { TARGETS, thisTarget } from '../../scripts/lib/vsix.js';
import { EngineProcess } from '../../src/extension/engine-process.ts';
import { SAMPLE } from '../support/corpus.ts';
import { packagedExtension } from '../support/vsix.ts';

describe("this platform's .vsix", () => {
  const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-unpacked-'));
  let names: string[];

  beforeAll(async () => {
    const files = Object.entries(unzipSync(readFileSync(await packagedExtension())));
    for (const [name, bytes] of files) {
      mkdirSync(dirname(join(scratch, name)), { recursive: true });
      writeFileSync(join(scratch, name), bytes);
    }
    names = files.map(([name]) => name.replace(/^extension\//, ''));
  });
  afterAll(() => rmSync(scratch, { recursive: true, force: true }));

  it('holds the programs, the sample, the licences and every file that the manifest names', () => {
    const named = JSON.stringify(MANIFEST).match(/(?<="(\.\/)?)(dist|media)\/[^"]+/g)!;
    const loaded = [
      'dist/engine.js',
      'dist/webview/main.js',
      'dist/webview/main.css',
      'dist/webview/codicon.ttf',
    ];
    const other = ['media/sample/bookshop.dump', 'LICENSE.txt', 'dist/THIRD-PARTY-NOTICES.txt'];
    expect([...named, ...loaded, ...other].filter((name) => !names.includes(name))).toEqual([]);
  });

  it('is under 60 MB', async () => {
    expect(statSync(await packagedExtension()).size).toBeLessThan(60e6);
  });

  it('has pages with no dead link or picture, and the manual beside them', () => {
    const targets = (page: string) =>
      [...readFileSync(join(scratch, 'extension', page), 'utf8').matchAll(/\]\(([^)]{1,15})/g)].map(
        ([, to]) => to,
      );
    const all = [...targets('readme.md'), ...targets('changelog.md')];
    expect(all.filter((to) => !/^(https:|#)/.test(to))).toEqual([]);
    expect(names).toEqual(expect.arrayContaining(['docs/editor.md', 'docs/screenshots/data.png']));
  });

  it('holds a PostgreSQL that restores, with PostGIS and pgvector', () => {
    const script = join(scratch, 'places.sql');
    writeFileSync(
      script,
      `CREATE EXTENSION postgis WITH SCHEMA public; CREATE EXTENSION vector WITH SCHEMA public;
       CREATE TABLE public.places (v public.vector(2), at public.geometry
         CHECK (public.st_x(public.st_transform(at, 3857)) > 100000));
       COPY public.places (v, at) FROM stdin;\n[1,2]\tSRID=4326;POINT(1 2)\n\\.\n`,
    );
    const args = [join(scratch, 'extension/dist/cli.js'), 'verify', '--no-cache', '--trial-restore', script];
    expect(capture(process.execPath, args)).toContain('Passed --trial-restore: 4 entries restored');
  });

  it('loads neither PostgreSQL, DuckDB nor the S3 SDK to activate and show an overview', async () => {
    // The bundler names each source in a comment, and V8 lists every script that a process ran.
    const heavy = /^\/\/ .*(node_modules\/@(aws-sdk|electric-sql)\/|src\/node\/postgres\/)/m;
    const coverage = join(scratch, 'coverage');
    const dist = join(scratch, 'extension/dist');
    const engine = new EngineProcess(join(dist, 'engine.js'), console.error, { NODE_V8_COVERAGE: coverage });
    await engine.peer.call('open', { path: SAMPLE, cache: false });
    for (const method of ['dump.load', 'overview.facts', 'overview.tables'])
      await engine.peer.call('relay', { method, params: null });
    await engine.peer.call('relay', { method: 'overview.measure', params: { all: false } });
    const { pid } = engine;
    engine.stop();
    await expect
      .poll(() => spawnSync(process.execPath, ['-e', `process.kill(${pid}, 0)`]).status, { timeout: 60_000 })
      .toBe(1);

    const loaded = readdirSync(coverage)
      .flatMap((name) => JSON.parse(readFileSync(join(coverage, name), 'utf8')).result)
      .flatMap(({ url }) => (url.startsWith('file:') ? fileURLToPath(url) : []));
    expect(loaded.map((path) => basename(path))).toContain('engine.js');
    const isHeavy = (path: string) =>
      /@duckdb|postgres.server/.test(path) || heavy.test(readFileSync(path, 'utf8'));
    expect([...loaded, join(dist, 'extension.cjs')].filter(isHeavy)).toEqual([]);
    expect(readFileSync(join(dist, 'extension.cjs'), 'utf8')).not.toContain('@duckdb');
    const chunks = readdirSync(dist).flatMap((name) => (name.endsWith('.js') ? join(dist, name) : []));
    expect(isHeavy(join(dist, 'postgres/server.js')) && chunks.some(isHeavy)).toBe(true);
  });

  it('gives the licence of the packages in its bundles', () => {
    const notices = readFileSync(join(scratch, 'extension/dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const name of ['preact', 'iconv-lite', '@vscode/codicons']) expect(notices).toContain(`\n${name} `);
    for (const text of [
      'PostgreSQL Global Development Group',
      'GNU GENERAL PUBLIC LICENSE',
      'GEOS',
      'pgvector',
      'ICU',
    ])
      expect(notices).toContain(text);
  });

  it('holds one DuckDB, which loads from beside the engine', () => {
    const binding = `dist/node_modules/@duckdb/node-bindings-${TARGETS[thisTarget()]}/duckdb.node`;
    expect(names.filter((name) => name.endsWith('.node'))).toEqual([binding]);

    const script = join(scratch, 'extension/dist/ask.js');
    writeFileSync(
      script,
      `import { DuckDBConnection } from '@duckdb/node-api';
       const answer = await (await DuckDBConnection.create()).runAndReadAll('SELECT 6 * 7');
       process.stdout.write(String(answer.getRows()));`,
    );
    expect(capture(process.execPath, [script])).toBe('42');
  });
});
