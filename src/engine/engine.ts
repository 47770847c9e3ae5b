import { basename } from 'node:path';
import { DumpError } from '../core/base/errors.ts';
import { changedOnDisk } from '../core/io/source.ts';
import { clearCache } from '../node/index-cache.ts';
import { dumpPathOf, openPath } from '../node/open.ts';
import type { TrustedCalls } from '../protocol/api.ts';
import type { DumpSummary } from '../protocol/dump.ts';
import type { EngineSide, OpenRequest } from '../protocol/engine.ts';
import {
  handlerNamed,
  Peer,
  type Caller,
  type CallJob,
  type Handlers,
  type Message,
} from '../protocol/rpc.ts';
import { DumpSession } from './dump-session.ts';
import { outputToFile, outputToText } from './outputs.ts';
import { CALLS, TRUSTED_CALLS } from './registry.ts';
import { Scheduler } from './scheduler.ts';
import { summarize } from './summary.ts';
import { watchTransfer, withFetchLimit } from './transfer.ts';

type AnyHandler = (session: DumpSession, params: unknown, job: CallJob<unknown>) => unknown;

/** Each announcement redraws the tree. */
const ANNOUNCE_MS = 500;

const buckets = (): Promise<typeof import('../node/remote/browse.ts')> => import('../node/remote/browse.ts');

/** Serves one dump to the extension. */
export class Engine {
  readonly peer: Peer<EngineSide, Caller>;
  private readonly scheduler = new Scheduler();
  private session: DumpSession | undefined;
  private openedAt = 0;
  private announcement: NodeJS.Timeout | undefined;

  constructor(send: (message: Message) => void) {
    const trusted = Object.entries(TRUSTED_CALLS).map(([method, handler]) => [
      method,
      (params: unknown, job: CallJob<unknown>) => this.run(handler as AnyHandler, params, job, false),
    ]);
    this.peer = new Peer(send, {
      ...(Object.fromEntries(trusted) as Handlers<TrustedCalls>),
      open: (request, job) => this.scheduler.background(job, () => this.open(request, job)),
      state: async () => (await this.session?.dump.freshness?.state(true)) ?? 'unchanged',
      relay: ({ method, params, background = false, unasked }, job) =>
        withFetchLimit(unasked ? this.session?.dump.transfer : undefined, job, (limited) =>
          this.run(handlerNamed<AnyHandler>(CALLS, method), params, limited, background),
        ),
      'output.toFile': (order, job) => this.run(outputToFile, order, job, true),
      'output.toText': (order, job) => this.run(outputToText, order, job, true),
      'cache.clear': ({ directory }) => clearCache(directory),
      'bucket.browse': async ({ url, s3 }, job) => (await buckets()).browse(url, s3, job),
      'bucket.profiles': async () => (await buckets()).profileNames(),
    });
  }

  /** Stops all work, waits for it to clean up, and lets go of the file. */
  async close(): Promise<void> {
    this.peer.close(new DumpError('cancelled', 'The dump was closed.'));
    await this.scheduler.drained();
    await this.session?.close();
    clearTimeout(this.announcement);
  }

  private async open({ path, ...options }: OpenRequest, job: CallJob): Promise<DumpSummary> {
    if (this.session) throw new DumpError('usage', 'This engine has a dump already.');
    const dump = await openPath(path, { ...options, revisits: true }, job);
    this.session = new DumpSession(
      dump,
      dumpPathOf(path),
      options,
      () => this.announce(),
      (draft) => this.peer.emit('draft', draft),
    );
    this.openedAt = performance.now();
    if (dump.transfer)
      watchTransfer(dump.transfer, (now) => this.peer.emit('fetched', now), this.session.signal);
    return summarize(this.session);
  }

  private async run<Params, Result, Job extends CallJob<never>>(
    handler: (session: DumpSession, params: Params, job: Job) => Result | Promise<Result>,
    params: Params,
    job: Job,
    background: boolean,
  ): Promise<Result> {
    const { session } = this;
    if (!session) throw new DumpError('usage', 'No dump is open.');
    const work = async (): Promise<Result> => {
      // An answer may come from memory, without a read that would notice.
      if ((await session.dump.freshness?.state()) === 'changed') throw changedOnDisk(basename(session.path));
      return handler(session, params, job);
    };
    const problems = session.archive.problems.length;
    try {
      return await (background ? this.scheduler.background(job, work) : this.scheduler.foreground(job, work));
    } catch (error) {
      session.noteDamage(error);
      if (error instanceof DumpError && error.details.changed) this.peer.emit('stale', null);
      throw error;
    } finally {
      if (session.archive.problems.length > problems) {
        session.changed();
        void session.checkGrowth();
      }
    }
  }

  private announce(): void {
    // A small dump finishes changing within moments, so the first announcements are not delayed.
    const delay = Math.min(ANNOUNCE_MS, (performance.now() - this.openedAt) / 2);
    this.announcement ??= setTimeout(() => {
      this.announcement = undefined;
      if (this.session) this.peer.emit('changed', summarize(this.session));
    }, delay);
  }
}
