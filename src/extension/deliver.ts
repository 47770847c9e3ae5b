import { homedir } from 'node:os';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { MiB } from '../core/base/bytes.ts';
import { DumpError, isDamage, type Notice } from '../core/base/errors.ts';
import { formatBytes } from '../core/base/format.ts';
import type { Job } from '../core/base/job.ts';
import { safeStem } from '../core/base/safe-name.ts';
import type { Delivery, Destination } from '../protocol/editor.ts';
import { ask } from './ask.ts';
import type { DumpDocument } from './dump-document.ts';
import type { EnginePeer } from './engine-process.ts';
import { confirmInStatusBar, notify, showError, showNotices, showText, withProgress } from './messages.ts';

/** More text would strain the extension host, and goes to a file. */
const MAX_TEXT = 16 * MiB;
/** A larger file is not offered for opening. */
const MAX_OPENED = 50 * MiB;

const DESTINATIONS: Record<Destination, string> = {
  editor: '$(new-file) Open in an Editor',
  clipboard: '$(copy) Copy to the Clipboard',
  file: '$(save) Save to a File…',
};

export const ANYWHERE = Object.keys(DESTINATIONS) as Destination[];

/** The dump that an output is made from. */
export interface Source {
  document: DumpDocument;
  engine: EnginePeer;
  /** The paths of all open dumps. */
  protect: string[];
}

/** Sends an output where the user wants it, and reports how that went. `file` spares the save dialog. */
export async function deliver(source: Source, delivery: Delivery, file?: vscode.Uri): Promise<boolean> {
  try {
    const to = file ? 'file' : await chooseDestination(delivery);
    if (to === 'file') return await toFile(source, delivery, file);
    return to !== undefined && (await toText(source, delivery, to));
  } catch (error) {
    showError(error);
    return false;
  }
}

async function chooseDestination({ to, title }: Delivery): Promise<Destination | undefined> {
  if (!Array.isArray(to)) return to;
  const items = to.map((destination) => ({ label: DESTINATIONS[destination], destination }));
  // This is the last of several questions, and a busy webview that takes the focus late must not lose their answers.
  const options = { title, placeHolder: 'Where should it go?', ignoreFocusOut: true };
  return (await ask.choice(items, options))?.destination;
}

/** The folder that holds the dump, which is never the inside of a directory dump. */
export function folderBeside({ file }: DumpDocument): vscode.Uri {
  return file.isLocal ? vscode.Uri.joinPath(file.root, '..') : vscode.Uri.file(homedir());
}

/** Where a dialog suggests saving. What is saved beside the sample would go with the next update. */
export function folderForOutput(document: DumpDocument): vscode.Uri {
  return document.isSample ? vscode.Uri.file(homedir()) : folderBeside(document);
}

export async function askForFile(
  document: DumpDocument,
  title: string,
  fileName: string,
): Promise<vscode.Uri | undefined> {
  const extension = /\.\w{1,10}$/.exec(fileName)?.[0] ?? '';
  const name = safeStem(fileName.slice(0, fileName.length - extension.length)) + extension;
  return ask.whereToSave({ title, defaultUri: vscode.Uri.joinPath(folderForOutput(document), name) });
}

export function pathToWrite(uri: vscode.Uri): string {
  if (uri.scheme === 'file') return uri.fsPath;
  throw new DumpError(
    'unsupported',
    'Dumpscope writes only to the disks of the machine that reads the dump.',
  );
}

/** On damage, shows the error and offers a second attempt with salvage. */
export async function offeringSalvage<T>(
  title: string,
  attempt: (salvage: boolean) => Promise<T>,
): Promise<T> {
  try {
    return await attempt(false);
  } catch (error) {
    if (!isDamage(error)) throw error;
    const choice = await notify('error', `${title} failed. ${error.describe()}`, 'Salvage What Can Be Read');
    if (!choice) throw new DumpError('cancelled', 'Stopped.');
    return attempt(true);
  }
}

/** Gives the notices of the attempt that succeeded, to be shown once the result has been delivered. */
function run<T>(
  { document }: Source,
  { title, canSalvage }: Delivery,
  work: (salvage: boolean, job: Job) => Promise<T>,
): Promise<[T, Notice[]]> {
  const attempt = async (salvage: boolean): Promise<[T, Notice[]]> => {
    const notices: Notice[] = [];
    const onNotice = (notice: Notice): void => void notices.push(notice);
    const working = withProgress(title, (job) => work(salvage, { ...job, onNotice }));
    return [await document.keepAliveFor(working), notices];
  };
  return canSalvage ? offeringSalvage(title, attempt) : attempt(false);
}

async function toFile(source: Source, delivery: Delivery, file?: vscode.Uri): Promise<boolean> {
  const { document, engine, protect } = source;
  const uri = file ?? (await askForFile(document, delivery.title, delivery.fileName));
  if (!uri) return false;
  const order = { output: delivery.output, path: pathToWrite(uri), protect };
  const [{ bytes }, notices] = await run(source, delivery, (salvage, job) =>
    engine.call('output.toFile', { ...order, salvage }, job),
  );
  const actions = bytes <= MAX_OPENED ? ['Open'] : [];
  void notify('info', `Saved ${posix.basename(uri.path)} (${formatBytes(bytes)}).`, ...actions).then(
    (action) => action && vscode.commands.executeCommand('vscode.open', uri, { preview: false }),
  );
  showNotices(notices);
  return true;
}

async function toText(source: Source, delivery: Delivery, to: 'editor' | 'clipboard'): Promise<boolean> {
  const order = { output: delivery.output, limit: MAX_TEXT };
  const [result, notices] = await run(source, delivery, (salvage, job) =>
    source.engine.call('output.toText', { ...order, salvage }, job),
  );
  if (!result) {
    const message = `${delivery.title}: more than ${formatBytes(MAX_TEXT)} is too much for the ${to}.`;
    return (await notify('warning', message, 'Save to a File…')) ? toFile(source, delivery) : false;
  }
  if (to === 'editor') await showText(result.text, delivery.language);
  else {
    await vscode.env.clipboard.writeText(result.text);
    confirmInStatusBar('Copied');
  }
  showNotices(notices);
  return true;
}
