import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Encrypter } from 'age-encryption';
import { zipSync } from 'fflate';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { locate, TOOLS } from '../../scripts/lib/tools.js';
import { DIST } from '../../scripts/lib/paths.js';
import { embeddedDatabase } from '../../src/core/postgres/database.ts';
import { runQuery } from '../../src/core/features/query/query.ts';
import { open } from '../../src/library/index.ts';
import { openDuckDbFor } from '../../src/node/duckdb/database.ts';
import { openPath } from '../../src/node/open.ts';
import { encryptThrough, FileCipher } from '../../src/node/postgres/file-cipher.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { FileServer } from '../support/http-server.ts';
import { openSession } from '../support/session.ts';
import { buildArchive, noise, split } from '../support/synthetic.ts';
import { describeWithAge, describeWithGpg } from '../support/tools.ts';

const folder = mkdtempSync(join(tmpdir(), 'dumpscope-keys-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const run = (program, args, input?) =>
  execFileSync(program, args, { input, maxBuffer: Infinity, stdio: 'pipe' });
const flipped = (bytes, at) => Buffer.from(bytes.map((byte, index) => (index === at ? byte ^ 1 : byte)));

const ARCHIVE = readFileSync(SAMPLE);
const ROWS = Array.from({ length: 60_000 }, (_, at) => `${at}\tcanary ${at * 7919}\n`).join('');
const PLAIN = `--\n-- PostgreSQL database dump\n--\n\nCREATE TABLE public.birds (id integer, name text);
COPY public.birds (id, name) FROM stdin;\n${ROWS}\\.\n\n--\n-- PostgreSQL database dump complete\n--\n`;
const BIRDS = `id,name\n${ROWS.replaceAll('\t', ',')}`;
const passphraseFile = saved('passphrase', 'open sesame\r\nnot this\n');
const wrongPassphraseFile = saved('wrong-passphrase', 'open barley\n');

async function expectSample(path, ...options) {
  const { stdout } = await cli('sql', SAMPLE, '--restrict-key=k');
  expect(await cli('sql', path, '--restrict-key=k', ...options)).toMatchObject({ status: 0, stdout });
}

const failure = (code, text) => ({ stderr: expect.stringMatching(new RegExp(`${text}.*\\[${code}\\]`)) });

describeWithAge('age', () => {
  const keys = {};
  const age = (input, ...options) => run(locate(TOOLS.age), ['-r', keys.recipient, ...options], input);
  const keygen = (...options) => run(join(dirname(locate(TOOLS.age)), 'age-keygen'), options);
  beforeAll(() => {
    keys.file = saved('key.txt', keygen());
    keys.recipient = keygen('-y', keys.file).toString().trim();
    keys.option = `--identity=${keys.file}`;
  });

  test.each([
    ['as it is', () => age(ARCHIVE)],
    ['in armor', () => age(ARCHIVE, '--armor')],
    ['compressed first', () => age(run('gzip', [], ARCHIVE))],
    ['inside a zip', () => zipSync({ 'shop.dump.age': age(ARCHIVE), 'notes.txt': Buffer.from('Keep.') })],
  ])('opens %s', (_, bytes) => expectSample(saved('shop.age', bytes()), keys.option));

  test('opens from a pipe', () => {
    const args = [join(DIST, 'cli.js'), 'export', '-', '-t', 'birds', keys.option];
    expect(run(process.execPath, args, age(PLAIN)).toString()).toBe(BIRDS);
  });

  test('opens a dump that fills its last chunk', async () => {
    const path = saved('full.age', age(PLAIN.padEnd(Math.ceil(PLAIN.length / 65536) * 65536, '\n')));
    expect((await cli('verify', path, keys.option)).stdout).toContain('checksums confirm the data');
  });

  test('takes a passphrase from a file, and has no option for the passphrase itself', async () => {
    // The program takes one only from a terminal.
    const encrypter = new Encrypter();
    encrypter.setPassphrase('open sesame');
    encrypter.setScryptWorkFactor(10);
    const path = saved('phrase.age', await encrypter.encrypt(ARCHIVE));
    await expectSample(path, '--passphrase-file', passphraseFile);
    expect(await cli('tables', path)).toMatchObject(failure('no-key', 'needs a passphrase'));
    expect(await cli('tables', path, '--passphrase-file', wrongPassphraseFile)).toMatchObject(
      failure('wrong-key', 'wrong'),
    );
    expect(await cli('tables', path, '--passphrase', 'open sesame')).toMatchObject(
      failure('usage', 'Unknown option'),
    );

    const lockedKey = saved('key.age', await encrypter.encrypt(readFileSync(keys.file)));
    await expectSample(
      saved('shop.age', age(ARCHIVE)),
      '--identity',
      lockedKey,
      '--passphrase-file',
      passphraseFile,
    );
  });

  test('tells a missing key, a wrong key and a changed file apart', async () => {
    const bytes = age(PLAIN);
    const path = saved('birds.age', bytes);
    const other = `--identity=${saved('other.txt', keygen())}`;
    expect(await cli('tables', path)).toMatchObject(failure('no-key', 'needs its key'));
    expect(await cli('tables', path, other)).toMatchObject(failure('wrong-key', 'key is wrong'));
    expect(await cli('tables', path, other, keys.option)).toMatchObject({ status: 0 });

    const header = bytes.indexOf('\n--- ') + 49;
    const changedHeader = Buffer.from(
      bytes.toString('latin1').replace('\n--- ', '\n-> extra\n\n--- '),
      'latin1',
    );
    for (const [changed, code, text] of [
      [changedHeader, 'checksum', 'header.*tampered'],
      [flipped(bytes, 500_000), 'checksum', 'tampered'],
      [flipped(bytes, bytes.length - 1), 'checksum', 'tampered'],
      [bytes.subarray(0, header + 16 + 3 * 65552), 'truncated', 'short|stops'],
    ]) {
      const result = await cli('export', saved('changed.age', changed), '-t', 'birds', keys.option);
      expect(result).toMatchObject(failure(code, `(${text})`));
      expect(BIRDS.startsWith(result.stdout)).toBe(true);
      expect((await cli('verify', join(folder, 'changed.age'), keys.option)).status).not.toBe(0);
    }
  });

  test('opens in the library, and in the engine with the keys of the dump beside it', async () => {
    const path = saved('shop.age', age(ARCHIVE));
    await expect(open(path)).rejects.toMatchObject({ code: 'no-key', details: { needs: 'identity' } });
    const dump = await open(path, { identities: [keys.file] });
    expect((await dump.info().finally(() => dump.close())).summary).toContain('encrypted with age');

    const session = await openSession(path, { identities: [keys.file] });
    const other = {
      path: saved('other.age', age(ARCHIVE)),
      fileName: 'other.age',
      modified: { own: 1, other: 2 },
    };
    await expect(
      session.peer.call('compare.open', other).finally(() => session.close()),
    ).resolves.not.toThrow();
  });

  test('never shows a key', async () => {
    const secret = /AGE-SECRET-KEY-\w+/.exec(readFileSync(keys.file, 'utf8'))[0];
    const path = saved('shop.age', age(ARCHIVE));
    for (const identity of [secret, saved('mistyped.txt', `${secret}Q\n`)]) {
      const { status, stderr } = await cli('tables', path, '--identity', identity);
      expect([status, stderr.includes(secret.slice(20, 40))]).toEqual([2, false]);
    }
  });

  test('fetches little more than one table from a server', async () => {
    const filler = (id) => ({ id, chunks: split(noise(24 << 20, id), 4096) });
    const wanted = { id: 2, chunks: [Buffer.from('found\n\\.\n')] };
    const built = buildArchive([filler(1), wanted, filler(3)], { codec: 'none' });
    saved('large.age', age(built.bytes ?? built));
    const server = await FileServer.start(folder);
    try {
      const dump = await openPath(server.url('large.age'), { identities: [keys.file], cache: false });
      const pieces = [];
      for await (const piece of (await dump.archive.data(dump.archive.entry(2))).bytes()) pieces.push(piece);
      await dump.close();
      expect(Buffer.concat(pieces).toString()).toBe('found\n\\.\n');
      expect(server.requests.length).toBeLessThan(150);
      expect(server.bytesSent).toBeLessThan(16 << 20);
    } finally {
      await server.stop();
    }
  });

  test('leaves no row on the disk, in either engine or the cache', async () => {
    const temporary = join(folder, 'temporary');
    mkdirSync(temporary);
    vi.stubEnv('TMPDIR', temporary);
    const options = { identities: [keys.file], cacheDirectory: temporary };
    const dump = await openPath(saved('birds.age', age(PLAIN)), options);
    const duckDb = await openDuckDbFor(dump.archive, { memory: 128 });
    try {
      const sql = `select name, repeat(name, 3) from birds order by name desc`;
      const result = await runQuery(dump, undefined, sql, { engine: 'postgres' }, {});
      const { connection } = await embeddedDatabase(dump.archive, {}, {});
      await connection.run('CHECKPOINT', {});
      const { table } = await duckDb.load([Buffer.from(`${ROWS}\ufeff\t\\N\n`)], 2);
      expect(await duckDb.run(`SELECT count(*), count(c1), max(c0) FROM ${table}`)).toEqual([
        ['60001', '60000', '\ufeff'],
      ]);

      const files = readdirSync(temporary, { recursive: true, withFileTypes: true }).filter((file) =>
        file.isFile(),
      );
      expect(files.length).toBeGreaterThan(100);
      const readable = files.filter((file) =>
        /canary|birds/.test(readFileSync(join(file.parentPath, file.name), 'latin1')),
      );
      expect(readable).toEqual([]);
      let text = '';
      for await (const bytes of result.batches({})) text += Buffer.from(bytes).toString();
      expect(text.match(/^(canary \d+)\t\1\1\1$/gm)).toHaveLength(60_000);

      // A stop ends the server, and the next one reads its files.
      const stopped = connection.run('SELECT pg_sleep(600)', { signal: AbortSignal.timeout(100) });
      await expect(stopped).rejects.toThrow();
      expect(await connection.run('SELECT count(name) FROM public.birds', {})).toEqual([['60000']]);

      const large = `CREATE TABLE large AS SELECT md5(range::text) || repeat('x', 1000) FROM range(400000)`;
      await expect(duckDb.run(large)).rejects.toMatchObject({ code: 'limit', details: { needs: 'spill' } });
    } finally {
      await Promise.all([duckDb.close(), dump.close()]);
      vi.unstubAllEnvs();
    }
    expect(readdirSync(temporary)).toEqual([]);
  }, 180_000);
});

test("the server's files read back as written, at any position", () => {
  const disk = { bytes: Buffer.alloc(4096), size: 0 };
  const operations = {
    open: () => undefined,
    read: (_, into, at, length, position) =>
      position < disk.size ? disk.bytes.copy(into, at, position, Math.min(disk.size, position + length)) : 0,
    write(_, from, at, length, position) {
      disk.bytes.set(new Uint8Array(from.buffer, at, length), position);
      disk.size = Math.max(disk.size, position + length);
      return length;
    },
  };
  encryptThrough(operations, new FileCipher(randomBytes(64)));
  const expected = Buffer.alloc(4096);
  const numbers = noise(600, 1);
  for (let turn = 0; turn < 300; turn++) {
    const [position, length] = [(numbers[2 * turn] * 11) % (disk.size + 1), 1 + (numbers[2 * turn + 1] % 70)];
    const bytes = Uint8Array.from(noise(length, turn + 2));
    operations.write({}, bytes, 0, length, position);
    expected.set(bytes, position);
  }
  operations.write({}, new Uint8Array(16 - (disk.size % 16)), 0, 16 - (disk.size % 16), disk.size);
  // As if the file had been made longer without a write.
  disk.size += 64;
  const read = Buffer.alloc(4096);
  expect(operations.read({}, read, 3, 4000, 3)).toBe(disk.size - 3);
  expect(read.subarray(3)).toEqual(expected.subarray(3));
  expect(disk.bytes.includes(expected.subarray(0, 8))).toBe(false);
});

describeWithGpg('gpg', () => {
  // The path of the agent's socket must be short.
  const home = mkdtempSync(join(tmpdir(), 'gpg-'));
  const gpg = (args, input?) =>
    run(locate(TOOLS.gpg), ['--batch', '--pinentry-mode=loopback', ...args], input);
  const symmetric = (bytes, ...options) =>
    gpg(['--passphrase=open sesame', '--s2k-count=65536', ...options, '-c'], bytes);
  const addKey = (name, passphrase) =>
    gpg([`--passphrase=${passphrase}`, '--quick-generate-key', name, 'future-default']);
  beforeAll(() => {
    vi.stubEnv('GNUPGHOME', home);
    vi.stubEnv('PATH', `${dirname(locate(TOOLS.gpg))}:${process.env.PATH}`);
    // Nobody is there to answer the agent.
    writeFileSync(
      join(home, 'gpg-agent.conf'),
      'pinentry-program /bin/false\ndefault-cache-ttl 0\ns2k-count 65536\n',
    );
    addKey('open', '');
    addKey('locked', 'open sesame');
  });
  afterAll(() => {
    run('gpgconf', ['--kill', 'gpg-agent']);
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true });
  });

  test.each([[[]], [['--armor']], [['--sign', '-u', 'open']]])(
    'opens with a key of the agent %j',
    (options) => expectSample(saved('shop.gpg', gpg(['-e', '-r', 'open', ...options], ARCHIVE))),
  );

  test.each([
    ['the file', () => symmetric(ARCHIVE)],
    ['its key', () => gpg(['-e', '-r', 'locked'], ARCHIVE)],
  ])('takes the passphrase of %s', async (_, bytes) => {
    const path = saved('shop.gpg', bytes());
    expect(await cli('tables', path)).toMatchObject(failure('no-key', 'needs a passphrase'));
    expect(await cli('tables', path, '--passphrase-file', wrongPassphraseFile)).toMatchObject(
      failure('wrong-key', 'wrong'),
    );
    await expectSample(path, '--passphrase-file', passphraseFile);
  });

  test('names a key that is not there', async () => {
    addKey('gone', '');
    const path = saved('shop.gpg', gpg(['-e', '-r', 'gone'], ARCHIVE));
    const fingerprint = /^fpr:+(\w+)/m.exec(gpg(['--with-colons', '-K', 'gone']).toString())[1];
    gpg(['--yes', '--delete-secret-keys', fingerprint]);
    expect(await cli('tables', path)).toMatchObject(failure('wrong-key', 'no secret key'));
  });

  test.each([
    ['a key', (...options) => gpg(['-e', '-r', 'open', ...options], PLAIN)],
    ['a passphrase', (...options) => symmetric(PLAIN, ...options)],
  ])('reports a file for %s that was changed or cut', async (_, encrypt) => {
    const [packed, loose] = [encrypt(), encrypt('-z0')];
    for (const bytes of [
      flipped(packed, 100_000),
      flipped(loose, loose.length - 5),
      packed.subarray(0, -30),
    ]) {
      const path = saved('changed.gpg', bytes);
      const { status, stderr } = await cli(
        'export',
        path,
        '-t',
        'birds',
        '--passphrase-file',
        passphraseFile,
      );
      expect([status > 0, stderr]).toEqual([
        true,
        expect.stringContaining('It was tampered with, or cut short'),
      ]);
    }
  });
});

describe('--via', () => {
  const openssl = (file) => `openssl enc -aes-256-cbc -pbkdf2 -pass file:${file}`;
  const encrypted = () => saved('shop.enc', run('sh', ['-c', openssl(passphraseFile)], ARCHIVE));

  test('reads through openssl, which the refusal suggests', async () => {
    await expectSample(encrypted(), '--via', `${openssl(passphraseFile)} -d`);
    expect((await cli('tables', encrypted())).stderr).toContain("--via 'openssl enc -d");
  });

  test('passes on why the command failed, but not the command', async () => {
    const { status, stderr } = await cli(
      'tables',
      encrypted(),
      '--via',
      `${openssl(wrongPassphraseFile)} -d`,
    );
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/bad decrypt|did not turn the file into a dump/),
    ]);
    expect(stderr).not.toContain('-pbkdf2');
    expect(await cli('export', SAMPLE, '-t', 'books', '--via', 'cat; exit 3')).toMatchObject(
      failure('io', 'failed \\(3\\)'),
    );
    expect(await cli('tables', corpusPath('small/dir-none'), '--via', 'cat')).toMatchObject(
      failure('usage', 'folder'),
    );
  });

  test('runs the command again to go back', async () => {
    const log = join(folder, 'passes');
    const path = saved('long.sql', `${PLAIN}COPY later FROM stdin;\n${ROWS.repeat(8)}\\.\n`);
    const dump = await openPath(path, { via: `echo >> ${log}; cat`, asWritten: true });
    await dump.archive.load();
    let length = 0;
    for await (const piece of (await dump.archive.data(dump.archive.entries[1])).bytes())
      length += piece.length;
    await dump.close();
    expect([length, readFileSync(log, 'utf8')]).toEqual([ROWS.length + 5, '\n\n']);
  });
});

describe.each([
  ['xz', 'xz'],
  ['bzip2', 'bz2'],
])('%s', (program, extension) => {
  const pack = (bytes) => run(program, ['-1'], bytes);

  test('opens like gzip', async () => {
    const reported = corpusPath(`reported/other/bolts.sql.${extension}`);
    expect(JSON.parse((await cli('tables', reported, '--json')).stdout)).toMatchObject([
      { name: 'bolts', rows: 6 },
    ]);
    await expectSample(saved('shop', pack(ARCHIVE)));
    expect((await cli('info', join(folder, 'shop'))).stdout).toContain(`${program} -dc`);
  });

  test('reads every stream of a file, and two files side by side', async () => {
    const path = saved('parts', Buffer.concat(split(Buffer.from(PLAIN), 400_000).map(pack)));
    expect((await cli('export', path, '-t', 'birds')).stdout).toBe(BIRDS);
    expect(await cli('diff', path, saved('whole', pack(PLAIN)))).toMatchObject({ status: 0 });
  });

  test('notices a change or a cut', async () => {
    const bytes = pack(PLAIN);
    const verdict = async (changed) =>
      JSON.parse((await cli('verify', saved('changed', changed), '--json')).stdout);
    expect(await verdict(bytes)).toMatchObject({ verdict: 'sound', checksummed: true });
    // The second is in the checksum itself.
    for (const at of [bytes.length >> 1, bytes.length - (program === 'xz' ? 30 : 3)])
      expect((await verdict(flipped(bytes, at))).verdict).toBe('damaged');
    expect(await verdict(bytes.subarray(0, -200))).toMatchObject({
      verdict: 'damaged',
      completeness: 'cut-short',
    });
  });
});

test('xz without a checksum vouches for nothing, and with SHA-256 names the way in', async () => {
  const packed = (check) => saved('checked', run('xz', ['-0', `--check=${check}`], PLAIN));
  expect(JSON.parse((await cli('verify', packed('none'), '--json')).stdout)).toMatchObject({
    checksummed: false,
  });
  expect((await cli('tables', packed('sha256'))).stderr).toContain("--via 'xz -dc'");
});

test('a bomb is refused', async () => {
  const rows = run('xz', ['-0'], `1\t${'x'.repeat(4093)}\n`.repeat(4096));
  const streams = [run('xz', [], PLAIN.slice(0, PLAIN.indexOf('0\tcanary'))), ...Array(100).fill(rows)];
  const path = saved('bomb', run('gzip', [], Buffer.concat(streams)));
  expect(await cli('tables', path)).toMatchObject(failure('limit', 'decompression bomb'));
});
