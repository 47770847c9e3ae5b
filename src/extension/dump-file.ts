import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import * as vscode from 'vscode';
import { MiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import { formatBytes } from '../core/base/format.ts';
import { safeStem } from '../core/base/safe-name.ts';
import type { DumpAddress } from '../protocol/dump.ts';
import { URL_SCHEME, type SavedUrls } from './saved-urls.ts';
import { decryptionSettings } from './settings.ts';

export const TOC_FILE = /^toc\.dat(\.(gz|lz4|zst))?$/i;
/** Other file systems have no ranged read, so the whole file passes through the extension host. */
const MAX_COPY = 256 * MiB;
/** A file that is being written is left alone until it has been quiet this long. */
const SETTLE_MS = 1000;

/** Where a dump lies, whatever its URI's scheme. */
export class DumpFile {
  /** The file, or the folder of a directory dump. */
  readonly root: vscode.Uri;
  readonly name: string;
  private copies: Promise<string> | undefined;

  constructor(
    readonly uri: vscode.Uri,
    private readonly urls: SavedUrls,
  ) {
    this.root = TOC_FILE.test(posix.basename(uri.path)) && !this.isUrl ? vscode.Uri.joinPath(uri, '..') : uri;
    this.name = posix.basename(this.root.path);
  }

  get isLocal(): boolean {
    return this.uri.scheme === 'file';
  }

  get isUrl(): boolean {
    return this.uri.scheme === URL_SCHEME;
  }

  /** Zero for a URL, of which only the engine knows anything. */
  async modified(): Promise<number> {
    return this.isUrl ? 0 : (await vscode.workspace.fs.stat(this.uri)).mtime;
  }

  /** Differs when the file has been written, replaced or removed. */
  async fingerprint(): Promise<string> {
    if (this.isUrl) return 'url';
    const stat = await vscode.workspace.fs.stat(this.uri).then(undefined, () => undefined);
    return stat ? `${stat.size} ${stat.mtime}` : 'missing';
  }

  /** What the engine can open: the file itself, its URL, or else a private copy. */
  async address(): Promise<DumpAddress> {
    return { ...(await this.location()), ...decryptionSettings(this.name) };
  }

  private async location(): Promise<DumpAddress> {
    if (this.isLocal) return { path: this.uri.fsPath };
    try {
      return this.isUrl ? await this.urls.addressOf(this.uri) : { path: await this.copy() };
    } catch (error) {
      throw error instanceof DumpError
        ? error
        : new DumpError('io', `Cannot read ${this.name}: ${(error as Error).message}`);
    }
  }

  /** `inside` says that a file of a directory dump changed, which the fingerprint does not show. */
  watch({
    onWriting,
    onSettled,
  }: {
    onWriting: () => unknown;
    onSettled: (inside: boolean) => void;
  }): vscode.Disposable {
    if (this.isUrl) return vscode.Disposable.from();
    const isDirectory = this.root !== this.uri;
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.joinPath(this.uri, '..'), '*'),
    );
    let timer: NodeJS.Timeout | undefined;
    const changed = ({ path }: vscode.Uri): void => {
      const concerns = isDirectory ? /\.(dat|toc)(\.\w+)?$/.test(path) : posix.basename(path) === this.name;
      if (!concerns) return;
      if (!timer) onWriting();
      clearTimeout(timer);
      timer = setTimeout(() => {
        timer = undefined;
        onSettled(isDirectory);
      }, SETTLE_MS);
    };
    watcher.onDidChange(changed);
    watcher.onDidCreate(changed);
    watcher.onDidDelete(changed);
    return vscode.Disposable.from(watcher, { dispose: () => clearTimeout(timer) });
  }

  async removeCopies(): Promise<void> {
    if (this.copies)
      await rm(await this.copies, { recursive: true, force: true, maxRetries: 10, retryDelay: 500 });
  }

  private async copy(): Promise<string> {
    const { fs } = vscode.workspace;
    const isDirectory = this.root !== this.uri;
    const listed = isDirectory ? await fs.readDirectory(this.root) : [];
    const files = isDirectory
      ? listed
          .filter(([, type]) => type & vscode.FileType.File)
          .map(([name]) => vscode.Uri.joinPath(this.root, name))
      : [this.uri];
    const size = (await Promise.all(files.map((file) => fs.stat(file)))).reduce(
      (sum, stat) => sum + stat.size,
      0,
    );
    if (size > MAX_COPY) {
      const limit = formatBytes(MAX_COPY);
      throw new DumpError(
        'limit',
        `It is ${formatBytes(size)}, and at most ${limit} is read from "${this.uri.scheme}:".`,
        {
          hint: 'Save it to a disk, where any size opens.',
        },
      );
    }
    const folder = await mkdtemp(
      join(await (this.copies ??= mkdtemp(join(tmpdir(), 'dumpscope-'))), 'copy-'),
    );
    const pathOf = (file: vscode.Uri): string => join(folder, safeStem(posix.basename(file.path)));
    for (const file of files) await writeFile(pathOf(file), await fs.readFile(file), { mode: 0o600 });
    return pathOf(this.uri);
  }
}
