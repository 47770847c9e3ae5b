import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, describe, expect, it } from 'vitest';
import { MANIFEST, ROOT } from '../../scripts/lib/paths.js';
import { capture, findPrograms, npmCommand } from '../../scripts/lib/processes.js';
import { corpusPath, expectedOutput } from '../support/corpus.ts';

const INSTALL_TIMEOUT = 600_000;
const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-npm-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const npm = (cwd: string, ...args: string[]) => promisify(execFile)(...npmCommand(args), { cwd });

/** Installs the package into a new project, and returns that project's folder. */
async function install(name: string, specification: string): Promise<string> {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  const quietly = ['--prefer-offline', '--no-audit', '--no-fund'];
  await npm(project, 'install', '--prefix', project, ...quietly, specification);
  return project;
}

/** A repository of the working tree as it is now, so that changes not yet committed are tested too. */
function snapshotRepository(): string {
  const repository = join(scratch, 'repository');
  const listing = capture('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
  });
  for (const path of listing.split('\0')) {
    if (!path || path.startsWith('test/corpus/') || !existsSync(join(ROOT, path))) continue;
    cpSync(join(ROOT, path), join(repository, path));
  }
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Snapshot']]) {
    capture('git', args, { cwd: repository });
  }
  return repository;
}

function expectWorkingCli(project: string): void {
  const [program] = findPrograms('dumpscope', [join(project, 'node_modules/.bin')]);
  expect(program).toContain(project);
  const dumpscope = (...args) => capture(program, [...args, '--no-cache'], { cwd: project });

  for (const name of ['pg18-gzip-piped', 'pg18-lz4', 'pg18-zstd', 'enc-sjis']) {
    const path = `archives/${name}.dump`;
    expect(dumpscope('sql', '--restrict-key=dumpscope', corpusPath(path))).toBe(
      expectedOutput(path, 'sql').toString(),
    );
  }
  expect(dumpscope('export', '-t', 'depots', join(ROOT, 'media/sample/bookshop.dump'))).toContain(
    'RTM,Rotterdam',
  );
  const query = 'SELECT count(*) FROM sales.orders';
  expect(dumpscope('query', join(ROOT, 'media/sample/bookshop.dump'), query)).toBe('count\n16000\n');
  expect(dumpscope('mask', '--suggest', join(ROOT, 'media/sample/bookshop.dump'))).toContain(
    'customers.email: email',
  );

  const installed = join(project, 'node_modules', MANIFEST.name);
  expect(readdirSync(installed)).toContain('LICENSE');
  expect(readdirSync(join(installed, 'media'))).toEqual(['mask-rules.schema.json']);
  expect(readdirSync(installed)).not.toContain('src');
  expect(readdirSync(join(installed, 'dist'))).toContain('THIRD-PARTY-NOTICES.txt');
}

const PROGRAM = `
import { DumpError, open, type Row, type Table } from 'dumpscope';

const dump = await open(${JSON.stringify(join(ROOT, 'media/sample/bookshop.dump'))}, { cache: false });
const tables: Table[] = await dump.tables({ signal: new AbortController().signal });
const depots: Row[] = [];
for await (const row of dump.rows('depots', { limit: 1 })) depots.push(row);
const { rows } = await dump.query('select count(*) from sales.orders');
const { engine } = await dump.query("select to_char(4, 'RN')");
// @ts-expect-error: the archive is private
const archive: unknown = dump.archive;
const code = await dump.query('select nothing').catch((error) => error instanceof DumpError && error.code);
await dump.close();
console.log(JSON.stringify([tables.find(({ name }) => name === 'orders')?.rows, depots.length, rows, engine, archive, code]));
`;

function expectWorkingLibrary(project: string): void {
  writeFileSync(join(project, 'program.mts'), PROGRAM);
  const node = (...args) => capture(process.execPath, args, { cwd: project });
  const compiler = join(ROOT, 'node_modules/typescript/bin/tsc');
  node(compiler, '--strict', '--module', 'nodenext', '--target', 'es2022', 'program.mts');
  expect(JSON.parse(node('program.mjs'))).toEqual([
    16000,
    1,
    [{ count: '16000' }],
    'postgres',
    null,
    'query',
  ]);
  expect(node('--no-warnings', '-p', "typeof require('dumpscope').open")).toBe('function\n');
}

describe('the package, installed outside the checkout', { timeout: INSTALL_TIMEOUT }, () => {
  it('works from a tarball', async () => {
    await npm(ROOT, 'pack', '--pack-destination', scratch);
    const project = await install('from-tarball', join(scratch, `${MANIFEST.name}-${MANIFEST.version}.tgz`));
    expectWorkingCli(project);
    expectWorkingLibrary(project);
  });

  it('works from a git URL', async () => {
    const project = await install('from-git', `git+${pathToFileURL(snapshotRepository())}`);
    expectWorkingCli(project);
    expectWorkingLibrary(project);
  });
});
