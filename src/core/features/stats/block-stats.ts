import type { Archive } from '../../archive/archive.ts';
import type { LocatingMethod } from '../../archive/custom/block.ts';
import { emptyTally, type ChunkTally } from '../../archive/custom/chunk-tally.ts';
import type { DataStream } from '../../archive/data-stream.ts';
import { mapData, type DataTask } from '../../archive/data-tasks.ts';
import type { Entry } from '../../archive/entry.ts';
import { onDamage, type DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';

/** The data of one entry. In damaged data, a figure is absent or counts up to the damage. */
export interface BlockStats {
  id: number;
  type: string;
  database?: string;
  schema: string;
  name: string;
  offset?: number;
  file?: string;
  /** With the framing. */
  storedBytes: number;
  /** After decoding; absent where compressed data was not decoded. */
  rawBytes?: number;
  /** Only a custom archive has these four. */
  chunks?: number;
  framingBytes?: number;
  /** At index n, the number of chunks of 2^n to 2^(n+1) - 1 bytes. */
  histogram?: number[];
  locatedBy?: LocatingMethod;
  error?: DumpError;
}

export interface StatsOptions {
  /** Whether to decode compressed data for its raw size. Without it, only the framing is read. */
  decode: boolean;
  /** All entries, unless this names some. */
  ids?: readonly number[];
}

export const MEASURE_BLOCK: DataTask<boolean, BlockStats> = {
  name: 'measure',
  verb: 'Measuring',
  run: measureBlock,
};

/** Gives the blocks as they are measured, which on several cores is not always in file order. */
export async function* measureBlocks(
  archive: Archive,
  { decode, ids }: StatsOptions,
  job: Job,
): AsyncGenerator<BlockStats> {
  const chosen = ids && new Set(ids);
  const wanted = (entry: Entry): boolean => !chosen || chosen.has(entry.id);
  const totalBytes = ids?.reduce(
    (sum, id) => sum + (archive.knownExtent(archive.entry(id)!)?.length ?? 0),
    0,
  );
  // Without decoding, the work is waiting for storage, which one thread does as well as two.
  const inPlace = !decode || archive.header.compression === 'none';
  for await (const [entry, block] of mapData(
    archive,
    { task: MEASURE_BLOCK, args: decode, wanted, totalBytes, inPlace },
    job,
  )) {
    yield { ...block, locatedBy: archive.framed?.blockOf(entry).method };
  }
}

async function measureBlock(archive: Archive, entry: Entry, decode: boolean, job: Job): Promise<BlockStats> {
  const { id, type, database, schema, name } = entry;
  const stats: BlockStats = { id, type, database, schema, name, storedBytes: 0 };
  const keepDamage = onDamage((error) => void (stats.error ??= error));

  const { framed } = archive;
  let tally: ChunkTally | undefined;
  let framing: number | undefined;
  if (!framed) await addRawBytes(stats, streamsOf(archive, entry, job), decode, job).catch(keepDamage);
  else if (decode && archive.header.compression !== 'none') {
    tally = emptyTally();
    const counting = {
      data: () => framed.data(entry, job, tally),
      largeObjects: () => framed.largeObjects(entry, job, undefined, tally),
    } satisfies Pick<Archive, 'data' | 'largeObjects'>;
    await addRawBytes(stats, streamsOf(counting, entry, job), true, job).catch(keepDamage);
  }
  // Decoding stops at damage that the framing may go on past.
  if (framed && (!tally || stats.error)) {
    const block = framed.blockOf(entry);
    const onProgress: Job['onProgress'] = (progress) =>
      job.onProgress?.({ ...progress, done: Math.max(0, progress.done - (block.start ?? Infinity)) });
    const walked = await framed.locator.tally(block, { signal: job.signal, onProgress }).catch(keepDamage);
    tally = walked?.tally;
    framing = walked?.framing;
    stats.error ??= walked?.failure;
  }

  const extent = await archive.extent(entry, { signal: job.signal }).catch(keepDamage);
  if (!extent) return { ...stats, rawBytes: undefined };
  Object.assign(stats, { offset: extent.offset, file: extent.file, storedBytes: extent.length });
  // A plain dump's stream gets an archive's end marker, which is longer than the file's own.
  if (archive.script && type !== 'BLOBS') stats.rawBytes = extent.length;
  if (tally) {
    // The last chunk of a file that is cut short claims bytes that are not there.
    const payload = Math.min(tally.payload, extent.length);
    if (archive.header.compression === 'none') stats.rawBytes = payload;
    stats.chunks = tally.chunks;
    stats.histogram = tally.histogram.slice(0, tally.histogram.findLastIndex((count) => count > 0) + 1);
    stats.framingBytes = framing ?? extent.length - payload;
  }
  return stats;
}

async function* streamsOf(
  archive: Pick<Archive, 'data' | 'largeObjects'>,
  entry: Entry,
  job: Job,
): AsyncGenerator<DataStream> {
  if (entry.type !== 'BLOBS') yield await archive.data(entry, job);
  else for await (const object of archive.largeObjects(entry, job)) yield object.data;
}

async function addRawBytes(
  stats: BlockStats,
  streams: AsyncIterable<DataStream>,
  decode: boolean,
  job: Job,
): Promise<void> {
  let stored = 0;
  for await (const stream of streams) {
    if (stream.codec !== 'none' && !decode) return void (stats.rawBytes = undefined);
    stats.rawBytes ??= 0;
    let reached: number | undefined;
    for await (const { bytes, start, end } of stream.read({ signal: job.signal })) {
      stats.rawBytes += bytes.length;
      stored += end.offset - (reached ?? start.offset);
      reached = end.offset;
      job.onProgress?.({ task: 'Measuring', done: stored });
    }
  }
}
