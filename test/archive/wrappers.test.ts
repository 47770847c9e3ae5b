import fc from 'fast-check';
import { zipSync } from 'fflate';
import iconv from 'iconv-lite';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { describeDump } from '../../src/core/archive/describe.ts';
import { openDump } from '../../src/core/archive/open.ts';
import { Layers } from '../../src/core/archive/wrappers/layers.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { MeteredSource } from '../../src/core/io/metered-source.ts';
import { memorySource, readAt } from '../../src/core/io/source.ts';
import { StreamSource } from '../../src/core/io/stream-source.ts';
import { spool } from '../../src/node/spool.ts';
import { context, corpusPath, expectedRows, openBytes, openCorpus } from '../support/corpus.ts';
import { readRows } from '../support/rows.ts';
import { noise, split } from '../support/synthetic.ts';
import { tarOf } from '../support/tar.ts';

const MiB = 2 ** 20;
const read = (path) => readFileSync(corpusPath(path));
const SHOP = Object.fromEntries(
  Object.entries(expectedRows('shop').schemas.public).map(([name, { rows }]) => [name, rows]),
);
const shopDump = read('wrapped/original/shop.dump');
const shopSql = read('wrapped/original/shop.sql');
const throughTerminal = (bytes) => Buffer.from(bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1');
const zipOf = (files, options) => Buffer.from(zipSync(files, options));

async function* pipeOf(bytes) {
  yield* split(bytes, 1000);
}

/** One forward pass, so that it serves for pipes too. */
async function rowsOf(opening) {
  const dump = await opening;
  const tables = {};
  try {
    for await (const entry of dump.archive.walk()) {
      if (entry.type !== 'TABLE DATA') continue;
      tables[entry.name] = [];
      for await (const { rows } of readRows(dump.archive, catalogOf(dump.archive).tableOf(entry)))
        tables[entry.name].push(...rows);
    }
    const [problem] = [...dump.archive.problems, ...(await dump.checkWrappers(Infinity))];
    if (problem) throw problem;
  } finally {
    await dump.close();
  }
  return tables;
}

const SAVED = [
  ...readdirSync(corpusPath('wrapped')).flatMap((name) => (name === 'original' ? [] : `wrapped/${name}`)),
  'reported/tar-in-tar.tar',
  'reported/utf16-cp437.sql',
  'damaged/terminal-crlf-gzip.dump',
  'damaged/terminal-crlf-none.dump',
];

test.each(SAVED)('%s gives the rows of its original, from a file and from a pipe', async (path) => {
  expect(await rowsOf(openCorpus(path))).toEqual(SHOP);
  expect(await rowsOf(openDump(new StreamSource(pipeOf(read(path))), { ...context, spool }))).toEqual(SHOP);
});

const garbled = (page) => iconv.decode(shopSql, page).replaceAll('\n', '\r\n');
const directory = Object.fromEntries(
  readdirSync(corpusPath('wrapped/original/shop-dir')).map((name) => [
    name,
    read(`wrapped/original/shop-dir/${name}`),
  ]),
);

test.each([
  ['gzip in zip in tar in gzip', () => gzipSync(tarOf({ 'a/b.zip': zipOf({ 'c.gz': gzipSync(shopDump) }) }))],
  ['a stored zip', () => zipOf({ 'shop.sql': shopSql }, { level: 0 })],
  [
    'a zip made on macOS',
    () =>
      zipOf({ '__MACOSX/._shop.dump': shopDump, 'shop.dump': shopDump, 'notes.txt': Buffer.from('Monday') }),
  ],
  [
    'a zip of an unpacked tar dump',
    () =>
      zipOf(
        Object.fromEntries(
          readdirSync(corpusPath('archives/shop-dir-untarred')).map((name) => [
            name,
            read(`archives/shop-dir-untarred/${name}`),
          ]),
        ),
      ),
  ],
  ['a directory packed without its folder', () => tarOf(directory)],
  [
    'a member with a long name that climbs',
    () => tarOf({ [`../../${'long/'.repeat(40)}shop.dump`]: shopDump }),
  ],
  ['gzip in two members', () => Buffer.concat(split(shopSql, 9000).map((part) => gzipSync(part)))],
  ['a prompt before gzip', () => Buffer.concat([Buffer.from('Password: \n'), gzipSync(shopSql)])],
  [
    'a prompt before a tar dump',
    () => Buffer.concat([Buffer.from('Password: \n'), read('wrapped/original/shop.tar')]),
  ],
  ['a tar dump through a terminal', () => throughTerminal(read('wrapped/original/shop.tar'))],
  ['gzip through a terminal', () => throughTerminal(gzipSync(shopSql))],
  [
    'a prompt and a dump through a terminal',
    () => throughTerminal(Buffer.concat([Buffer.from('Password: \n'), shopDump])),
  ],
  ['UTF-16BE without a mark', () => iconv.encode(shopSql.toString(), 'utf-16be')],
  [
    'UTF-16 in a zip',
    () => zipOf({ 'shop.sql': iconv.encode(shopSql.toString(), 'utf-16le', { addBOM: true }) }),
  ],
  ['code page 850 saved as UTF-16', () => iconv.encode(garbled('cp850'), 'utf-16le', { addBOM: true })],
  ['code page 437 saved as UTF-8', () => iconv.encode(garbled('cp437'), 'utf-8', { addBOM: true })],
])('%s gives the rows of its original', async (_name, make) => {
  expect(await rowsOf(openBytes(make()))).toEqual(SHOP);
});

test('a zip64 file gives the rows of its original', async () => {
  const small = zipOf({ 'shop.dump': shopDump });
  const directoryAt = small.lastIndexOf('PK\x01\x02');
  const record = Buffer.from(small.subarray(directoryAt, -22));
  const wide = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
  const extra = Buffer.concat([
    Buffer.of(1, 0, 24, 0),
    wide(record.readUInt32LE(24), record.readUInt32LE(20), 0),
  ]);
  record.fill(0xff, 20, 28).fill(0xff, 42, 46).writeUInt16LE(extra.length, 30);
  const length = record.length + extra.length;
  const end64 = Buffer.concat([
    Buffer.from('PK\x06\x06'),
    wide(44),
    Buffer.alloc(12),
    wide(1, 1, length, directoryAt),
  ]);
  const locator = Buffer.concat([
    Buffer.from('PK\x06\x07\0\0\0\0'),
    wide(directoryAt + length),
    Buffer.of(1, 0, 0, 0),
  ]);
  const end = Buffer.from(small.subarray(-22)).fill(0xff, 8, 20);
  expect(
    await rowsOf(
      openBytes(Buffer.concat([small.subarray(0, directoryAt), record, extra, end64, locator, end])),
    ),
  ).toEqual(SHOP);
});

test('a tar archive in a zip, as tutorials offer for download, gives its rows', async () => {
  expect(await rowsOf(openBytes(zipOf({ 'shop.tar': read('wrapped/original/shop.tar') })))).toEqual(SHOP);
});

test('an archive with both COPY and INSERT data gives its rows', async () => {
  expect(await rowsOf(openCorpus('rewritten/copy-and-insert'))).toEqual(SHOP);
});

test('text that only looks garbled in part is left as it is', async () => {
  const text = shopSql.toString().replace('Oslo', '├╝');
  const { customers } = await rowsOf(openBytes(iconv.encode(text, 'utf-16le', { addBOM: true })));
  expect(customers.slice(0, 2).map((row) => row[2])).toEqual(['├╝', '東京']);
});

describe('a wrapper with several dumps', () => {
  const bytes = tarOf({ 'old.zip': zipOf({ 'a.dump': shopDump, 'b.sql': shopSql }) });

  test('lists them', async () => {
    await expect(openBytes(bytes)).rejects.toMatchObject({
      code: 'ambiguous',
      details: { candidates: ['old.zip/a.dump', 'old.zip/b.sql'] },
    });
  });

  test('opens the one that is picked', async () => {
    expect((await openBytes(bytes, { member: 'old.zip/b.sql' })).archive.header.format).toBe('plain');
  });

  test('refuses a member or database that is not there', async () => {
    await expect(openBytes(bytes, { member: 'old.zip/c' })).rejects.toMatchObject({ code: 'not-found' });
    await expect(openBytes(shopDump, { member: 'x' })).rejects.toMatchObject({ code: 'not-found' });
    await expect(openBytes(shopDump, { database: 'x' })).rejects.toMatchObject({ code: 'not-found' });
  });
});

describe('a damaged wrapper', () => {
  const flipped = (bytes, at) =>
    Buffer.from(bytes).fill(
      bytes.at(at) ^ 1,
      (at + bytes.length) % bytes.length,
      ((at + bytes.length) % bytes.length) + 1,
    );
  const stored = zipOf({ 'shop.sql': shopSql }, { level: 0 });

  test.each([
    ['gzip', flipped(gzipSync(read('damaged/original/none.dump')), -6)],
    ['zip', flipped(stored, stored.indexOf('Customer 7'))],
  ])('fails the %s checksum for whoever reads to the end', async (_name, bytes) => {
    await expect(rowsOf(openBytes(bytes))).rejects.toMatchObject({ code: 'checksum' });
  });

  test.each([
    ['gzip', read('damaged/wrapper-cut.dump.gz')],
    ['zip', zipOf({ 'shop.dump': shopDump }).subarray(0, 5000)],
  ])('that is a cut %s file still gives the tables before the cut', async (_name, bytes) => {
    const dump = await openBytes(bytes);
    const count = async (table) => {
      let rows = 0;
      for await (const batch of readRows(dump.archive, catalogOf(dump.archive).find({ table })))
        rows += batch.rows.length;
      return rows;
    };
    expect(await count('customers')).toBe(40);
    await expect(count('orders')).rejects.toMatchObject({ code: 'truncated' });
    expect((await dump.checkWrappers(Infinity))[0].message).toMatch(/cut short/);
  });
});

describe('the inside of a compressed file', () => {
  const inside = Buffer.concat(
    Array.from({ length: 400 }, (_, at) => noise(50_000, at + 1).toString('hex')).map((text) =>
      Buffer.from(text),
    ),
  );
  const packed = gzipSync(inside, { level: 1 });

  test('is read at any position, from the nearest checkpoint', async () => {
    const stored = new MeteredSource(memorySource(packed));
    const layers = new Layers({ ...context, revisits: true });
    const source = layers.decompress(stored, 'gzip');
    await source.reach(Infinity, {});
    expect(source.size).toBe(inside.length);
    await fc.assert(
      fc.asyncProperty(fc.nat(inside.length), async (offset) => {
        const before = stored.bytesRead;
        expect(inside.subarray(offset, offset + 5000).equals(await readAt(source, offset, 5000))).toBe(true);
        expect(stored.bytesRead - before).toBeLessThan(5 * MiB);
      }),
      { seed: 8, numRuns: 25 },
    );
    await layers.close();
  });

  test('can be stopped on the way to a far position', async () => {
    const source = new Layers(context).decompress(memorySource(packed), 'gzip');
    const stop = new AbortController();
    await expect(
      source.reach(inside.length, { signal: stop.signal, onProgress: () => stop.abort() }),
    ).rejects.toMatchObject({ code: 'cancelled' });
  });
});

describe('limits', () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((bytes) => gzipSync(bytes), shopDump);

  test('six wrappers open, and seven do not', async () => {
    expect(await rowsOf(openBytes(nested(6)))).toEqual(SHOP);
    await expect(openBytes(nested(7))).rejects.toMatchObject({ code: 'limit' });
  });

  test('a decompression bomb is refused', async () => {
    const rows = gzipSync(Buffer.alloc(16 * MiB, '1\n'));
    const bomb = gzipSync(Buffer.concat([gzipSync('COPY t (a) FROM stdin;\n'), ...Array(400).fill(rows)]));
    await expect((await openBytes(bomb)).archive.load()).rejects.toMatchObject({ code: 'limit' });
  });

  test('a temporary copy leaves no file, and is refused without room', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'spool-'));
    const source = await spool(pipeOf(shopDump), folder);
    if (process.platform !== 'win32') expect(readdirSync(folder)).toEqual([]);
    expect(shopDump.equals(await readAt(source, 0, MiB))).toBe(true);
    await source.close();
    await expect(spool(pipeOf(shopDump), folder, 2 ** 60)).rejects.toMatchObject({ code: 'limit' });
    expect(readdirSync(folder)).toEqual([]);
  });
});

test.each([
  ['damaged/empty.dump', /empty/],
  ['damaged/not-mysql.dump', /MySQL/],
  ['damaged/not-sqlite.dump', /SQLite/],
  ['damaged/not-age.dump', /with age/],
  ['damaged/not-gpg.dump', /with gpg/],
  ['damaged/not-openssl.dump', /with openssl/],
  ['damaged/not-error-text.dump', /error message.*database "shop" does not exist/],
  ['damaged/not-random.dump', /not a PostgreSQL dump/],
  ['damaged/powershell-utf16.dump', /PowerShell/],
  ['damaged/utf8-replaced.dump', /read as UTF-8/],
  ['damaged/dir-missing-toc', /no toc\.dat/],
  ['reported/lfs-pointer.dump', /Git LFS.*git lfs pull/],
])('%s is refused by name', async (path, cause) => {
  const { message, details } = await openCorpus(path).catch((error) => error);
  expect(`${message} ${details.hint}`).toMatch(cause);
});

test.each([
  [/SQL Server backup/, Buffer.from('TAPE\0\0\x03\0\x8c\0\x0e\x01', 'latin1')],
  [
    /SQL Server script/,
    iconv.encode('USE [shop]\r\nGO\r\nCREATE TABLE [dbo].[t] (id int)\r\n', 'utf-16le', { addBOM: true }),
  ],
  [/Oracle export/, Buffer.from('\x03\x03iEXPORT:V11.02.00\nDSCOTT\n', 'latin1')],
  [
    /Data Pump/,
    Buffer.concat([Buffer.of(3, 1), Buffer.alloc(150), Buffer.from('"SYSTEM"."SYS_EXPORT_SCHEMA_01"')]),
  ],
  [/HTML page/, Buffer.from('\n\n<!DOCTYPE html>\n<html lang="en">')],
  [/error page/, Buffer.from('<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>')],
  [/7-Zip/, Buffer.from('7z\xbc\xaf\x27\x1c', 'latin1')],
  [/MySQL/, gzipSync(read('damaged/not-mysql.dump'))],
  [/MySQL/, zipOf({ 'x.sql': read('damaged/not-mysql.dump') })],
  [
    /pg_basebackup/,
    gzipSync(tarOf({ backup_label: Buffer.from('START WAL LOCATION'), 'base/1/112': Buffer.alloc(8192) })),
  ],
  [/holds no PostgreSQL dump/, zipOf({ 'readme.txt': Buffer.from('hello') })],
  [/without its folder/, read('archives/pg18-dir-none/toc.dat')],
])('a foreign file is named %s', async (cause, bytes) => {
  await expect(openBytes(bytes)).rejects.toMatchObject({
    code: 'not-a-dump',
    message: expect.stringMatching(cause),
  });
});

test.each([
  ['archives/oddname.dump', 'posix', `pg_restore '--dbname=my shop'\\''s "db"' 'my file'`],
  ['wrapped/shop.dump.zst', 'posix', `zstd -dc 'my file' | pg_restore --dbname=shop`],
  ['wrapped/shop-dump.zip', 'posix', `unzip -p 'my file' shop.dump | pg_restore --dbname=shop`],
  ['wrapped/prefix-password.dump', 'posix', `tail -c +12 'my file' | pg_restore --dbname=shop`],
  [
    'damaged/terminal-crlf-gzip.dump',
    'posix',
    `dumpscope sql 'my file' | psql --no-psqlrc --set=ON_ERROR_STOP=on --dbname=shop`,
  ],
  [
    'wrapped/shop.dump.gz',
    'powershell',
    expect.stringMatching(/^dumpscope sql 'my file' -f restore\.sql; if \(\$\?\) \{ psql /),
  ],
])('%s is restored in a %s shell by the right command', async (path, shell, command) => {
  const dump = await openCorpus(path);
  expect((await describeDump(dump, 'my file', shell)).restoreCommand).toEqual(command);
  await dump.close();
});
