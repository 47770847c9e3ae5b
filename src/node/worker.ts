// The program of every thread in the pool. To run other work there, add a call here.

import type { Dump } from '../core/archive/dump.ts';
import type { DataTask, TaskResult } from '../core/archive/data-tasks.ts';
import { matchValues, type Match } from '../core/features/search/pattern.ts';
import { toFailure, type Call, type Failure } from '../protocol/rpc.ts';
import type { DumpSource } from '../core/archive/source.ts';
import { DecoderService, type DecoderCalls } from './decoder-service.ts';
import { connectToParent } from './worker-peer.ts';
import type { PoolSide } from './worker-pool.ts';

interface WorkerCalls extends DecoderCalls {
  ready: Call<null, void>;
  /** Fails unless the source still has that version, so that two dumps are never mixed. */
  'dump.open': Call<{ source: DumpSource; version: string }, void>;
  'dump.close': Call<null, void>;
  /** `start` and `end` are those of the entry's block in a custom archive, so that nobody searches for them twice. */
  'task.run': Call<
    { task: string; id: number; args: unknown; start?: number },
    { result: object; failure?: Failure; end?: number }
  >;
  'search.match': Call<{ expression: RegExp; values: string[] }, Match[]>;
}

export interface WorkerSide {
  calls: WorkerCalls;
  events: Record<never, never>;
}

const TASKS: Record<string, () => Promise<DataTask<never, TaskResult>>> = {
  count: async () => (await import('../core/rows/counts.ts')).COUNT_ROWS,
  measure: async () => (await import('../core/features/stats/block-stats.ts')).MEASURE_BLOCK,
  verify: async () => (await import('../core/features/verify/check-data.ts')).CHECK_DATA,
};

const decoding = new DecoderService();
let dump: Dump | undefined;

const parent = connectToParent<WorkerSide, PoolSide>({
  ready: () => decoding.warmUp(),
  'decoder.start': (params) => decoding.start(params),
  'decoder.decode': ({ input }, job) => decoding.decode(input, job),
  'decoder.close': () => decoding.close(),

  async 'dump.open'({ source, version }, job) {
    const [{ openSource }, { nodeHost }] = await Promise.all([
      import('../core/archive/source.ts'),
      import('./host.ts'),
    ]);
    dump = await openSource(source, nodeHost({ cache: false }), { version }, job);
  },

  async 'dump.close'() {
    const open = dump;
    dump = undefined;
    await open?.close();
  },

  async 'task.run'({ task, id, args, start }, job) {
    const [{ CustomArchive }, { endAsRead }] = await Promise.all([
      import('../core/archive/custom/custom-archive.ts'),
      import('../core/archive/custom/block.ts'),
    ]);
    const { archive } = dump!;
    const entry = archive.entry(id)!;
    const block = archive instanceof CustomArchive ? archive.blockOf(entry) : undefined;
    if (block) Object.assign(block, { start, checked: true });
    const { error, ...result } = await (await TASKS[task]!()).run(archive, entry, args as never, job);
    return { result, failure: error && toFailure(error), end: block && endAsRead(block) };
  },

  'search.match': ({ expression, values }) => matchValues(expression, values),
});

parent.on('taken', ({ spare }) => decoding.taken(spare));
