// The program of every thread in the pool. To run other work there, add a call here and to `WorkerCalls`.

import type { Dump } from '../core/archive/dump.ts';
import type { DataTask, TaskResult } from '../core/archive/data-tasks.ts';
import { matchValues } from '../core/features/search/pattern.ts';
import { toFailure } from '../protocol/rpc.ts';
import { DecoderService } from './decoder-service.ts';
import { connectToParent } from './worker-peer.ts';
import type { PoolSide, WorkerSide } from './worker-pool.ts';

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
    const { endAsRead } = await import('../core/archive/custom/block.ts');
    const { archive } = dump!;
    const entry = archive.entry(id)!;
    const block = archive.framed?.blockOf(entry);
    if (block) Object.assign(block, { start, checked: true });
    const { error, ...result } = await (await TASKS[task]!()).run(archive, entry, args as never, job);
    return { result, failure: error && toFailure(error), end: block && endAsRead(block) };
  },

  'search.match': ({ expression, values }) => matchValues(expression, values),
});

parent.on('taken', ({ spare }) => decoding.taken(spare));
