import { randomBytes } from 'node:crypto';
import { createReadStream, rmSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { MiB } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { BackendOptions, Guard, PostgresBackend, Reply } from '../../core/io/postgres-backend.ts';
import { toFailure, type Caller } from '../../protocol/rpc.ts';
import { cannot } from '../system-error.ts';
import { createWorkFolder, removeWorkFolder } from '../work-folder.ts';
import { encrypted } from '../spool.ts';
import { WorkerPeer } from '../worker-peer.ts';
import { workerPool } from '../worker-pool.ts';
import { FILE_KEY_LENGTH } from './file-cipher.ts';
import type { ExchangeResult, ServerSide } from './protocol.ts';

/** In MiB. It does not start in less, and PGlite is built to address no more. */
const MEMORY = { min: 256, max: 2048 };
/** Deep enough that the server's own check on recursion comes first. */
const STACK_MB = 128;
/** An exchange that is about to end is not worth a restart. */
const GRACE_MS = 200;
/** The last byte of a reply tells the state of its transaction. */
const NO_TRANSACTION = 'I'.charCodeAt(0);

type Thread = WorkerPeer<Caller, ServerSide>;

/** PGlite in a thread that can be killed, with its files in a private folder. It starts at the first exchange. */
export class ThreadBackend implements PostgresBackend {
  restarts = 0;
  private folder: Promise<string> | undefined;
  private readonly key: Uint8Array | undefined;
  private isNew = true;
  private isClosed = false;
  private thread: Thread | undefined;
  private started: Promise<Thread> | undefined;

  constructor(
    private readonly options: BackendOptions,
    private readonly memory = MEMORY.max,
  ) {
    this.key = options.encryptsFiles ? randomBytes(FILE_KEY_LENGTH) : undefined;
  }

  async exchange(messages: Uint8Array, job: Job, guard?: Guard): Promise<Reply> {
    return replyOf(await this.inThread(job, (thread) => thread.call('exchange', { messages, guard })));
  }

  dump(options: readonly string[], maxBytes: number, job: Job): Promise<Uint8Array> {
    return this.inThread(job, (thread) => thread.call('dump', { options, maxBytes }));
  }

  /** A stop or a failure ends the thread. */
  private async inThread<T>(job: Job, call: (thread: Thread) => Promise<T>): Promise<T> {
    throwIfCancelled(job);
    const thread = await unlessCancelled((this.started ??= this.start()), job);
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => void (timer = setTimeout(() => void thread.terminate(), GRACE_MS));
    job.signal?.addEventListener('abort', stop);
    try {
      return await call(thread);
    } catch (error) {
      await thread.terminate();
      this.started = undefined;
      this.restarts++;
      throw error;
    } finally {
      clearTimeout(timer);
      job.signal?.removeEventListener('abort', stop);
    }
  }

  async requireRoom(bytes: number): Promise<void> {
    const folder = tmpdir();
    const { bavail, bsize } = await statfs(folder).catch(cannot(`look at ${folder}`));
    if (bavail * bsize >= bytes) return;
    const message = `The restored database needs about ${formatBytes(bytes)}, but ${folder} has only ${formatBytes(bavail * bsize)} free.`;
    throw new DumpError('limit', message, { hint: 'Set TMPDIR to a folder on a larger disk.' });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const folder = await this.folder?.catch(() => undefined);
    await this.thread?.terminate();
    if (folder) await removeWorkFolder(folder);
  }

  private async start(): Promise<Thread> {
    if (this.isClosed) throw new DumpError('cancelled', 'Stopped.');
    const folder = await (this.folder ??= createWorkFolder(tmpdir()));
    const memory = Math.min(Math.max(this.memory, MEMORY.min), MEMORY.max);
    const program = new URL('./postgres/server.js', workerPool.program);
    const thread = (this.thread = new WorkerPeer(program, {}, { resourceLimits: { stackSizeMb: STACK_MB } }));
    try {
      await thread.call('start', { ...this.options, folder, memory, isNew: this.isNew, key: this.key });
    } catch (error) {
      await thread.terminate();
      if (this.isClosed) throw error;
      throw new DumpError('unavailable', `The embedded PostgreSQL cannot start: ${toFailure(error).message}`);
    }
    this.isNew = false;
    return thread;
  }
}

function replyOf({ tail, file, fileKey, aborted, touched }: ExchangeResult): Reply {
  const discard = (): void => void (file && rmSync(file, { force: true, maxRetries: 3 }));
  async function* output(): ByteStream {
    try {
      if (file) yield* encrypted(createReadStream(file, { highWaterMark: MiB }), fileKey);
      yield tail;
    } finally {
      discard();
    }
  }
  return { output: output(), discard, aborted, idle: tail.at(-1) === NO_TRANSACTION, touched };
}
