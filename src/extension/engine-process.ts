import { fork, type ChildProcess } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { DumpError } from '../core/base/errors.ts';
import type { EngineSide } from '../protocol/engine.ts';
import { Peer, type Caller, type Message } from '../protocol/rpc.ts';

export type EnginePeer = Peer<Caller, EngineSide>;

/** An engine that has not exited by then is stuck in a loop. */
const KILL_AFTER_MS = 3000;
/** The next engine starts after the one in use has shown its first page. */
const SPARE_DELAY_MS = 1500;
const SPARE_LIFE_MS = 15 * 60_000;

/** The child process that reads one dump. Ending it is what frees the file and the memory. */
export class EngineProcess {
  readonly peer: EnginePeer;
  /** Not called after `stop`. */
  onCrash: ((error: DumpError) => void) | undefined;
  private readonly child: ChildProcess;
  private ended = false;

  constructor(script: string, log: (text: string) => void, environment: NodeJS.ProcessEnv = {}) {
    this.child = fork(script, [], {
      // The extension host's own flags, such as --inspect, are not for us.
      execArgv: [],
      // Else it would die with its parent on Windows, or with its process group, before it has removed its rows.
      detached: true,
      env: { ...environment, ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    // A send fails only when the process has ended, which `exit` reports.
    this.peer = new Peer((message) => this.child.send(message, () => undefined), {});
    this.child.on('message', (message: Message) => this.peer.receive(message));
    this.child.stderr?.setEncoding('utf8').on('data', log);
    this.child.on('error', (error) => this.crashed(error.message));
    this.child.on('exit', (status, signal) => this.crashed(signal ?? `status ${status}`));

    // A killed engine leaves its unfinished files, which are hidden, may be huge, and hold rows.
    const drafts: string[] = [];
    this.peer.on('draft', (path) => drafts.push(path));
    this.child.on('exit', () => {
      for (const path of drafts) rm(path, { force: true }).catch((error) => log(`${error}\n`));
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  get alive(): boolean {
    return !this.ended;
  }

  /** Calls that are still pending reject with `reason`. */
  stop(reason = new DumpError('cancelled', 'The dump was closed.')): void {
    if (this.ended) return;
    this.ended = true;
    this.peer.close(reason);
    if (this.child.connected) this.child.disconnect();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), KILL_AFTER_MS).unref();
    this.child.once('exit', () => clearTimeout(timer));
  }

  private crashed(cause: string): void {
    if (this.ended) return;
    this.ended = true;
    const error = new DumpError('unavailable', `The Dumpscope engine stopped unexpectedly (${cause}).`, {
      hint: 'The Dumpscope channel of the Output panel may say why.',
    });
    this.peer.close(error);
    this.onCrash?.(error);
  }
}

/** Keeps one engine started ahead of need, so that a click does not wait for Node to start. */
export class EnginePool {
  private spare: EngineProcess | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly start: () => EngineProcess) {
    this.prepare();
  }

  take(): EngineProcess {
    const engine = this.spare?.alive ? this.spare : this.start();
    this.spare = undefined;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.prepare(), SPARE_DELAY_MS);
    return engine;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.spare?.stop();
  }

  private prepare(): void {
    this.spare = this.start();
    this.timer = setTimeout(() => this.dispose(), SPARE_LIFE_MS);
  }
}
