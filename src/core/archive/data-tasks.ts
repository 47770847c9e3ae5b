import { MiB } from '../base/bytes.ts';
import { onDamage, type DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Archive, TaskThread } from './archive.ts';
import type { Entry } from './entry.ts';

/** Work on the data of one entry that can run in another thread. `node/worker.ts` lists them all. */
export interface DataTask<Args, Result extends TaskResult> {
  name: string;
  /** Completes a progress line: "Verifying" public.orders. */
  verb: string;
  /** Arguments and result are plain data, but for `error`. Progress is in stored bytes of the entry. */
  run(archive: Archive, entry: Entry, args: Args, job: Job): Promise<Result>;
}

export interface TaskResult {
  error?: DumpError;
}

export interface Work<Args, Result extends TaskResult> {
  task: DataTask<Args, Result>;
  args: Args;
  wanted?: (entry: Entry) => boolean | Promise<boolean>;
  /** The stored bytes of the wanted entries, where that is not the whole dump. */
  totalBytes?: number;
  /** Keeps the work in this thread. */
  inPlace?: boolean;
}

/** A thread takes some 50 ms to start, in which less than this is done in place. */
const WORTH_A_THREAD = 8 * MiB;

/**
 * Runs a task on each entry that has data and is `wanted`: on all cores where the dump can be read at several
 * places at once, and otherwise in one forward pass. Results come as they are ready.
 */
export async function* mapData<Args, Result extends TaskResult>(
  archive: Archive,
  work: Work<Args, Result>,
  job: Job,
): AsyncGenerator<[Entry, Result]> {
  const { task, args, wanted = () => true, totalBytes = archive.size } = work;
  const entries = archive.walk(job)[Symbol.asyncIterator]();
  const running = new Map<Entry, number>();
  let finishedBytes = 0;
  let previous: Entry | undefined;

  async function runOn(entry: Entry, thread: TaskThread | undefined): Promise<Result> {
    const report = ({ done }: { done: number }): void => {
      running.set(entry, done);
      const sum = [...running.values()].reduce((total, bytes) => total + bytes, finishedBytes);
      job.onProgress?.({ task: `${task.verb} ${entry.qualifiedName}`, done: sum, total: totalBytes });
    };
    const own = { ...job, onProgress: report };
    const before = previous;
    previous = entry;
    report({ done: 0 });
    // Out of turn, a search could find the table in an appended archive. The end of the one before is certain.
    if (threads.length > 0 && !thread && before) await sizeOf(archive, before, own);
    const elsewhere =
      thread && (await sizeOf(archive, entry, own)) >= WORTH_A_THREAD
        ? await thread.run<Result>(task.name, entry, args, own)
        : undefined;
    const result = elsewhere ?? (await task.run(archive, entry, args, own));
    finishedBytes += archive.knownExtent(entry)?.length ?? running.get(entry)!;
    running.delete(entry);
    return result;
  }

  async function runNext(
    thread: TaskThread | undefined,
  ): Promise<{ thread: typeof thread; finished?: [Entry, Result] }> {
    for (let next = await entries.next(); !next.done; next = await entries.next()) {
      const entry = next.value;
      if (entry.hasData && (await wanted(entry)))
        return { thread, finished: [entry, await runOn(entry, thread)] };
    }
    // Its worker can now decode for one of the others.
    await thread?.close();
    return { thread };
  }

  const threads = (!work.inPlace && (await archive.context.threads?.(archive))) || [];
  const lanes = new Map([undefined, ...threads].map((thread) => [thread, runNext(thread)]));
  try {
    while (lanes.size > 0) {
      const { thread, finished } = await Promise.race(lanes.values());
      lanes.delete(thread);
      if (!finished) continue;
      yield finished;
      lanes.set(thread, runNext(thread));
    }
  } finally {
    await Promise.all(threads.map((thread) => thread.close()));
  }
}

async function sizeOf(archive: Archive, entry: Entry, { signal }: Job): Promise<number> {
  return (await archive.extent(entry, { signal }).catch(onDamage(() => undefined)))?.length ?? 0;
}
