import type { LocatorOptions } from '../../../src/core/archive/custom/locator.ts';
import { hopChunks } from '../../../src/core/archive/custom/hops.ts';
import { BLOCK_HEAD } from '../../../src/core/archive/custom/block-head.ts';
import { emptyTally } from '../../../src/core/archive/custom/chunk-tally.ts';
import { ByteScanner } from '../../../src/core/io/byte-scanner.ts';
import { walkChunks, withCustomArchive } from '../custom-archive.ts';
import { formatMs, ratio, type Bench, type BenchJob } from '../job.ts';
import { race } from '../measure.ts';
import { simulate, type Storage } from '../simulated-storage.ts';

const NVME: Storage = { latencyMs: 0.08, megabytesPerSecond: 3000 };
const SATA: Storage = { latencyMs: 0.15, megabytesPerSecond: 500 };
const NETWORK: Storage = { latencyMs: 2, megabytesPerSecond: 500 };

// Over the network the time is spent waiting, so a tenth of the size shows as much.
const small = (bench: Bench, name: string): Promise<string> => bench.workloads.tenth.path(name);

function choiceJob(id: string, title: string, storage: Storage, workload: string): BenchJob {
  return {
    id,
    title: `Simulated: ${title}, over the better of always-read and always-seek`,
    must: 1.3,
    async measure(bench) {
      const path = await bench.workloads.path(workload);
      const modes = [undefined, 'read', 'seek'] as const;
      const walks = modes.map((mode) => () => walkChunks(simulate(path, storage), { mode }));
      const [chosen, read, seek] = await race(walks, bench.runs);
      return {
        value: chosen! / Math.min(read!, seek!),
        detail: `${formatMs(chosen!)}; read ${formatMs(read!)}; seek ${formatMs(seek!)}`,
      };
    },
  };
}

/** The walk without lanes. */
function seekOneByOne(path: string): Promise<void> {
  return withCustomArchive(simulate(path, NETWORK), {}, async (archive) => {
    const scanner = new ByteScanner(archive.source, archive.toc.end + BLOCK_HEAD);
    await hopChunks(scanner, Infinity, 'seek', emptyTally());
  });
}

export const jobs: BenchJob[] = [
  choiceJob('simulated-nvme', 'walk 4 KiB chunks on NVMe', NVME, 'events-gzip.dump'),
  choiceJob('simulated-sata', 'walk 128 KiB chunks on a SATA SSD', SATA, 'chunks-128k.dump'),
  {
    id: 'simulated-read-ahead',
    title: 'Simulated: walk pgbench on network storage, with read-ahead over without',
    async measure(bench) {
      const path = await small(bench, 'pgbench-none.dump');
      const walk = (options: LocatorOptions) => () => walkChunks(simulate(path, NETWORK), options);
      const [ahead, without] = await race([walk({}), walk({ readAhead: 0 })], bench.runs);
      return ratio(ahead!, without!, 'without');
    },
  },
  {
    id: 'simulated-lanes',
    title: 'Simulated: seek over 128 KiB chunks on network storage, in lanes over one by one',
    async measure(bench) {
      const path = await small(bench, 'chunks-128k.dump');
      const inLanes = () => walkChunks(simulate(path, NETWORK), { mode: 'seek' });
      const [lanes, single] = await race([inLanes, () => seekOneByOne(path)], bench.runs);
      return ratio(lanes!, single!, 'one by one');
    },
  },
];
