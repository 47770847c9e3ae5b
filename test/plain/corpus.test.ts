import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { looksLikePlainSql } from '../../src/core/archive/plain/plain-archive.ts';
import { corpusPath, drain, expectedOutput, expectedRows, openCorpus } from '../support/corpus.ts';
import { contentsOf, loadPlain, outlineOf, rowsOf } from '../support/plain.ts';

const read = (path) => readFileSync(corpusPath(path));
const scriptOf = (name) => expectedOutput(`archives/${name}`, 'sql');
const shop = read('wrapped/original/shop.sql');
const codes = (items) => items.map(({ code }) => code);
const edit = (bytes, change) => Buffer.from(change(bytes.toString('latin1')), 'latin1');
const withoutHeaders = (bytes) =>
  edit(bytes, (text) => text.replace(/^--\n-- .*Name: (?!decoy).*\n--\n/gm, ''));

async function original(name) {
  return (await openCorpus(`archives/${name}`)).archive;
}

async function objectsOf(archive) {
  const objects = {};
  for (const entry of archive.entries.filter(({ type }) => type === 'BLOBS')) {
    for await (const { oid, data } of archive.largeObjects(entry)) {
      const bytes = await drain(data.bytes());
      objects[oid] = { size: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') };
    }
  }
  return objects;
}

function inScript({ type, name }) {
  return !/^(ENCODING|STDSTRINGS|SEARCHPATH|DATABASE.*)$/.test(type) && !name.startsWith('DATABASE ');
}

function identities(archive, fields) {
  const identify = (entry) => JSON.stringify([entry.type, entry.schema, entry.name, ...fields(entry)]);
  return archive.entries.filter(inScript).map(identify).sort();
}

describe.each([
  'pg18-gzip.dump',
  'pg15-gzip.dump',
  'pg18-inserts.dump',
  'pg18-column-inserts.dump',
  'pg18-rows-per-insert.dump',
  'pg18-data-only.dump',
  'pg18-via-root.dump',
  'pg18-statistics.dump',
  'oddname-nonstandard-strings.dump',
  'manylobs.dump',
  ...['latin1', 'win1251', 'eucjp', 'sqlascii', 'sjis', 'big5', 'gbk', 'sjis-inserts'].map(
    (name) => `enc-${name}.dump`,
  ),
])('the script of %s', (name) => {
  test('has the entries, rows and large objects of the archive', async () => {
    const [plain, archive] = [await loadPlain(scriptOf(name)), await original(name)];
    const fields = (entry) => [entry.text('owner'), entry.hasData, entry.text('copySql')];
    expect(identities(plain, fields)).toEqual(identities(archive, fields));
    expect(await contentsOf(plain)).toEqual(await contentsOf(archive));
    expect(await objectsOf(plain)).toEqual(await objectsOf(archive));
    expect([plain.completeness, plain.problems, plain.notices]).toEqual(['complete', [], archive.notices]);
  });
});

test('sections and SQL are those of the archive', async () => {
  const fields = (entry) => {
    const differs = entry.relationKind === 'p' || entry.name.startsWith('LARGE OBJECTS');
    return [entry.section, differs || entry.text('sql').replace(/\s+/g, ' ').trim()];
  };
  const plain = await loadPlain(scriptOf('pg18-gzip.dump'));
  expect(identities(plain, fields)).toEqual(identities(await original('pg18-gzip.dump'), fields));
});

test('without comment headers, the statements give the same entries', async () => {
  const comparable = (archive) =>
    outlineOf(archive).filter(
      (line) => !/BLOB|LARGE OBJECT|^ACL|FUNCTION add|by_mood|team_sizes|SCHEMA public/.test(line),
    );
  const kitchen = read('plain/pg18.sql');
  expect(comparable(await loadPlain(withoutHeaders(kitchen)))).toEqual(comparable(await loadPlain(kitchen)));
});

test('the corpus files have the rows of the kitchen', async () => {
  const { rows } = await contentsOf(await original('pg18-gzip.dump'));
  const lean = { ...rows, 'public.big_cell': undefined };
  expect(await rowsOf(gunzipSync(read('plain/pg18.sql.gz')))).toEqual(rows);
  expect(await rowsOf(read('plain/pg18.sql'))).toEqual(lean);
  const inserted = (await contentsOf(await original('pg18-inserts.dump'))).rows;
  expect(inserted).toMatchObject(await rowsOf(read('plain/pg18-inserts.sql')));
  expect(await rowsOf(read('plain/enc-sjis.sql'))).toEqual(
    (await contentsOf(await original('enc-sjis.dump'))).rows,
  );
});

test('a 9.5 dump takes its schemas from the search path', async () => {
  const plain = await loadPlain(gunzipSync(read('plain/pg9.5.sql.gz')));
  expect(await contentsOf(plain)).toEqual(await contentsOf(await original('pg9.5-gzip.dump')));
  expect(await objectsOf(plain)).toEqual(expectedRows('kitchen').largeObjects);
  expect(plain.header).toMatchObject({ format: 'plain', serverVersion: '9.5.4', dumpVersion: '9.5.4' });
});

test('a verbose dump with --create names its database and dependencies', async () => {
  const plain = await loadPlain(read('plain/pg18-create-verbose.sql'));
  expect(plain.header.database).toBe(`my shop's "db"`);
  const [, table, comment, data] = plain.entries;
  expect([comment.dependencies, data.dependencies, table.raw('oid')]).toEqual([
    [table.id],
    [table.id],
    '16432',
  ]);
  expect(table.database).toBeUndefined();
});

describe('pg_dumpall', () => {
  const cluster = read('plain/pg18-dumpall.sql');

  test('has roles, tablespaces and each database in its own encoding', async () => {
    const plain = await loadPlain(cluster);
    const globals = plain.entries.filter(({ database }) => database === undefined);
    expect(outlineOf({ entries: globals })).toEqual(
      expect.arrayContaining(['ROLE Bob Smith', 'ROLE MEMBERSHIP reader TO alice', 'TABLESPACE slow disk']),
    );
    const tables = plain.entries.filter(({ type }) => type === 'TABLE');
    expect(tables.slice(0, 3).map((entry) => [entry.database, entry.name, entry.encoding.name])).toEqual([
      ['latin1', 'café', 'LATIN1'],
      [`my shop's "db"`, 'paths', 'UTF8'],
      ['shop', 'orders', 'UTF8'],
    ]);
    expect([plain.completeness, plain.notices, plain.header.database]).toEqual(['complete', [], undefined]);
  });

  test('narrows to one database, and lists them when it is unknown', async () => {
    expect(await rowsOf(cluster, { database: 'shop' })).toEqual(await rowsOf(shop));
    expect((await loadPlain(cluster, { database: 'latin1' })).encoding.name).toBe('LATIN1');
    await expect(loadPlain(cluster, { database: 'nope' })).rejects.toThrow(
      /template1, latin1, .*postgres, shop/,
    );
  });

  test('is cut short when it ends between two databases', async () => {
    const cut = cluster.subarray(0, cluster.indexOf('-- Database "postgres" dump'));
    expect((await loadPlain(cut)).completeness).toBe('cut-short');
  });
});

describe('text as it gets saved', () => {
  test.each([
    'wrapped/plain-named.dump',
    'wrapped/shop-crlf.sql',
    'wrapped/shop-utf8-bom.sql',
    'reported/messages-before-header.sql',
  ])('%s is the shop', async (path) => {
    expect(looksLikePlainSql(read(path))).toBe(true);
    expect(await rowsOf(read(path))).toEqual(await rowsOf(shop));
  });

  test.each(['pg18.sql', 'pg18-inserts.sql'])('%s keeps its rows with other line ends', async (name) => {
    const clean = read(`plain/${name}`);
    const [rows, objects] = [await rowsOf(clean), await objectsOf(await loadPlain(clean))];
    for (const ending of ['\r\n', '\r\r\n']) {
      const saved = edit(clean, (text) => text.replaceAll('\n', ending));
      expect(await rowsOf(saved)).toEqual(rows);
      expect(await objectsOf(await loadPlain(saved))).toEqual(objects);
    }
  });

  test('lone CRs are line ends', async () => {
    expect(await rowsOf(edit(shop, (text) => text.replaceAll('\n', '\r')))).toEqual(await rowsOf(shop));
  });

  test('messages become a notice', async () => {
    const { notices, completeness } = await loadPlain(read('reported/messages-before-header.sql'));
    expect([notices[0].message, completeness]).toEqual([
      expect.stringContaining('needs attention'),
      'complete',
    ]);
  });

  test('an edited file has unknown completeness', async () => {
    const plain = await loadPlain(read('reported/edited-latin1.sql'));
    expect((await contentsOf(plain)).rows['public.lakes'].map(([, name]) => name)).toEqual([
      'Vänern',
      'Léman',
      null,
    ]);
    expect([plain.completeness, plain.problems]).toEqual(['unknown', []]);
  });

  test('a file that an editor saved in another encoding is read in that', async () => {
    const latin1 = read('reported/edited-latin1.sql');
    const asUtf8 = Buffer.from(latin1.toString('latin1'));
    for (const saved of [asUtf8, edit(latin1, (text) => text.replace('LATIN1', 'UTF8'))]) {
      expect(await rowsOf(saved)).toEqual(await rowsOf(latin1));
      expect(codes((await loadPlain(saved)).notices)).toEqual(['encoding-changed']);
    }
    const forced = await loadPlain(asUtf8, {}, { encoding: 'LATIN1' });
    expect((await contentsOf(forced)).rows['public.lakes'][0][1]).toBe('VÃ¤nern');
  });

  test('a contradiction far into the rows is named when it is read', async () => {
    const rows = `${'x'.repeat(999)}\n`.repeat(1500);
    const plain = await loadPlain(`SET client_encoding = 'LATIN1';\nCOPY t (a) FROM stdin;\n${rows}é\n\\.\n`);
    await contentsOf(plain);
    expect(codes(plain.notices)).toEqual(['encoding-mismatch']);
  });

  test('a lone restore.sql has missing rows, not empty tables', async () => {
    const plain = await loadPlain(read('reported/restore-script-alone.sql'));
    expect(Object.values((await contentsOf(plain)).errors)).toEqual(Array(3).fill('missing-data'));
    expect(codes(plain.notices)).toEqual(['missing-files']);
  });

  test('a file cut at a line end has a whole, a partial and a missing table', async () => {
    const plain = await loadPlain(read('reported/cut-at-line-end.sql'));
    const { rows, errors } = await contentsOf(plain);
    expect(
      Object.values(rows)
        .map(({ length }) => length)
        .sort(),
    ).toEqual([0, 100, 40]);
    expect(errors).toEqual({ 'public.orders': 'truncated', 'public.products': 'missing-data' });
    expect([plain.completeness, codes(plain.problems)]).toEqual(['cut-short', ['truncated']]);
  });

  test('tables without a definition, and rows in children, are found', async () => {
    expect(
      (await rowsOf(read('reported/copy-without-columns.sql')))['public.extension_settings'],
    ).toHaveLength(2);
    const plain = await loadPlain(read('reported/rows-in-child-tables.sql'));
    expect(plain.entries[1].dependencies).toEqual([plain.entries[0].id]);
  });
});
