import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { history, open } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

/** Each night's changes, and how it is dumped. */
const NIGHTS = {
  'empty.dump': ['CREATE TABLE other ()', '-Fc'],
  '1.dump': [
    `CREATE TABLE users (id int PRIMARY KEY, email text, phone text, seen timestamptz, photo bytea);
     CREATE TABLE tags (name text, seen timestamptz); INSERT INTO tags VALUES ('a', '2026-01-01'), ('a', '2026-01-01');
     INSERT INTO users VALUES (1, 'one', '1', '2026-01-01', 'x')`,
    '-Fc',
  ],
  '2.sql': ["INSERT INTO users VALUES (42, 'old@x', E'+1\\n2', '2026-01-01', 'x')", '-Fp'],
  '3.tar': [
    "ALTER DATABASE postgres SET timezone = 'Asia/Tokyo'; ALTER DATABASE postgres SET bytea_output = escape",
    '-Ft',
  ],
  '4.sql': [
    `UPDATE users SET phone = NULL, email = 'new@x' WHERE id = 42; UPDATE users SET seen = '2026-02-02 00:00Z' WHERE id = 1;
     UPDATE tags SET seen = now(); ALTER TABLE users ALTER email SET DEFAULT 'none'`,
    '--inserts',
  ],
  '5.dump': [
    "DELETE FROM users WHERE id = 42; INSERT INTO users (id) VALUES (7); INSERT INTO tags VALUES ('b')",
    '-Fc',
  ],
};

describeWithPostgres('a series of dumps', () => {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-history-'));
  const paths = (...names) => names.map((name) => join(folder, name));
  const ALL = ['1.dump', '2.sql', '3.tar', '4.sql', '5.dump'];
  async function events(names, ...args) {
    const { stdout, ...rest } = await cli('history', ...paths(...names), '--json', ...args);
    const list = JSON.parse(stdout);
    return { ...rest, list, brief: list.map(({ file, change }) => `${basename(file)} ${change}`) };
  }

  beforeAll(() => {
    const pg = new Postgres();
    for (const [at, [name, [sql, format]]] of Object.entries(NIGHTS).entries()) {
      pg.psql('postgres', sql);
      const bytes = pg.dump('postgres', format);
      // The header's second, minute and hour, so that the dumps need not wait for the clock.
      if (format !== '-Fp' && format !== '--inserts')
        [0, 0, at].forEach((value, field) => (bytes[bytes.indexOf('PGDMP') + 13 + 5 * field] = value));
      writeFileSync(join(folder, name), bytes);
    }
    pg.stop();
    const whole = readFileSync(join(folder, '2.sql'), 'latin1');
    writeFileSync(join(folder, 'cut.sql'), whole.slice(0, whole.indexOf('42\told')), 'latin1');
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test('history says when a row came, changed and went, whatever the format or time zone', async () => {
    const { status, stderr, brief, list } = await events(ALL, '-t', 'users', '--where', 'id = 42');
    expect([status, stderr, brief]).toEqual([0, '', ['2.sql added', '4.sql changed', '5.dump removed']]);
    expect(list[1]).toEqual({
      file: join(folder, '4.sql'),
      created: null,
      change: 'changed',
      key: { id: '42' },
      columns: { email: { old: 'old@x', new: 'new@x' }, phone: { old: '+1\n2', new: null } },
    });
    expect(list[2]).toMatchObject({
      created: expect.stringMatching(/ 05:00:00$/),
      columns: { email: { old: 'new@x', new: null } },
    });
    expect(await history(paths(...ALL), 'users', { where: 'id = 42', cache: false })).toEqual(list);
    expect((await cli('history', ...paths(...ALL), '-t', 'users', '--where', 'id = 42')).stdout).toMatch(
      /3.tar: no change\n.*4.sql\n {2}changed {2}id = 42\n {4}email: 'old@x' → 'new@x'\n/,
    );
  });

  test('history follows a row that no longer meets the condition', async () => {
    const { brief } = await events(ALL, '-t', 'users', '--where', "email = 'old@x'");
    expect(brief).toEqual(['2.sql added', '4.sql changed', '5.dump removed']);
  });

  test('history orders dumps by their own dates', async () => {
    const { brief } = await events(['5.dump', '1.dump', '3.tar'], '-t', 'users', '--where', 'id = 42');
    expect(brief).toEqual(['3.tar added', '5.dump removed']);
  });

  test('history takes a dump that is cut, missing or without the table for a gap', async () => {
    const args = ['-t', 'users', '--where', 'id = 42'];
    const damaged = await events(['2.sql', 'cut.sql', 'lost.sql', '4.sql'], ...args);
    expect([damaged.status, damaged.brief]).toEqual([1, ['2.sql added', '4.sql changed']]);
    expect(damaged.stderr).toMatch(/cut.sql is a gap[^]*lost.sql is a gap/);
    const lacking = await events(['2.sql', 'empty.dump', '4.sql'], ...args);
    expect(lacking).toMatchObject({
      status: 0,
      brief: damaged.brief,
      stderr: expect.stringContaining('no table "users"'),
    });
  });

  test('history counts the copies of a row without a key, and refuses a wrong name', async () => {
    const { brief, stderr } = await events(['1.dump', '3.tar'], '-t', 'tags');
    expect([brief, stderr]).toEqual([['1.dump added', '1.dump added'], expect.stringContaining('no key')]);
    expect((await cli('history', ...paths(...ALL), '-t', 'user')).status).toBe(2);
    expect((await cli('history', ...paths('1.dump'), '-t', 'users', '--where', 'nope = 1')).status).toBe(2);
    expect((await events(ALL, '-t', 'users', '--where', 'id = 0')).status).toBe(1);
  });

  test('diff shows values, and what changed in a definition', async () => {
    const { stdout } = await cli('diff', ...paths('2.sql', '4.sql'), '--rows', '-t', 'users');
    expect(stdout).toContain("  -    email text,\n  +    email text DEFAULT 'none'::text,\n");
    expect(stdout).toContain(
      "  changed  id = 42\n    email: 'old@x' → 'new@x'\n    phone: '+1\\n2' → NULL\n",
    );
    const json = JSON.parse((await cli('diff', ...paths('2.sql', '5.dump'), '--rows', '--json')).stdout);
    const users = json.tables.find(({ name }) => name === 'users');
    expect(users.changes.map(({ change, key }) => `${change} ${key.id}`)).toEqual([
      'changed 1',
      'added 7',
      'removed 42',
    ]);
    expect(json.schema[0].definition.new).toContain("DEFAULT 'none'");
    const [before, after] = await Promise.all(
      paths('2.sql', '5.dump').map((path) => open(path, { cache: false })),
    );
    expect((await before.diff(after, { rows: true })).tables).toEqual(json.tables);
    await Promise.all([before.close(), after.close()]);
  });

  test.each([
    [['-t', 'users', '--where', "email = 'old@x'"], '4.sql', ['users 0 0 1']],
    [['-t', 'users', '--where', 'id in (7, 8)'], '5.dump', ['users 1 0 0']],
    [['-t', 'users', '--where', 'id = 9'], '5.dump', []],
    [['--ignore-column', 'seen'], '5.dump', ['tags 1 0 0', 'users 1 1 0']],
    [['--ignore-column', 'users.seen', '--ignore-column', 'email,phone'], '4.sql', ['tags 2 2 0']],
  ])('diff %j counts only what was asked', async (args, newer, expected) => {
    const { status, stdout } = await cli('diff', ...paths('2.sql', newer), '-a', '--json', ...args);
    const counts = JSON.parse(stdout).tables.map(({ name, added, removed, changed }) =>
      [name, added, removed, changed].join(' '),
    );
    expect([status, counts]).toEqual([Math.min(expected.length, 1), expected]);
  });

  test('diff refuses a condition without a table, and a column that no table has', async () => {
    for (const args of [
      ['--where', 'id = 1'],
      ['--ignore-column', 'sen'],
    ])
      expect((await cli('diff', ...paths('1.dump', '2.sql'), ...args)).status).toBe(2);
  });
});

test('the library writes the script of undo', async () => {
  const dump = await open(corpusPath('saas/saas.dump'), { cache: false });
  const written = await cli(
    'undo',
    corpusPath('saas/saas.dump'),
    '-t',
    'tenants',
    '--where',
    'id = 3',
    '--deleted',
  );
  expect((await drain(dump.undo('tenants', { where: 'id = 3' }))).toString()).toBe(written.stdout);
  await dump.close();
});
