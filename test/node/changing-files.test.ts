import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { readAt } from '../../src/core/io/source.ts';
import { FileSource } from '../../src/node/file-source.ts';
import { openPath } from '../../src/node/open.ts';
import { corpusPath } from '../support/corpus.ts';

const CHANGED = { code: 'io', details: { changed: true } };
const OLD = Buffer.alloc(200_000, 'old ');
/** Differs from OLD only where no sample is taken. */
const NEW = Buffer.from(OLD).fill('new ', 100_000, 100_100);
const LONG_AGO = new Date(2020, 0);

let folder;
let path;
beforeEach(async () => {
  folder = fs.mkdtempSync(join(tmpdir(), 'dumpscope-changing-'));
  path = join(folder, 'file');
  write(path, OLD);
  await pause(20); // File times are coarser than that.
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

function write(file, bytes) {
  fs.writeFileSync(file, bytes);
  fs.utimesSync(file, LONG_AGO, LONG_AGO);
}

function renameOver() {
  write(`${path}.new`, NEW);
  fs.renameSync(`${path}.new`, path);
}

function opened(options?) {
  const source = FileSource.open(path, options);
  onTestFinished(() => source.close());
  return source;
}

const readAll = async (source) => Buffer.from(await readAt(source, 0, Infinity));

describe('a file that is open', () => {
  it.each([
    ['overwritten', () => fs.writeFileSync(path, NEW)],
    ['overwritten, with its size and time kept', () => write(path, NEW)],
    ['overwritten by a longer one', () => write(path, Buffer.alloc(300_000, 'new '))],
    ['overwritten by a shorter one', () => write(path, NEW.subarray(0, 150_000))],
  ])('cannot be read once it is %s', async (_, change) => {
    const source = opened();
    change();
    await expect(readAt(source, 100_000, 10)).rejects.toMatchObject(CHANGED);
    expect(source.stamp.stateAtPath()).toBe('changed');
  });

  it.each([
    ['appended to', () => fs.appendFileSync(path, NEW), 'growing'],
    ['made read-only', () => fs.chmodSync(path, 0o400), 'unchanged'],
    ['linked', () => fs.linkSync(path, `${path}.link`), 'unchanged'],
    ['renamed', () => fs.renameSync(path, `${path}.1`), 'changed'],
    ['deleted', () => fs.rmSync(path), 'changed'],
    ['replaced by a rename', renameOver, 'changed'],
  ])('still gives its own bytes when it is %s', async (_, change, state) => {
    const source = opened();
    change();
    expect((await readAll(source)).equals(OLD)).toBe(true);
    expect(source.stamp.stateAtPath()).toBe(state);
  });

  it('stops a read whose signal has fired', async () => {
    await expect(readAt(opened(), 0, 10, AbortSignal.abort())).rejects.toMatchObject({ code: 'cancelled' });
  });

  it.skipIf(process.platform !== 'linux')(
    'is let go of while idle, and never swapped for another',
    async () => {
      const isOpen = () => execFileSync('ls', ['-l', `/proc/${process.pid}/fd`]).includes(path);
      const source = opened({ closesWhenIdle: true });
      for (const round of [1, 2]) {
        expect([round, (await readAll(source)).equals(OLD), isOpen()]).toEqual([round, true, true]);
        await expect.poll(isOpen, { timeout: 20_000 }).toBe(false);
      }
      renameOver();
      await expect(readAll(source)).rejects.toMatchObject(CHANGED);
    },
  );
});

describe('a directory dump that is open', () => {
  const copy = (name, to) => fs.cpSync(corpusPath(`archives/${name}`), to, { recursive: true });
  const readTable = async (archive, entry) => {
    for await (const piece of (await archive.data(entry)).bytes()) void piece;
  };
  async function openCopy(options = {}) {
    const directory = join(folder, 'dump');
    copy('pg18-dir-lz4', directory);
    await pause(20);
    const dump = await openPath(directory, { cache: false, ...options });
    onTestFinished(() => dump.close());
    const [first, second] = dump.archive.entries.filter(({ type }) => type === 'TABLE DATA');
    const secondFile = join(directory, `${second.text('file')}.lz4`);
    return { directory, dump, first, second, secondFile };
  }

  it('reads nothing from a folder that took its place', async () => {
    const { directory, dump, first } = await openCopy();
    fs.renameSync(directory, `${directory}.1`);
    copy('pg18-dir-lz4', directory);
    await expect(readTable(dump.archive, first)).rejects.toMatchObject(CHANGED);
    expect(await dump.freshness.state()).toBe('changed');
  });

  it('reads nothing from a file that was overwritten before its turn', async () => {
    const { dump, first, second, secondFile } = await openCopy();
    await readTable(dump.archive, first);
    fs.writeFileSync(secondFile, Buffer.alloc(fs.statSync(secondFile).size + 1));
    await expect(readTable(dump.archive, second)).rejects.toMatchObject(CHANGED);
    expect(await dump.freshness.state(true)).toBe('changed');
  });

  it('grows by longer and further files of its own kind', async () => {
    const { directory, dump, secondFile } = await openCopy();
    fs.writeFileSync(join(directory, 'backup.log'), 'done');
    expect(await dump.freshness.state(true)).toBe('unchanged');
    fs.appendFileSync(secondFile, 'more');
    expect(await dump.freshness.state(true)).toBe('growing');
    fs.writeFileSync(join(directory, '9999.dat.lz4'), '');
    expect(await dump.freshness.state(true)).toBe('growing');
  });

  it('files nothing in the index cache under the dump that took its place', async () => {
    const cached = { cache: true, cacheDirectory: join(folder, 'cache') };
    const { directory, dump } = await openCopy(cached);
    fs.rmSync(directory, { recursive: true });
    copy('pg18-dir-lz4', directory);
    await dump.archive.context.store.save('counts', 'of the old dump');
    const next = await openPath(directory, cached);
    expect(await next.archive.context.store.load('counts')).toBeUndefined();
    await next.archive.context.store.save('counts', 'of the new dump');
    expect(await next.archive.context.store.load('counts')).toBe('of the new dump');
  });
});
