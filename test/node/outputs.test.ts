import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { windowsDevice } from '../../src/node/output.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';

const ORIGINAL = corpusPath('damaged/original/none-piped.dump');
let folder;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'dumpscope-outputs-'));
  fs.cpSync(ORIGINAL, join(folder, 'x.dump'));
  fs.chmodSync(join(folder, 'x.dump'), 0o644);
});
afterEach(() => {
  fs.rmSync(folder, { recursive: true });
  vi.restoreAllMocks();
});

function shell(line) {
  const setUp = `umask 022; dumpscope() { "${process.execPath}" "${join(DIST, 'cli.js')}" "$@" --no-cache; }`;
  return spawnSync('sh', ['-c', `${setUp}; ${line}`], { cwd: folder, encoding: 'utf8' });
}

describe.skipIf(process.platform === 'win32')('in a shell', () => {
  it.each([
    'dumpscope sql - -f x.dump < x.dump',
    'ln x.dump link; dumpscope export - -t products -f link < x.dump',
    'dumpscope sql /dev/stdin -f x.dump < x.dump',
    'dumpscope sql x.dump >> x.dump',
    'dumpscope list - < x.dump 1<> x.dump',
  ])('`%s` leaves the dump alone', (line) => {
    const { status, stderr } = shell(line);
    expect([status, stderr]).toEqual([2, expect.stringContaining('is the dump that is being read')]);
    expect(fs.readFileSync(join(folder, 'x.dump')).equals(fs.readFileSync(ORIGINAL))).toBe(true);
  });

  const DIRECTORY = `cp -r "${corpusPath('archives/pg18-dir-lz4')}" d; chmod -R u+w,a+rX d`;
  it.each([
    ['dumpscope sql x.dump -f out', 0o644],
    ['cat x.dump | dumpscope sql - -f out', 0o644],
    ['touch out; chmod 600 out; dumpscope sql x.dump -f out', 0o600],
    ['chmod 600 x.dump; dumpscope sql x.dump -f out', 0o600],
    ['chmod 400 x.dump; dumpscope sql - -f out < x.dump', 0o600],
    ['chmod 640 x.dump; dumpscope sql x.dump -f out', 0o640],
    ['chmod 600 x.dump; touch out; dumpscope sql x.dump -f out', 0o600],
    ['chmod 600 x.dump; dumpscope export x.dump -t products --directory o && mv o/* out', 0o600],
    ['chmod 600 x.dump; dumpscope repair x.dump -f out', 0o600],
    [`${DIRECTORY}; chmod 700 d; dumpscope sql d -f out`, 0o600],
    [`${DIRECTORY}; chmod 600 d/*; dumpscope sql d -f out`, 0o600],
  ])('`%s` is no more open than the dump', (line, mode) => {
    expect(shell(line)).toMatchObject({ status: 0 });
    expect((fs.statSync(join(folder, 'out')).mode & 0o777).toString(8)).toBe(mode.toString(8));
  });
});

describe('for Windows', () => {
  it.each([
    ['NUL', '\\\\.\\NUL'],
    ['nul:', '\\\\.\\nul'],
    ['C:\\out\\NUL', '\\\\.\\NUL'],
    ['CON', '\\\\.\\CON'],
    ['null', undefined],
    ['C:\\nul\\out.sql', undefined],
    ['annul', undefined],
  ])('%s names the device %s', (path, device) => {
    expect([windowsDevice(path, 'win32'), windowsDevice(path, 'linux')]).toEqual([device, undefined]);
  });

  it("the system's realpath, which gives UNC paths, is not asked", async () => {
    const native = [vi.spyOn(fs.promises, 'realpath'), vi.spyOn(fs.realpathSync, 'native')];
    expect((await cli('sql', join(folder, 'x.dump'), '-f', join(folder, 'out'))).status).toBe(0);
    expect(native.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });
});
