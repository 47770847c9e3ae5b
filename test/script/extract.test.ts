import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { quoteArgument, quoteCommand, quoteLiteral, quoteQualified } from '../../src/core/base/quoting.ts';
import { extractSql, optionsFor } from '../../src/core/script/extract.ts';
import { parseFilter } from '../../src/core/script/option-files.ts';
import { restoreCommand } from '../../src/core/script/pg-restore-command.ts';
import { select } from '../../src/core/script/selection.ts';
import { displaySql } from '../../src/core/script/statements.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain, openBytes, openCorpus } from '../support/corpus.ts';
import { pgRestore } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const KITCHEN = corpusPath('archives/pg18-gzip.dump');
const dump = await openCorpus('archives/pg18-gzip.dump');
const { archive } = dump;
afterAll(() => dump.close());

const find = (type, name) =>
  archive.entries.find((entry) => entry.type === type && entry.qualifiedName === name);
const table = (name) => ({ ids: [find('TABLE', name).id] });
const typesOf = async (extraction) =>
  new Set(select(archive, await optionsFor(archive, extraction)).map(({ entry }) => entry.type));

test('a table comes with what lies beneath it', async () => {
  expect([...(await typesOf(table('app.people')))]).toEqual(
    expect.arrayContaining([
      'TABLE DATA',
      'INDEX',
      'FK CONSTRAINT',
      'TRIGGER',
      'SEQUENCE SET',
      'COMMENT',
      'ACL',
    ]),
  );
  expect([...(await typesOf({ ...table('app.people'), content: 'data' }))]).toEqual([
    'TABLE DATA',
    'SEQUENCE SET',
  ]);
  expect(await typesOf({ ...table('app.events'), content: 'definition' })).toEqual(
    new Set(['TABLE', 'TABLE ATTACH', 'INDEX', 'INDEX ATTACH']),
  );
  expect(await typesOf({ schemas: ['a.b'] })).toEqual(new Set(['SCHEMA', 'TABLE', 'TABLE DATA']));
});

test('shows the SQL of one entry with its owner', () => {
  expect(displaySql(find('TABLE', 'a.b.c'))).toMatch(
    /^CREATE TABLE [^]*\);\n\nALTER TABLE .* OWNER TO postgres;\n$/,
  );
});

test.each([
  ['enc-sjis.dump', 'shift_jis', 'SJIS'],
  ['enc-win1251.dump', 'windows-1251', 'WIN1251'],
])('converts %s to UTF-8 and says so', async (name, label, declared) => {
  const other = await openCorpus(`archives/${name}`);
  const script = (utf8) => drain(extractSql(other.archive, { utf8, restrictKey: 'k' }));
  const expected = new TextDecoder(label).decode(await script(false)).replace(`'${declared}'`, "'UTF8'");
  expect((await script(true)).toString()).toBe(expected);
  await other.close();
});

test('warns when a byte means nothing in a code page', async () => {
  const { archive } = await openBytes(
    Buffer.from("SET client_encoding = 'WIN1252';\nINSERT INTO t VALUES ('caf\xe9 \x81');\n", 'latin1'),
  );
  const codes = [];
  await drain(extractSql(archive, { utf8: true }, { onNotice: ({ code }) => codes.push(code) }));
  expect(codes).toEqual(['inexact-text']);
});

test('warns when bytes are not text', async () => {
  const other = await openCorpus('archives/enc-sqlascii.dump');
  const codes = [];
  await drain(extractSql(other.archive, { utf8: true }, { onNotice: ({ code }) => codes.push(code) }));
  expect(codes).toEqual(['inexact-text']);
  await other.close();
});

test('uses flags for a pg_restore command where they are exact', async () => {
  const extraction = { ...table('Odd Names.say "hi" it\'s'), content: 'data' };
  const { command } = await restoreCommand(archive, extraction, { path: 'my shop.dump', shell: 'posix' });
  expect(command).toBe(`pg_restore --data-only -n 'Odd Names' -t 'say "hi" it'\\''s' -f - 'my shop.dump'`);
  expect((await restoreCommand(archive, extraction, { path: 'x', shell: 'powershell' })).list).toBeDefined();
});

describeWithPostgres('the list of an extraction', () => {
  test('makes pg_restore write the same script', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'dumpscope-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const extraction = { ...table('app.people'), withDependencies: true, restrictKey: 'k' };
    const { command, list } = await restoreCommand(archive, extraction, { path: 'x', shell: 'posix' });
    expect(command).toBe('pg_restore -L restore.list -f - x');
    writeFileSync(join(folder, 'list'), list);
    const theirs = pgRestore('--restrict-key=k', '-L', join(folder, 'list'), '-f', '-', KITCHEN);
    expect((await drain(extractSql(archive, extraction))).toString()).toBe(theirs.toString());
  });
});

test('quotes for SQL and PowerShell', () => {
  expect(quoteQualified('order', 'a"B')).toBe('"order"."a""B"');
  expect(quoteLiteral("it's \\", false)).toBe("'it''s \\\\'");
  expect(quoteArgument('it\u2019s $x', 'powershell')).toBe("'it\u2019\u2019s $x'");
});

test.skipIf(process.platform === 'win32')('a shell gets the very words that were quoted', () => {
  const words = ['', "it's", '$HOME `id` *', 'a\nb', '~', '#\\"'];
  const output = execFileSync('sh', ['-c', quoteCommand(['printf', '%s|', ...words], 'posix')]);
  expect(output.toString()).toBe(`${words.join('|')}|`);
});

test('reads a filter file', () => {
  expect(parseFilter('# note\r\nINCLUDE function add( a,b ) # why\n\nexclude schema Odd  Names')).toEqual([
    ['functions', 'add(a, b)'],
    ['excludedSchemas', 'Odd Names'],
  ]);
  expect(() => parseFilter('\nexclude table t')).toThrow('Line 2');
});

test('hints at a name that matches nothing', async () => {
  const { status, stderr } = await cli('sql', '-t', 'app.people', KITCHEN);
  expect([status, stderr]).toEqual([0, expect.stringContaining('-n app -t people')]);
  expect((await cli('sql', '-t', 'nothing', '--strict-names', KITCHEN)).status).toBe(1);
});

test('refuses a connection option by name', async () => {
  expect(await cli('sql', '-d', 'shop', KITCHEN)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--dbname'),
  });
});

test('chooses entries by id, under a new key each time', async () => {
  const run = () => cli('sql', '--id', String(find('INDEX', 'app.people_lower').id), KITCHEN);
  const { stdout } = await run();
  expect(stdout.match(/^-- Name: \w+/gm)).toEqual(['-- Name: people_lower']);
  expect(stdout).toMatch(/^\\restrict [A-Za-z0-9]{63}$/m);
  expect((await run()).stdout).not.toBe(stdout);
});

test.skipIf(process.platform === 'win32')("a list gives its date in the reader's zone", async () => {
  vi.stubEnv('TZ', 'Europe/Berlin');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await cli('list', KITCHEN)).stdout).toMatch(/^; Archive created at .* (CES?T|GMT\+[12])$/m);
});
