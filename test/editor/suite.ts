// Runs inside VS Code's extension host, with a copy of the corpus as its workspace.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Workbench } from '../../src/extension/workbench.ts';

const SHOP = 'wrapped/SHOP-UPPER.BACKUP';
const { executeCommand } = vscode.commands;
const uriOf = (path: string) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0].uri, path);
const extension = () => vscode.extensions.getExtension<Workbench>('dumpscope.dumpscope')!;
let workbench: Workbench;

async function until<T>(what: string, find: () => T): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await pause(20)) {
    const found = find();
    if (found) return found;
  }
  throw new Error(`Timed out waiting for ${what}.`);
}

async function open(target: string | vscode.Uri, command = 'dumpscope.open') {
  const before = workbench.editors.current;
  await executeCommand(command, typeof target === 'string' ? uriOf(target) : target);
  const editor = await until(
    'an editor',
    () => workbench.editors.current !== before && workbench.editors.current,
  );
  await until('the dump to open', () => editor.document.state.status !== 'opening');
  return editor;
}

async function element(...labels: string[]) {
  let found;
  for (const label of labels)
    found = (await workbench.tree.getChildren(found)).find(({ node }) => node.label === label);
  assert.ok(found, labels.join(' > '));
  return found;
}

const idOf = async (table: string) => (await element('public', 'Tables', table)).node.target.entry;

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const tests = {
  async 'every command of the manifest is registered'() {
    const registered = await vscode.commands.getCommands();
    for (const { command } of extension().packageJSON.contributes.commands)
      assert.ok(registered.includes(command), command);
  },

  async 'a .dump opens by default, and the tree follows the current editor'() {
    const kitchen = await open('archives/pg18-gzip.dump', 'vscode.open');
    assert.equal(kitchen.document.summary.compression, 'gzip');
    await element('app', 'Tables', 'events', 'Partitions', 'events_2023');
    await open(SHOP);
    await element('public', 'Tables', 'orders', 'Columns', 'id');
  },

  async 'a folder opens as a directory dump'() {
    const { document } = await open('archives/pg18-dir-lz4');
    assert.deepEqual([document.summary.format, document.summary.fileName], ['directory', 'pg18-dir-lz4']);
  },

  async 'the sample opens, and a click in the tree moves the page'() {
    const editor = await open('', 'dumpscope.openSample');
    const books = await element('catalog', 'Tables', 'books');
    await workbench.tree.reveal(editor, books.node.target.entry);
    await until('the selection', () => workbench.tree.selected);
    await executeCommand('dumpscope.showEntry');
    await until('the Data view', () => editor.place?.view === 'data');
    assert.equal(editor.place.entry, books.node.target.entry);
  },

  async 'a foreign file is refused by name'() {
    const { document } = await open('damaged/not-sqlite.dump');
    assert.match(document.state.failure.message, /SQLite/);
    assert.equal(document.process, undefined);
  },

  async 'SQL goes to a file and to an editor'() {
    await open(SHOP);
    const ids = [await idOf('orders')];
    await executeCommand('dumpscope.extractSql', { ids, content: 'both', file: uriOf('orders.sql') });
    assert.match(
      readFileSync(uriOf('orders.sql').fsPath, 'utf8'),
      /CREATE TABLE public.orders[^]*COPY public.orders/,
    );
    await executeCommand('dumpscope.extractSql', { ids, content: 'definition', to: 'editor' });
    const { document } = await until('a text editor', () => vscode.window.activeTextEditor);
    assert.equal(document.languageId, 'sql');
    assert.match(document.getText(), /CREATE TABLE public.orders/);
    assert.doesNotMatch(document.getText(), /COPY /);
    await executeCommand('workbench.action.revertAndCloseActiveEditor');
  },

  async 'no open dump is written over'() {
    const other = 'archives/pg18-none.dump';
    await open(other);
    await open(SHOP);
    for (const path of [SHOP, other]) {
      const before = readFileSync(uriOf(path).fsPath);
      await executeCommand('dumpscope.extractSql', { content: 'both', file: uriOf(path) });
      assert.ok(before.equals(readFileSync(uriOf(path).fsPath)), path);
    }
  },

  async 'a pg_restore list is saved for a choice'() {
    await open(SHOP);
    const choice = { ids: [await idOf('orders')], content: 'data', file: uriOf('orders.list') };
    await executeCommand('dumpscope.saveRestoreList', choice);
    const lines = readFileSync(choice.file.fsPath, 'utf8').split('\n');
    assert.match(
      lines.filter((line) => line.includes('TABLE DATA')).join(),
      /^\d+; 0 \d+ TABLE DATA public orders \w+$/,
    );
  },

  async 'another encoding can be chosen'() {
    const { document } = await open('archives/enc-sqlascii.dump');
    await document.reopen({ encoding: 'LATIN1' });
    assert.equal(document.summary.encoding, 'LATIN1');
  },

  async 'a file that changes is read again'() {
    copyFileSync(uriOf('archives/pg18-gzip.dump').fsPath, uriOf('nightly.dump').fsPath);
    const editor = await open('nightly.dump');
    await until('the page', () => editor.place);
    copyFileSync(uriOf('archives/pg18-zstd.dump').fsPath, uriOf('nightly.dump').fsPath);
    await until('the new file', () => editor.document.summary?.compression === 'zstd');
  },

  async 'a killed engine is replaced once, and closing ends it'() {
    const { document, panel } = await open(SHOP);
    const first = document.process.pid;
    process.kill(first, 'SIGKILL');
    await until('a new engine', () => document.summary && document.process.pid !== first);
    process.kill(document.process.pid, 'SIGKILL');
    await until('it to give up', () => document.state.status === 'failed');

    await executeCommand('dumpscope.reload');
    await element('public', 'Tables', 'orders');
    const last = document.process.pid;
    panel.dispose();
    await until('the engine to end', () => !isRunning(last));
  },

  async 'another file system is read through a private copy, up to a size'() {
    const bytes = readFileSync(uriOf(SHOP).fsPath);
    const provider = {
      onDidChangeFile: new vscode.EventEmitter().event,
      watch: () => new vscode.Disposable(() => {}),
      stat: ({ path }) => ({
        type: vscode.FileType.File,
        ctime: 0,
        mtime: 0,
        size: path === '/huge.dump' ? 2 ** 32 : bytes.length,
      }),
      readFile: () => bytes,
      ...Object.fromEntries(
        ['readDirectory', 'createDirectory', 'writeFile', 'delete', 'rename'].map((name) => [
          name,
          () => assert.fail(name),
        ]),
      ),
    };
    const registration = vscode.workspace.registerFileSystemProvider('memory', provider as never, {
      isReadonly: true,
    });
    const { document, panel } = await open(vscode.Uri.parse('memory:/shop.dump'));
    await element('public', 'Tables', 'orders');
    const copies = dirname(dirname((await document.file.address()).path));
    assert.ok(readdirSync(copies).length > 0);
    panel.dispose();
    await until('the copy to go', () => !existsSync(copies));
    assert.equal((await open(vscode.Uri.parse('memory:/huge.dump'))).document.state.failure.code, 'limit');
    registration.dispose();
  },
};

export async function run() {
  workbench = await extension().activate();
  const failed = [];
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test();
      console.log(`ok: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}`);
      failed.push(name);
    }
    await executeCommand('workbench.action.closeAllEditors');
    await until('the editors to close', () => workbench.editors.all.length === 0);
  }
  assert.deepEqual(failed, []);
}
