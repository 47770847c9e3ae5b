import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DIST, ROOT } from '../../scripts/lib/paths.js';
import { yieldToForeground } from '../../src/core/base/job.ts';
import { Scheduler } from '../../src/engine/scheduler.ts';
import { EngineProcess } from '../../src/extension/engine-process.ts';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

const SHOP = corpusPath('wrapped/SHOP-UPPER.BACKUP');
const EVERYTHING = { name: 'extract.sql', params: { content: 'both' } };
const PATIENTLY = { timeout: 60_000 };
const SCRIPT = join(DIST, 'engine.js');

async function open(path) {
  const session = await openSession(path);
  onTestFinished(session.close);
  return session;
}

function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-engine-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe('the engine', () => {
  it('sums up a dump', async () => {
    const { summary } = await open(corpusPath('wrapped/shop.dump.zst'));
    expect(summary).toMatchObject({
      database: 'shop',
      format: 'custom',
      wrappers: ['zstd'],
      problemCount: 0,
    });
    expect(summary.created).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d$/);
  });

  it.each(['open', 'output.toFile', 'cache.clear', 'extract.restoreCommand', 'constructor'])(
    'does not relay %s from a webview',
    async (method) => {
      await expect((await open(SHOP)).call(method, {})).rejects.toThrow(`no method named "${method}"`);
    },
  );

  it('finds an entry again in another dump of the database', async () => {
    const label = await (await open(SHOP)).call('dump.label', { entry: 222 });
    const plain = await open(corpusPath('wrapped/shop-crlf.sql'));
    const entry = await plain.call('dump.find', label);
    expect(await plain.call('dump.label', { entry })).toMatchObject({ type: 'TABLE', name: 'orders' });
    expect(await plain.call('dump.find', { ...label, name: 'dropped' })).toBeNull();
  });

  it('gives text in UTF-8, and only up to a limit', async () => {
    const { peer } = await open(corpusPath('archives/enc-latin1.dump'));
    const { text } = await peer.call('output.toText', { output: EVERYTHING, limit: 1e6 });
    expect(text).toContain(`client_encoding = 'UTF8'`);
    expect(text).not.toContain('\ufffd');
    expect(await peer.call('output.toText', { output: EVERYTHING, limit: 100 })).toBeNull();
  });

  it('leaves no file after damage, announces it, and salvages when asked', async () => {
    const { peer } = await open(corpusPath('damaged/cut-in-data-gzip.dump'));
    const changed = new Promise((resolve) => peer.on('changed', resolve));
    const folder = emptyFolder();
    const order = { output: EVERYTHING, path: join(folder, 'out.sql'), protect: [] };
    await expect(peer.call('output.toFile', order)).rejects.toMatchObject({ code: 'truncated' });
    expect(readdirSync(folder)).toEqual([]);
    expect((await changed).problems[0].details.entry.label).toContain('orders');
    const notices = [];
    await peer.call('output.toFile', { ...order, salvage: true }, { onNotice: (one) => notices.push(one) });
    expect(notices[0]).toMatchObject({ code: 'salvaged', kind: 'loss' });
    expect(readdirSync(folder)).toEqual(['out.sql']);
  });

  it('gives the pg_restore command for a choice', async () => {
    const request = { schemas: ['app'], content: 'data' };
    const { command } = await (
      await open(corpusPath('archives/pg18-gzip.dump'))
    ).peer.call('extract.restoreCommand', { request });
    expect(command).toMatch(/^pg_restore .*--data-only.*pg18-gzip\.dump/);
  });
});

describe('the scheduler', () => {
  it('lets a stop be heard by work that never waits for anything else', async () => {
    const controller = new AbortController();
    setImmediate(() => controller.abort());
    const endless = new Scheduler().background(controller, async () => {
      for (;;) await yieldToForeground(controller);
    });
    await expect(endless).rejects.toMatchObject({ code: 'cancelled' });
  });
});

describe('the engine process', () => {
  it('rejects pending calls and reports it when it is killed', async () => {
    const engine = new EngineProcess(SCRIPT, console.error);
    const crash = new Promise((resolve) => (engine.onCrash = resolve));
    const pending = engine.peer.call('open', { path: SHOP, cache: false });
    process.kill(engine.pid, 'SIGKILL');
    await expect(pending).rejects.toThrow('stopped unexpectedly');
    expect((await crash).code).toBe('unavailable');
  });

  it('leaves no draft when it is killed in mid-write, though the target links to another folder', async () => {
    const folder = emptyFolder();
    const link = join(emptyFolder(), 'link.csv');
    writeFileSync(join(folder, 'out.csv'), '');
    symlinkSync(join(folder, 'out.csv'), link);
    const engine = new EngineProcess(SCRIPT, console.error);
    onTestFinished(() => engine.stop());
    await engine.peer.call('open', { path: SHOP, cache: false });
    const endless = 'SELECT sum(a.range * b.range) FROM range(1000000000) a, range(1000000000) b';
    const output = {
      name: 'rows.export',
      params: { set: { kind: 'query', sql: endless, run: 1 }, format: 'csv' },
    };
    const writing = engine.peer.call('output.toFile', { output, path: link, protect: [] });
    await expect.poll(() => readdirSync(folder), PATIENTLY).toHaveLength(2);
    process.kill(engine.pid, 'SIGKILL');
    await expect(writing).rejects.toThrow('stopped unexpectedly');
    await expect.poll(() => readdirSync(folder), PATIENTLY).toEqual(['out.csv']);
  });

  // Windows ends the children of a process with it, as a signal to the group does here.
  it.skipIf(process.platform === 'win32')(
    'removes its rows when its parent is killed with its group',
    async () => {
      const [folder, TMPDIR] = [emptyFolder(), emptyFolder()];
      const sql = 'SELECT sum(a.range * b.range) FROM range(1000000000) a, range(1000000000) b';
      const output = { name: 'rows.export', params: { set: { kind: 'query', sql, run: 1 }, format: 'csv' } };
      const program = `
      const { EngineProcess } = await import('./src/extension/engine-process.ts');
      const { peer } = new EngineProcess(${JSON.stringify(SCRIPT)}, console.error);
      await peer.call('open', ${JSON.stringify({ path: SHOP, cache: false })});
      await peer.call('output.toFile', ${JSON.stringify({ output, path: join(folder, 'out.csv'), protect: [] })});`;
      const parent = spawn(
        process.execPath,
        ['--import', './scripts/lib/typescript.js', '--input-type=module', '-e', program],
        { cwd: ROOT, detached: true, stdio: 'ignore', env: { ...process.env, TMPDIR } },
      );
      const left = () => [folder, TMPDIR].flatMap((one) => readdirSync(one));
      try {
        await expect.poll(left, PATIENTLY).toHaveLength(2);
      } finally {
        process.kill(-parent.pid, 'SIGKILL');
      }
      await expect.poll(left, PATIENTLY).toEqual([]);
    },
  );

  it('ends when its parent goes', async () => {
    const child = fork(SCRIPT, { execArgv: [] });
    child.send({ kind: 'call', id: 1, method: 'open', params: { path: SHOP, cache: false } });
    await new Promise((resolve) => child.on('message', ({ kind }) => kind === 'result' && resolve(kind)));
    child.disconnect();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });
});
