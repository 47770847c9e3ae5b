import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { repairDump } from '../../src/node/archive-file.ts';
import { openPath } from '../../src/node/open.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, expectedOutput, expectedRows } from '../support/corpus.ts';
import { pgRestore, Postgres } from '../support/postgres.ts';
import { buildArchive } from '../support/synthetic.ts';
import { describeWithPostgres } from '../support/tools.ts';

const CLI = join(import.meta.dirname, '../../dist/cli.js');
const CASES = JSON.parse(readFileSync(corpusPath('damaged/cases.json'), 'utf8'));
const SHOP = expectedRows('shop').schemas.public;
const posix = process.platform !== 'win32';
let folder, out;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'repair-'));
  out = join(folder, 'out');
});
afterEach(() => rmSync(folder, { recursive: true }));

async function repair(path, ...args) {
  const result = await cli('repair', path, '-f', out, ...args);
  if (result.status === 0) expect(await cli('verify', out, '-q')).toMatchObject({ status: 0, stdout: '' });
  return result;
}
const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
const scriptOf = (path) => pgRestore('--restrict-key=dumpscope', '-f', '-', path);

/** Too large to be verified on the way, so that it is copied in one piece. */
function largeDump(megabytes = 40) {
  const rows = Array(megabytes * 8).fill(Buffer.from('0123456789abcde\n'.repeat(8192)));
  const blocks = [[...rows, Buffer.from('\\.\n\n\n')], [Buffer.from('1\n\\.\n\n\n')]].map((chunks, at) => ({
    id: at + 1,
    chunks,
  }));
  const path = join(folder, 'large.dump');
  writeFileSync(path, buildArchive(blocks, { codec: 'none' }).bytes);
  return { path, blocks };
}

describe('filling in offsets', () => {
  const withoutDate = (bytes) => Buffer.from(bytes).fill(0, 12, 52);

  test.each([
    ['pg18-gzip-piped.dump', 'pg18-gzip.dump'],
    ['pg18-gzip-redirected.dump', 'pg18-gzip.dump'],
    ['pg18-lz4-piped.dump', 'pg18-lz4.dump'],
    ['pg12-gzip-piped.dump', 'pg12-gzip.dump'],
    ['pg9.5-gzip.dump', 'pg9.5-gzip.dump'],
  ])('turns %s into the bytes of %s', async (from, to) => {
    expect((await repair(corpusPath('archives', from))).status).toBe(0);
    expect(withoutDate(readFileSync(out)).equals(withoutDate(readFileSync(corpusPath('archives', to))))).toBe(
      true,
    );
  });

  test('copies a large archive without decoding it, and says so', async () => {
    const { path, blocks } = largeDump();
    expect((await repair(path)).stderr).toMatch(/not its rows/);
    expect(
      readFileSync(out).equals(buildArchive(blocks, { codec: 'none', saved: 'with offsets' }).bytes),
    ).toBe(true);
  });

  test('refuses a large archive that is cut short', async () => {
    const { path } = largeDump();
    truncateSync(path, statSync(path).size - 100);
    expect(await repair(path)).toMatchObject({ status: 1, stderr: expect.stringMatching(/--salvage/) });
    expect(existsSync(out)).toBe(false);
  });
});

test('rechunking joins the chunks of rows', async () => {
  await repair(corpusPath('archives/pg18-none.dump'), '--rechunk', '64k');
  const { blocks } = await json('stats', out);
  for (const { type, chunks, rawBytes } of blocks)
    if (type !== 'BLOBS') expect(chunks).toBe(Math.ceil(rawBytes / 65536));
});

test.each(['wrapped/shop-utf16le-bom.sql', 'reported/utf16-cp437.sql', 'plain/pg18.sql.zst'])(
  '%s is unwrapped to plain SQL',
  async (path) => {
    await repair(corpusPath(path));
    expect(await json('info', out)).toMatchObject({ format: 'plain', wrappers: [] });
    expect((await cli('export', out, '-t', path.includes('pg18') ? 'texts' : 'customers')).stdout).toMatch(
      /東京|日本/,
    );
  },
);

describe('the source and other files are safe', () => {
  test.runIf(posix)('under any name', async () => {
    const source = join(folder, 'shop.dump');
    cpSync(corpusPath('damaged/original/gzip-piped.dump'), source);
    chmodSync(source, 0o600);
    linkSync(source, join(folder, 'hard'));
    symlinkSync(source, join(folder, 'soft'));
    for (const name of ['shop.dump', 'hard', 'soft']) {
      expect((await cli('repair', source, '-f', join(folder, name), '--force')).status).toBe(2);
    }
    expect(readFileSync(source)).toEqual(readFileSync(corpusPath('damaged/original/gzip-piped.dump')));
    await repair(source);
    expect(statSync(out).mode & 0o77).toBe(0);
  });

  test('unless overwriting is asked for', async () => {
    writeFileSync(out, 'mine');
    expect(await repair(corpusPath('small/gzip-piped.dump'))).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/already exists/),
    });
    expect(readFileSync(out, 'utf8')).toBe('mine');
    expect((await repair(corpusPath('small/gzip-piped.dump'), '--force')).status).toBe(0);
  });

  test.each([{}, { chunkSize: 4096 }])(
    'when the source shrinks while it is read, with %j',
    async (options) => {
      const { path } = largeDump();
      const dump = await openPath(path, { cache: false });
      const onProgress = ({ task }) => /^(Copying|Writing)/.test(task) && truncateSync(path, 20e6);
      await expect(repairDump(dump, path, out, options, { onProgress })).rejects.toMatchObject({
        code: 'io',
      });
      await dump.close();
      expect(readdirSync(folder)).toEqual(['large.dump']);
    },
  );

  test.runIf(posix)('when the disk takes no more', async () => {
    const { path } = largeDump();
    const limited = 'ulimit -f 2048; trap "" XFSZ; exec "$0" "$@"';
    const child = spawn('sh', [
      '-c',
      limited,
      process.execPath,
      CLI,
      'repair',
      '--no-cache',
      path,
      '-f',
      out,
    ]);
    const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')]);
    expect([status, stderr.join('')]).toEqual([2, expect.stringMatching(/Cannot write/)]);
    expect(readdirSync(folder)).toEqual(['large.dump']);
  });

  test.runIf(posix).each(['SIGKILL', 'SIGINT'])('when %s comes in mid-write', async (signal) => {
    const { path } = largeDump(120);
    const child = spawn(process.execPath, [CLI, 'repair', '--no-cache', path, '-f', out, '--rechunk', '16']);
    const watcher = watch(
      folder,
      (_event, name) =>
        name.endsWith('.partial') &&
        existsSync(join(folder, name)) &&
        statSync(join(folder, name)).size > 0 &&
        (child.kill(signal), watcher.close()),
    );
    await once(child, 'exit');
    const left = readdirSync(folder).filter((name) => name !== 'large.dump');
    expect(left).toEqual(signal === 'SIGKILL' ? [expect.stringMatching(/^\.out\..*\.partial$/)] : []);
  });
});

describeWithPostgres('with the real pg_restore', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()));
  afterAll(() => pg.stop());

  const load = (...args) => pg.restore(out, ...args);
  const rowsIn = (database, table) =>
    pg.psql(database, `COPY public.${table} TO STDOUT`).split('\n').filter(Boolean);

  test.each([
    ['pg18-gzip-redirected.dump', []],
    ['pg18-statistics.dump', ['--rechunk', '1M']],
    ['pg18-none-piped.dump', ['--rechunk', '128k']],
    ['pg18-lz4-piped.dump', ['--rechunk', '1M']],
    ['pg18-zstd-piped.dump', ['--rechunk', '1000']],
    ['pg10-gzip.dump', ['--rechunk', '1M']],
    ['enc-sqlascii.dump', []],
    ['nothing.dump', []],
    ['pg18-dir-lz4', []],
    ['pg12-dir-gzip', []],
    ['pg18.tar', []],
  ])('%s with %j gives the same SQL', async (name, args) => {
    expect((await repair(corpusPath('archives', name), ...args)).status).toBe(0);
    expect(scriptOf(out).equals(expectedOutput(`archives/${name}`, 'sql'))).toBe(true);
  });

  test.each(['1.10', '1.11'])('a version %s archive gives the same SQL', async (version) => {
    const path = corpusPath(`rewritten/v${version}.dump`);
    expect((await repair(path)).status).toBe(0);
    expect(scriptOf(out).equals(scriptOf(path))).toBe(true);
  });

  test.each([
    ...[
      'shop.dump.zst',
      'shop-dir.zip',
      'shop.tar.gz',
      'prefix-docker-warning.dump',
      'prefix-shifted-offsets.dump',
    ].map((name) => `wrapped/${name}`),
    ...[
      'terminal-crlf-gzip',
      'terminal-crlf-none',
      'wrong-offset',
      'toc-huge-count',
      'stream-extra-byte-gzip',
      'two-archives',
      'trailing-garbage',
      'future-version',
      'unknown-codec',
      'original/none-piped',
    ].map((name) => `damaged/${name}.dump`),
  ])('%s loses nothing, and loads in parallel', async (path) => {
    expect((await repair(corpusPath(path))).status).toBe(0);
    expect((await json('info', out)).hasOffsets).toBe(true);
    const database = load('-j', '2');
    expect(Object.keys(SHOP).map((table) => rowsIn(database, table).length)).toEqual([40, 300, 4]);
  });

  const unreadable = /^(not-|empty|cut-in-header|powershell|utf8-|dir-missing-toc|flip-(none|lz4|in-toc)\.)/;
  const damaged = [
    ...CASES.filter(({ file }) => !unreadable.test(file)).map(({ file }) => `damaged/${file}`),
    'reported/cut-at-line-end.sql',
  ];

  test.each(damaged)(
    'salvaging %s gives a dump that loads, with the rows that verify vouches for',
    async (path) => {
      const { tables } = await json('verify', corpusPath(path));
      if (tables.some(({ status }) => status !== 'whole'))
        expect((await repair(corpusPath(path))).status).toBe(1);
      const { status, stderr } = await repair(corpusPath(path), '--salvage');
      expect(status).toBe(0);
      const database = path.endsWith('.sql') ? pg.createDatabase() : load('-j', '2');
      if (path.endsWith('.sql')) pg.psql(database, readFileSync(out));
      const original = readFileSync(corpusPath('damaged/original/shop.sql'), 'utf8');
      for (const { name, status, rows } of tables) {
        const loaded = rowsIn(database, name);
        expect(loaded).toHaveLength(status === 'corrupt' ? 0 : rows);
        expect(original).toContain(loaded.join('\n'));
        if (status !== 'whole') expect(stderr).toContain(`Lost: public.${name} `);
      }
    },
  );

  test.each(['none', 'gzip', 'lz4', 'zstd'])(
    'salvage leaves out a foreign key whose %s target is partial',
    async (codec) => {
      const source = pg.createDatabase();
      pg.psql(
        source,
        `CREATE TABLE a_child (id int PRIMARY KEY, parent int);
      CREATE TABLE b_parent AS SELECT i AS id, md5(i::text) FROM generate_series(1, 20000) i;
      ALTER TABLE b_parent ADD PRIMARY KEY (id);
      ALTER TABLE a_child ADD CONSTRAINT to_parent FOREIGN KEY (parent) REFERENCES b_parent;
      COMMENT ON CONSTRAINT to_parent ON a_child IS 'goes with it';
      INSERT INTO a_child VALUES (1, 20000)`,
      );
      const cut = join(folder, 'cut.dump');
      writeFileSync(cut, pg.dump(source, '-Fc', '-Z', codec).subarray(0, -50_000));
      expect((await repair(cut, '--salvage')).stderr).toMatch(
        /foreign key to_parent of public\.a_child is left out/,
      );
      const database = load();
      const kept = rowsIn(database, 'b_parent');
      expect(kept.length).toBeGreaterThan(10_000);
      expect(kept).toEqual(rowsIn(source, 'b_parent').slice(0, kept.length));
      expect(
        pg
          .psql(database, "SELECT count(*) FROM pg_constraint WHERE contype = 'p' AND conname LIKE '_\\_%'")
          .trim(),
      ).toBe('2');
    },
  );

  test('salvage keeps the large objects that are whole', async () => {
    const cut = join(folder, 'cut.dump');
    writeFileSync(cut, readFileSync(corpusPath('archives/manylobs.dump')).subarray(0, -5000));
    const { largeObjects } = await json('verify', cut);
    expect(largeObjects.map(({ status }) => status)).toEqual(['partial', 'missing']);
    await repair(cut, '--salvage');
    expect(Number(pg.psql(load(), 'SELECT count(DISTINCT loid) FROM pg_largeobject'))).toBe(
      largeObjects[0].rows,
    );
  });
});
