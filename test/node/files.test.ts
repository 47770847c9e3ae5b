import {
  chmodSync,
  cpSync,
  linkSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { DumpError } from '../../src/core/base/errors.ts';
import { clearCache, trimCache } from '../../src/node/index-cache.ts';
import { openPath } from '../../src/node/open.ts';
import { writeFileAtomically } from '../../src/node/output.ts';
import { corpusPath, drain } from '../support/corpus.ts';

const posix = process.platform !== 'win32';
let folder, dump, cacheDirectory;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'files-'));
  dump = join(folder, 'shop.dump');
  cacheDirectory = join(folder, 'cache');
  cpSync(corpusPath('damaged/original/none-piped.dump'), dump);
  chmodSync(dump, 0o644);
});
afterEach(() => rmSync(folder, { recursive: true }));

describe('the index cache', () => {
  async function withStore(use, options = {}) {
    const opened = await openPath(dump, { cacheDirectory, ...options });
    return use(opened.archive.context.store).finally(() => opened.close());
  }
  const save = (section = 'a') => withStore((store) => store.save(section, { rows: 7 }));
  const load = (options) => withStore((store) => store.load('a'), options);

  test('gives back what was saved, in private files', async () => {
    await save();
    expect(await load()).toEqual({ rows: 7 });
    expect(await load({ cache: false })).toBeUndefined();
    const [file] = readdirSync(cacheDirectory);
    if (posix)
      expect([cacheDirectory, join(cacheDirectory, file)].map((path) => statSync(path).mode & 0o77)).toEqual([
        0, 0,
      ]);
  });

  test('is dropped when the file changes, even with its size and time kept', async () => {
    utimesSync(dump, 1000, 1000);
    await save();
    writeFileSync(dump, readFileSync(dump, 'latin1').replace('Kettle', 'Bottle'), 'latin1');
    utimesSync(dump, 1000, 1000);
    expect(await load()).toBeUndefined();
    expect(readdirSync(cacheDirectory)).toEqual([]);
  });

  test.each([
    ['a changed value', (text) => text.replace(':7', ':8')],
    ['a missing end', (text) => text.slice(0, -1)],
    ['another version', (text) => text.replace('index 1', 'index 2')],
  ])('is dropped with %s', async (_name, spoil) => {
    await save();
    const file = join(cacheDirectory, readdirSync(cacheDirectory)[0]);
    writeFileSync(file, spoil(readFileSync(file, 'utf8')));
    expect(await load()).toBeUndefined();
  });

  test('keeps the files used last, and clears only its own', async () => {
    await save('b');
    utimesSync(join(cacheDirectory, readdirSync(cacheDirectory)[0]), 1000, 1000);
    await save('a');
    writeFileSync(join(cacheDirectory, 'notes.txt'), 'mine');
    expect(await trimCache(cacheDirectory, 6000)).toMatchObject({ files: 1 });
    expect(await load()).toEqual({ rows: 7 });
    await clearCache(cacheDirectory);
    expect(readdirSync(cacheDirectory)).toEqual(['notes.txt']);
  });

  test('that cannot be written is only a miss', async () => {
    writeFileSync(cacheDirectory, 'a file in the way');
    await save();
    expect(await load()).toBeUndefined();
  });
});

describe('writing a file', () => {
  const text = [Buffer.from('new')];
  const options = () => ({ sources: [dump], overwrite: true });

  test('that fails or is stopped leaves the old one, and nothing else', async () => {
    const path = join(folder, 'out.sql');
    writeFileSync(path, 'old');
    async function* failing() {
      yield* text;
      throw new DumpError('truncated', 'Cut.');
    }
    await expect(writeFileAtomically(path, failing(), options())).rejects.toMatchObject({
      code: 'truncated',
    });
    await expect(
      writeFileAtomically(path, text, { ...options(), signal: AbortSignal.abort() }),
    ).rejects.toMatchObject({ code: 'cancelled' });
    await expect(writeFileAtomically(path, text, { ...options(), overwrite: false })).rejects.toThrow(
      /already exists/,
    );
    expect(readFileSync(path, 'utf8')).toBe('old');
    expect(readdirSync(folder).sort()).toEqual(['out.sql', 'shop.dump']);
  });

  test.runIf(posix)('never replaces the dump, under any name', async () => {
    linkSync(dump, join(folder, 'hard'));
    symlinkSync(dump, join(folder, 'soft'));
    for (const name of ['shop.dump', 'hard', 'soft']) {
      await expect(writeFileAtomically(join(folder, name), text, options())).rejects.toThrow(
        /the dump that is being read/,
      );
    }
    await expect(
      writeFileAtomically(join(folder, 'x'), text, { sources: [folder], overwrite: true }),
    ).rejects.toThrow(/inside the dump/);
    expect(readFileSync(dump)).toEqual(readFileSync(corpusPath('damaged/original/none-piped.dump')));
  });

  test.runIf(process.platform === 'linux')('to a full disk says so', async () => {
    await expect(writeFileAtomically('/dev/full', text, options())).rejects.toThrow(/disk is full/);
  });
});

test('a file that shrinks while it is open is an error, not a short table', async () => {
  const opened = await openPath(dump, { cache: false });
  // Finding a small table may read all of it, so the file must shrink before that.
  truncateSync(dump, 9000);
  const reading = opened.archive.data(opened.archive.entry(3498)).then((stream) => drain(stream.bytes()));
  await expect(reading).rejects.toThrow(/shrank/);
  await opened.close();
});

test.runIf(posix)('a link that leads out of a directory dump is not followed', async () => {
  const directory = join(folder, 'dir');
  cpSync(corpusPath('damaged/original/dir-none'), directory, { recursive: true });
  rmSync(join(directory, '3498.dat'));
  symlinkSync(dump, join(directory, '3498.dat'));
  const { archive } = await openPath(join(directory, 'toc.dat'), { cache: false });
  await expect(archive.data(archive.entry(3498))).rejects.toMatchObject({ code: 'missing-data' });
});
