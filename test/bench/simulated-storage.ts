import { setImmediate as nextTurn, setTimeout as pause } from 'node:timers/promises';
import type { ByteSource } from '../../src/core/io/source.ts';
import { FileSource } from '../../src/node/file-source.ts';

export interface Storage {
  latencyMs: number;
  megabytesPerSecond: number;
}

/** A file behind a link: the waits of reads overlap, but their bytes pass one after another. */
export function simulate(path: string, { latencyMs, megabytesPerSecond }: Storage): ByteSource {
  const file = FileSource.open(path);
  let linkFreeAt = 0;
  return {
    size: file.size,
    access: 'random',
    async read(into, offset) {
      const pages = Math.ceil(into.length / 4096);
      const transferMs = (pages * 4096) / (megabytesPerSecond * 1000);
      const doneAt = (linkFreeAt = Math.max(performance.now() + latencyMs, linkFreeAt) + transferMs);
      const count = await file.read(into, offset);
      await waitUntil(doneAt);
      return count;
    },
    close: () => file.close(),
  };
}

/** A timer cannot wait for less than a millisecond, so the rest is spent in turns of the event loop. */
async function waitUntil(time: number): Promise<void> {
  if (time - performance.now() > 2) await pause(time - performance.now() - 2);
  while (performance.now() < time) await nextTurn();
}
