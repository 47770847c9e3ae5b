import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { runCli } from '../../src/cli/run.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

const CHANGED = { code: 'io', details: { changed: true } };
const bytesOf = (name) => fs.readFileSync(corpusPath(name));
const SHOP = bytesOf('damaged/original/none-piped.dump');
const OTHER_SHOP = Buffer.from(SHOP.toString('latin1').replace('Kettle', 'Bottle'), 'latin1');

let folder, writer;
const at = (name) => join(folder, name);
beforeEach(() => void (folder = fs.mkdtempSync(join(tmpdir(), 'dumpscope-fresh-'))));
afterEach(() => {
  clearInterval(writer);
  fs.rmSync(folder, { recursive: true });
});

function write(name, bytes) {
  fs.writeFileSync(at(name), bytes);
  fs.utimesSync(at(name), 1000, 1000);
}

function renameOver(name, bytes) {
  write('next', bytes);
  fs.renameSync(at('next'), at(name));
}

async function open(name) {
  await pause(20); // File times are coarser than that.
  const session = await openSession(at(name));
  onTestFinished(session.close);
  return session;
}

/** Writes the first `length` bytes, and then one more every few moments. */
function keepWriting(path, bytes, length) {
  fs.writeFileSync(path, bytes.subarray(0, length));
  writer = setInterval(() => fs.appendFileSync(path, bytes.subarray(length, ++length)), 200);
}

describe('a dump that is still being written', () => {
  it.each([
    ['damaged/original/none-piped.dump', 0.9],
    ['archives/pg18-gzip-piped.dump', 0.97],
    ['archives/pg18.tar', 0.8],
    ['wrapped/original/shop.sql', 0.7],
    ['wrapped/shop.dump.zst', 0.9],
  ])('is not called damaged: %s', async (name, share) => {
    const bytes = bytesOf(name);
    keepWriting(at('x'), bytes, Math.floor(bytes.length * share));
    const { status, stdout, stderr } = await cli('verify', at('x'));
    expect([status === 0, stdout + stderr]).toEqual([false, expect.stringMatching(/still being written/i)]);
    expect(stdout + stderr).not.toMatch(/damage/i);
  });

  it('is told from one that was just cut', async () => {
    fs.writeFileSync(at('x'), SHOP.subarray(0, -200));
    expect(JSON.parse((await cli('verify', '--json', at('x'))).stdout).verdict).toBe('damaged');
  });

  it('may be a directory', async () => {
    fs.cpSync(corpusPath('archives/pg18-dir-lz4'), at('d'), { recursive: true });
    const [file] = fs
      .readdirSync(at('d'))
      .sort((a, b) => fs.statSync(at(`d/${b}`)).size - fs.statSync(at(`d/${a}`)).size)
      .filter((name) => /^\d+\.dat/.test(name));
    keepWriting(at(`d/${file}`), fs.readFileSync(at(`d/${file}`)), 20);
    const { status, stdout } = await cli('verify', '--json', at('d'));
    expect([status, JSON.parse(stdout).verdict]).toEqual([1, 'unfinished']);
  });

  it('says so when too little is there to open', async () => {
    keepWriting(at('x'), SHOP, 6);
    expect(await cli('tables', at('x'))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('still being written'),
    });
  });

  it('shows in the summary of the engine, and in its verdict', async () => {
    keepWriting(at('x'), SHOP, SHOP.length - 200);
    const session = await open('x');
    let summary;
    session.peer.on('changed', (next) => (summary = next));
    await session.call('dump.check', null);
    await expect.poll(() => summary?.isBeingWritten, { timeout: 20_000 }).toBe(true);
    expect(await session.call('verify.run', null)).toMatchObject({ sound: false, isBeingWritten: true });
  });
});

it('export fails when its dump is overwritten in place, and gives no row of the new one', async () => {
  const script = (word) =>
    `CREATE TABLE t (a text);\nCOPY t (a) FROM stdin;\n${`${word.repeat(30)}\n`.repeat(400_000)}\\.\n`;
  write('x.sql', script('old'));
  await pause(20);
  let [output, stderr] = ['', ''];
  const status = await runCli(['export', at('x.sql'), '-t', 't', '--no-cache'], {
    job: {},
    isTerminal: false,
    async writeOutput(pieces) {
      for await (const piece of pieces) {
        if (!output) write('x.sql', script('new'));
        output += Buffer.from(piece).toString();
      }
    },
    writeError: (text) => (stderr += text),
  });
  expect([status, output.includes('new'), stderr]).toEqual([
    2,
    false,
    expect.stringContaining('x.sql changed on disk'),
  ]);
});

describe('the engine', () => {
  it.each([
    ['replaced by another of the same size and time', () => renameOver('target', OTHER_SHOP)],
    ['overwritten with the same size and time', () => write('target', OTHER_SHOP)],
    [
      'a link that now leads elsewhere',
      () => (write('other', SHOP), fs.rmSync(at('x')), fs.symlinkSync(at('other'), at('x'))),
    ],
  ])('gives no verdict on a file that is %s', async (_, change) => {
    write('target', SHOP);
    fs.symlinkSync(at('target'), at('x'));
    const session = await open('x');
    expect(await session.call('verify.run', null)).toMatchObject({ sound: true });
    const told = new Promise((resolve) => session.peer.on('stale', resolve));
    change();
    await expect(session.call('verify.run', null)).rejects.toMatchObject(CHANGED);
    await told;
    expect(await session.peer.call('state', null)).toBe('changed');
  });

  it.each([renameOver, write])('compares anew when the other dump has changed (%#)', async (replace) => {
    for (const name of ['a', 'b']) write(name, SHOP);
    const session = await open('a');
    await session.peer.call('compare.open', { path: at('b'), fileName: 'b', modified: { own: 0, other: 0 } });
    const compare = async ({ id }) => {
      const lines = [];
      await session.call(
        'compare.data',
        { pairing: id, ownIs: 'new' },
        { onPart: (part) => lines.push(...part) },
      );
      return lines.map(({ name, changed }) => [name, changed]);
    };
    const first = await session.call('compare.pairing', null);
    expect(await compare(first)).toEqual([]);
    replace('b', OTHER_SHOP);
    await expect(compare(first)).rejects.toMatchObject({
      ...CHANGED,
      message: expect.stringMatching(/^b changed on disk/),
    });
    expect(await compare(await session.call('compare.pairing', null))).toEqual([['products', 1]]);
  });
});
