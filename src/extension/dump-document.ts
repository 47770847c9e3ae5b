import * as vscode from 'vscode';
import { DumpError } from '../core/base/errors.ts';
import type { Progress } from '../core/base/job.ts';
import type { Transfer } from '../core/base/url.ts';
import type { DumpSummary } from '../protocol/dump.ts';
import type { EditorState, ReadingChoices } from '../protocol/editor.ts';
import { toFailure } from '../protocol/rpc.ts';
import type { DumpFile } from './dump-file.ts';
import type { EnginePeer, EngineProcess, EnginePool } from './engine-process.ts';
import { notify } from './messages.ts';
import { cacheSettings, querySettings } from './settings.ts';

/** How the user asked for the file to be read. It is kept while the editor is open, across window reloads. */
interface Choices extends ReadingChoices {
  member?: string;
  encoding?: string;
  /** Those of the settings, and the file that the user chose. */
  identities?: string[];
}

/** A second crash this soon would only repeat itself. */
const CRASH_LOOP_MS = 20_000;

/** An open dump: its file, its engine, and whether it could be read. */
export class DumpDocument implements vscode.CustomDocument {
  readonly uri: vscode.Uri;
  state: EditorState;
  /** Absent unless it is opening or open. */
  process: EngineProcess | undefined;
  /** Only for a URL. */
  transfer: Transfer | undefined;
  /** It is never stored, so a window reload asks for it again. */
  passphrase: string | undefined;

  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly fetches = new vscode.EventEmitter<void>();
  readonly onDidFetch = this.fetches.event;
  private readonly watcher: vscode.Disposable;
  private readonly jobs = new Set<Promise<unknown>>();
  private readonly choicesKey: string;
  private fingerprint: Promise<string> | undefined;
  private session = 0;
  private crashedAt = 0;
  private disposed = false;

  constructor(
    readonly file: DumpFile,
    private readonly engines: EnginePool,
    private readonly memory: vscode.Memento,
    /** It lies among the extension's own files. */
    readonly isSample: boolean,
  ) {
    this.uri = file.uri;
    this.choicesKey = `choices.1:${this.uri.toString()}`;
    this.state = { status: 'opening', fileName: this.file.name };
    this.watcher = this.file.watch({
      onWriting: () => this.summary?.problemCount && this.inBackground('dump.check'),
      onSettled: (inside) => void this.reloadIfChanged(inside),
    });
    void this.open();
  }

  get choices(): Choices {
    return this.memory.get<Choices>(this.choicesKey, {});
  }

  get summary(): DumpSummary | undefined {
    return this.state.status === 'open' ? this.state.summary : undefined;
  }

  /** Entry ids belong to one engine: hold on to it across a dialog, and calls fail if the file has changed since. */
  get engine(): EnginePeer {
    if (this.process && this.summary) return this.process.peer;
    throw new DumpError('usage', `${this.file.name} is not open.`);
  }

  async reopen(change: Choices = {}): Promise<void> {
    void this.memory.update(this.choicesKey, { ...this.choices, ...change });
    await this.open();
  }

  /** Gives whether it did. */
  async reloadIfChanged(certain = false): Promise<boolean> {
    const { session } = this;
    if (!certain && !(await this.hasChanged())) return false;
    if (session === this.session) await this.open('changed on disk');
    return true;
  }

  stopOpening(): void {
    if (this.state.status === 'opening') this.fail(new DumpError('cancelled', 'You stopped it.'));
  }

  /** Lets work such as a long export finish even if the editor is closed. */
  async keepAliveFor<T>(job: Promise<T>): Promise<T> {
    this.jobs.add(job);
    return job.finally(() => this.jobs.delete(job));
  }

  dispose(): void {
    this.disposed = true;
    this.watcher.dispose();
    this.changes.dispose();
    this.fetches.dispose();
    void this.memory.update(this.choicesKey, undefined);
    void Promise.allSettled(this.jobs).then(() => {
      this.process?.stop();
      return this.file.removeCopies();
    });
  }

  /** Size and time miss a file that was replaced by its like, and the files of a directory. The engine sees those. */
  private async hasChanged(): Promise<boolean> {
    if ((await this.file.fingerprint()) !== (await this.fingerprint)) return true;
    const state = this.summary && (await this.engine.call('state', null).catch(() => undefined));
    return state === 'changed' || state === 'growing';
  }

  private inBackground(method: 'dump.check' | 'dump.prepare'): void {
    // Their results arrive as `changed` events, and the views report read errors.
    this.process?.peer
      .call('relay', { method, params: null, background: true, unasked: true })
      .catch(() => undefined);
  }

  private async open(cause = 'was opened again'): Promise<void> {
    if (this.disposed) return;
    const fileName = this.file.name;
    this.process?.stop(new DumpError('io', `${fileName} ${cause} meanwhile.`, { hint: 'Try again.' }));
    const process = (this.process = this.engines.take());
    const session = ++this.session;
    const update = (state: EditorState): void => {
      if (this.process === process) this.setState(state);
    };
    update({ status: 'opening', fileName });
    try {
      const fingerprint = await (this.fingerprint = this.file.fingerprint());
      const request = {
        ...(await this.file.address()),
        ...this.choices,
        passphrase: this.passphrase,
        ...cacheSettings(),
        ...querySettings(),
      };
      const onProgress = (progress: Progress): void => update({ status: 'opening', fileName, progress });
      const show = (summary: DumpSummary): void =>
        update({
          status: 'open',
          session,
          fingerprint: JSON.stringify([fingerprint, summary.version, request.member]),
          summary: { ...summary, fileName },
        });
      process.peer.on('fetched', (transfer) => {
        this.transfer = transfer;
        this.fetches.fire();
      });
      show(await process.peer.call('open', request, { onProgress }));
      process.peer.on('changed', show);
      process.onCrash = (error) => this.recover(error);
      process.peer.on('stale', () => void this.reloadIfChanged());
      this.inBackground('dump.check');
      this.inBackground('dump.prepare');
    } catch (error) {
      if (this.process === process) this.fail(error);
    }
  }

  private recover(error: DumpError): void {
    if (this.disposed) return;
    if (Date.now() - this.crashedAt < CRASH_LOOP_MS) return this.fail(error);
    this.crashedAt = Date.now();
    void notify('warning', `${error.message} ${this.file.name} was opened again.`);
    void this.open();
  }

  private fail(error: unknown): void {
    this.process?.stop();
    this.process = undefined;
    const failure = toFailure(error);
    const canOpenAsText = !this.file.isUrl && failure.code !== 'io' && failure.code !== 'not-found';
    this.setState({ status: 'failed', fileName: this.file.name, failure, canOpenAsText });
  }

  private setState(state: EditorState): void {
    this.state = state;
    this.changes.fire();
  }
}
