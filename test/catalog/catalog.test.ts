import { expect, test } from 'vitest';
import { pace } from '../../src/core/base/job.ts';
import { tokenize } from '../../src/core/sql/tokens.ts';
import { Memo } from '../../src/core/base/memo.ts';
import { Catalog, catalogOf } from '../../src/core/catalog/catalog.ts';
import { fakeEntry } from '../rows/support.ts';
import { openBytes, openCorpus } from '../support/corpus.ts';

const names = (items) => items.map((item) => item.name);

test('tokens lose their quotes, escapes and comments', () => {
  const sql = `Ab "c""D" /* /* */ */ 'e''f' E'\\n\\'' U&"!0041" UESCAPE '!' $x$ $$ $x$ -- z\n 1.5e3::t`;
  const values = [...tokenize(sql)].map((token) => token.value);
  expect(values).toEqual(['ab', 'c"D', "e'f", "\n'", 'A', ' $$ ', '1.5e3', '::', 't']);
});

test.each(
  ['9.5', '10', '11', '13', '14', '18']
    .map((version) => `archives/pg${version}-gzip.dump`)
    .concat('plain/pg18.sql'),
)('%s', async (path) => {
  const dump = await openCorpus(path);
  await dump.archive.load();
  const catalog = catalogOf(dump.archive);
  const find = (table) => catalog.find({ table });
  const people = find('app.people');
  expect(people.primaryKey.columns).toEqual(['id']);
  expect(people.columns[0].default).toMatch(/^nextval/);
  expect(people.columns[3]).toMatchObject({ type: 'text', notNull: true, default: "'a, (b'::text" });
  expect(people.foreignKeys.map((key) => key.target.name)).toEqual(['people', 'teams']);
  expect(people.referencedBy.flatMap((key) => key.columns)).toEqual(['boss_id', 'lead_id']);
  expect(catalog.baseType(people.columns[4].type, people).labels).toEqual(['sad', 'so so', "it's fine"]);
  expect(catalog.baseType(people.columns[5].type, people)).toMatchObject({
    name: 'numeric',
    modifiers: [5, 2],
  });
  expect(people.attachments.map((entry) => entry.type)).toEqual(
    expect.arrayContaining([
      'INDEX',
      'TRIGGER',
      'POLICY',
      'DEFAULT',
      'SEQUENCE',
      'SEQUENCE SET',
      'COMMENT',
      'ACL',
    ]),
  );
  expect(catalog.dependants(people.definition)).toContain(people.data[0]);
  expect(find('teams').uniqueKeys.map((key) => key.columns)).toEqual([['name']]);
  expect(names(find('parent').children)).toEqual(['child']);
  expect(names(find('child').columns)).toEqual(['id', 'name', 'late', 'extra']);
  expect(find('team_sizes').query).toMatch(/GROUP BY t\.id$/);
  expect(() => find('a.b.c')).toThrow(/names 2 tables/);
  if (!path.includes('9.5')) {
    expect([find('events').partitioned, names(find('events').children)]).toEqual([
      true,
      ['events_2023', 'events_2024'],
    ]);
    expect(find('numbered').columns[0].identity).toBe('always');
  }
  await dump.close();
});

test('keys written by hand, and those that partitions inherit', async () => {
  const { archive } = await openBytes(
    Buffer.from(`SET client_encoding = 'UTF8';
create table a (x int, y int, primary key (x, y));
create table b (id int primary key, x int, y int, up int references b on delete set default,
  foreign key (x, y) references a) partition by hash (id);
create table b0 partition of b for values with (modulus 1, remainder 0);
copy a (x, y) from stdin;\n\\.\n`),
  );
  await archive.load();
  const [a, b, b0] = catalogOf(archive).tables;
  expect(b.foreignKeys.map((key) => key.targetColumns)).toEqual([['id'], ['x', 'y']]);
  expect(b0.foreignKeys.map((key) => key.inherited)).toEqual([true, true]);
  expect([b0.primaryKey.columns, names(b0.columns)]).toEqual([['id'], ['id', 'x', 'y', 'up']]);
  expect(a.referencedBy.map((key) => key.table.name)).toEqual(['b']);
});

test('finding a table reads no SQL, and sees entries that came later', () => {
  const table = (id) => {
    const entry = fakeEntry(id, { type: 'TABLE', tag: `t${id}` });
    const { raw } = entry;
    return Object.assign(entry, { raw: (field) => (field === 'sql' ? expect.unreachable() : raw(field)) });
  };
  const archive = { entries: [table(1)], memo: new Memo() };
  expect(catalogOf(archive).find({ table: 't1' }).id).toBe(1);
  archive.entries.push(table(2));
  expect(names(catalogOf(archive).tables)).toEqual(['t1', 't2']);
});

test('a type without its schema may be named like an option of a column', async () => {
  const { archive } = await openBytes(
    Buffer.from(
      `CREATE TABLE t (a storage NOT NULL, b options[] DEFAULT '{}'::options[], c text STORAGE MAIN);`,
    ),
  );
  await archive.load();
  expect(catalogOf(archive).tables[0].columns).toEqual([
    { name: 'a', type: 'storage', notNull: true },
    { name: 'b', type: 'options[]', default: "'{}'::options[]" },
    { name: 'c', type: 'text' },
  ]);
});

test('gathering ahead changes no answer, even if it is stopped', async () => {
  const { archive } = await openCorpus('archives/pg18-gzip.dump');
  const filler = Array.from({ length: 950 }, (_, at) => fakeEntry(100_000 + at, { type: 'SCHEMA' }));
  // The filler puts the edge of a step among the tables.
  const entries = [...filler, ...archive.entries];
  const answers = (catalog) =>
    catalog.tables.map((table) => [
      table.attachments.map(({ id }) => id),
      table.referencedBy.map(({ entry }) => entry.id),
    ]);
  const expected = answers(new Catalog({ entries }));
  expect(expected.flatMap(([, keys]) => keys)).not.toEqual([]);

  const whole = new Catalog({ entries });
  await whole.gatherAhead({});
  expect(answers(whole)).toEqual(expected);

  const [stopped, stop] = [new Catalog({ entries }), new AbortController()];
  let steps = 0;
  pace(stop.signal, () => void (++steps === 2 && stop.abort()));
  await expect(stopped.gatherAhead({ signal: stop.signal })).rejects.toMatchObject({ code: 'cancelled' });
  expect(answers(stopped)).toEqual(expected);
});
