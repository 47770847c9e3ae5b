import { parentPort, workerData } from 'node:worker_threads';
import { endAsRead } from '../core/archive/custom/block.ts';
import { CustomArchive } from '../core/archive/custom/custom-archive.ts';
import type { DataTask, TaskResult } from '../core/archive/data-tasks.ts';
import type { Progress } from '../core/base/job.ts';
import { openPath } from './open.ts';
import { identityOf, type WorkerReply, type WorkerRequest, type WorkerStart } from './threads.ts';

const PROGRESS_MS = 100;

const TASKS: Record<string, () => Promise<DataTask<never, TaskResult>>> = {
  count: async () => (await import('../core/rows/counts.ts')).COUNT_ROWS,
  measure: async () => (await import('../core/features/stats/block-stats.ts')).MEASURE_BLOCK,
  verify: async () => (await import('../core/features/verify/check-data.ts')).CHECK_DATA,
};

const { path, encoding, identity } = workerData as WorkerStart;
const { archive } = await openPath(path, { encoding, cache: false });
if (identityOf(archive) !== identity) throw new Error('The dump has changed.');

const reply = (message: WorkerReply): void => parentPort!.postMessage(message);
let reportedAt = 0;

function onProgress(progress: Progress): void {
  if (performance.now() - reportedAt < PROGRESS_MS) return;
  reportedAt = performance.now();
  reply({ progress });
}

async function run({ task, id, args, start }: WorkerRequest): Promise<void> {
  const entry = archive.entry(id)!;
  const block = archive instanceof CustomArchive ? archive.blockOf(entry) : undefined;
  if (block) Object.assign(block, { start, checked: true });
  const { error, ...result } = await (
    await TASKS[task]!()
  ).run(archive, entry, args as never, { onProgress });
  const end = block && endAsRead(block);
  reply({
    result,
    error: error && { code: error.code, message: error.message, details: error.details },
    end,
  });
}

// A failure is left unhandled: it ends the thread, and the caller does the work itself.
parentPort!.on('message', (request: WorkerRequest) => void run(request));
