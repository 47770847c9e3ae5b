import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openBytes } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { openSession } from '../support/session.ts';
import { describeWithPostgres } from '../support/tools.ts';

describeWithPostgres("the editor's engine", () => {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-undo-'));
  const newer = { path: join(folder, 'new.dump'), fileName: 'new.dump' };
  let pg, session;
  const lines = [];
  const changesIn = (table, stretch?) => {
    const { run, index } = lines.find(({ name }) => name === table);
    return { changes: { run, index, lines: stretch } };
  };
  const tableNamed = async (name) => {
    const { archive } = await openBytes(readFileSync(join(folder, 'old.dump')));
    return archive.entries.find((entry) => entry.type === 'TABLE' && entry.name === name).id;
  };
  /** A table after the script, which is then rolled back. */
  async function after(request, table) {
    const script = String(await session.output('undo.sql', { request, dryRun: false, noTriggers: false }));
    const question = `SELECT string_agg(t::text, ' ' ORDER BY t::text) FROM ${table} t; ROLLBACK;`;
    return pg
      .psql('postgres', script.replace(/COMMIT;\n$/, question))
      .split('\n')
      .at(-1);
  }

  beforeAll(async () => {
    pg = new Postgres();
    const schema = `CREATE TABLE users (id int PRIMARY KEY, name text, phone text); CREATE TABLE tags (name text);
      INSERT INTO users VALUES (1, 'a', '1'), (2, 'b', NULL), (3, 'c', '3'), (4, 'd', '4'); INSERT INTO tags VALUES ('x'), ('x'), ('y');`;
    pg.psql('postgres', schema);
    writeFileSync(join(folder, 'old.dump'), pg.dump('postgres', '-Fc'));
    pg.psql(
      'postgres',
      "UPDATE users SET phone = '0'; UPDATE users SET name = '' WHERE id = 2; DELETE FROM users WHERE id = 3; DELETE FROM tags WHERE ctid = '(0,1)'",
    );
    writeFileSync(newer.path, pg.dump('postgres', '-Fc'));
    pg.psql('postgres', "UPDATE users SET phone = 'newer' WHERE id = 2");
    session = await openSession(join(folder, 'old.dump'));
    await session.peer.call('compare.open', { ...newer, modified: { own: 1, other: 2 } });
    const { id } = await session.call('compare.pairing', null);
    await session.call(
      'compare.data',
      { pairing: id, ownIs: 'old' },
      { onPart: (part) => lines.push(...part) },
    );
  });
  afterAll(async () => {
    await session?.close();
    pg?.stop();
    rmSync(folder, { recursive: true });
  });

  test("puts back each cell of a comparison that still has the new dump's value", async () => {
    expect(await session.peer.call('undo.choices', changesIn('users'))).toMatchObject({
      removed: 1,
      columns: [
        { name: 'name', changed: 1 },
        { name: 'phone', changed: 3 },
      ],
    });
    expect(await after({ ...changesIn('users'), columns: ['name', 'phone'] }, 'users')).toBe(
      '(1,a,1) (2,b,newer) (4,d,4)',
    );
    const newHalfOfLast = changesIn('users', { start: 6, end: 7 });
    expect(await after({ ...newHalfOfLast, columns: ['phone'] }, 'users')).toBe(
      '(1,a,0) (2,"",newer) (4,d,4)',
    );
  });

  test('puts back removed rows, and one of several equal ones', async () => {
    expect(await after(changesIn('users'), 'users')).toBe('(1,a,0) (2,"",newer) (3,c,3) (4,d,0)');
    expect(await after(changesIn('tags'), 'tags')).toBe('(x) (x) (y)');
    const set = { kind: 'table', table: await tableNamed('tags') };
    expect(await after({ start: { ...set, selected: { set, start: 0, end: 1 } } }, 'tags')).toBe(
      '(x) (x) (y)',
    );
  });

  test('follows a row of the grid through other dumps', async () => {
    const table = await tableNamed('users');
    const lost = { path: join(folder, 'lost.dump'), fileName: 'lost.dump', modified: 2 };
    const others = [{ ...newer, modified: 3 }, lost];
    await session.peer.call('history.read', {
      table,
      set: { kind: 'table', table },
      row: 0,
      modified: 1,
      others,
    });
    expect(await session.call('history.timeline', null)).toMatchObject({
      row: 'id = 1',
      steps: [
        { state: 'first', isOwn: true },
        { state: 'gap', file: 'lost.dump' },
        { state: 'changed', columns: [{ name: 'phone', old: '1', new: '0' }] },
      ],
    });
  });
});
