import type { Archive, FramedArchive } from '../../archive/archive.ts';
import { blockHeadOf } from '../../archive/custom/block-head.ts';
import { endAsRead } from '../../archive/custom/block.ts';
import { DataStream, rangeReader } from '../../archive/data-stream.ts';
import { declaredOids } from '../../archive/declared-objects.ts';
import type { Entry } from '../../archive/entry.ts';
import { INT_SIZE, intBytes } from '../../archive/values.ts';
import { allocate, concat, KiB } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import type { Compression } from '../../base/results.ts';
import { collect, type ByteStream } from '../../base/streams.ts';
import { salvagedData, salvageOptions } from '../../script/table-data.ts';
import type { DataCheck } from '../verify/check-data.ts';
import type { SalvagePlan } from './salvage-plan.ts';
import { tocBytes } from './toc-writer.ts';

/** What pg_dump itself is moving to. */
const USUAL_CHUNK = 128 * KiB;

/** The file that an archive is written to. */
export interface ArchiveOutput {
  /** Makes the stream the content of the file. */
  write(stream: ByteStream, job: Job): Promise<void>;
  overwriteStart(bytes: Uint8Array): Promise<void>;
  /** Compresses as a custom archive does. */
  encode(compression: Compression, raw: ByteStream): ByteStream;
}

/** Writes a custom archive with data offsets, from an archive of any format that has a TOC. */
export class ArchiveWriter {
  private readonly offsets = new Map<number, number>();
  private readonly compression: Compression;

  constructor(
    private readonly archive: Archive,
    private readonly plan: SalvagePlan,
    private readonly output: ArchiveOutput,
    /** Joins chunks up to this size. Without it, whole blocks of a custom archive are copied as they are. */
    private readonly chunkSize?: number,
  ) {
    const { compression } = archive.header;
    // The files of a directory can each have their own codec, and gzip files are not zlib streams.
    this.compression = archive.framed || compression === 'none' ? compression : 'gzip';
  }

  /** The start of the file. It has the offsets of the blocks written so far. */
  toc(): Uint8Array {
    const { header } = this.archive;
    return concat(
      tocBytes({ ...header, compression: this.compression }, header.layout!, this.plan.entries, this.offsets),
    );
  }

  /** For a file whose blocks were copied in one piece, and so stay where they are. */
  keepBlocksInPlace({ locator }: FramedArchive): void {
    for (const { entry, start } of locator.map.blocks) this.offsets.set(entry.id, start!);
  }

  async write(job: Job): Promise<void> {
    await this.output.write(this.content(job), job);
    await this.output.overwriteStart(this.toc());
  }

  private async *content(job: Job): ByteStream {
    const toc = this.toc();
    let position = toc.length;
    yield toc;
    for (const { id, hasData } of this.plan.entries) {
      if (!hasData) continue;
      const entry = this.archive.entry(id)!;
      this.offsets.set(id, position);
      for await (const bytes of this.block(entry, { signal: job.signal })) {
        position += bytes.length;
        job.onProgress?.({
          task: `Writing ${entry.qualifiedName}`,
          done: position,
          total: this.archive.size,
        });
        yield bytes;
      }
    }
  }

  private async *block(entry: Entry, job: Job): ByteStream {
    const { framed } = this.archive;
    const check = this.plan.flawed.get(entry.id);
    if (framed?.toc.knownCodec && !check && !this.chunkSize) yield* copyBlock(framed, entry, job);
    else {
      yield blockHeadOf(entry);
      yield* entry.type === 'BLOBS' ? this.objects(entry, check, job) : this.rows(entry, check, job);
    }
  }

  private async *rows(entry: Entry, check: DataCheck | undefined, job: Job): ByteStream {
    const data = await this.archive.data(entry, job);
    yield* this.chunkList(
      check
        ? this.output.encode(
            this.compression,
            salvagedData(entry, data.bytes(job), () => undefined, {
              ...salvageOptions(this.archive, entry, job),
              unwanted: check.wrongValues,
            }),
          )
        : this.stored(data, job),
    );
  }

  private async *objects(entry: Entry, check: DataCheck | undefined, job: Job): ByteStream {
    const lost = new Set(check?.lostOids);
    const unwritten = check ? declaredOids(this.archive, entry) : new Set<number>();
    let left = check?.rows ?? Infinity;
    for await (const { oid, data } of this.archive.largeObjects(entry, job)) {
      if (lost.has(oid)) continue;
      yield intBytes(oid | 0);
      yield* this.chunkList(this.stored(data, job));
      unwritten.delete(oid);
      if (--left === 0) break;
    }
    // An object that the TOC names but the data lacks would make the new dump a damaged one.
    let empty: Uint8Array | undefined;
    for (const oid of unwritten) yield concat([intBytes(oid | 0), (empty ??= await this.emptyObject())]);
    yield intBytes(0);
  }

  private emptyObject(): Promise<Uint8Array> {
    async function* nothing(): ByteStream {}
    return collect(
      this.chunkList(this.output.encode(this.compression, nothing())),
      1 * KiB,
      'An empty stream',
    );
  }

  /** The stream in the codec of the new file, without recompressing where it is in that codec already. */
  private async *stored(data: DataStream, job: Job): ByteStream {
    const sameCodec = data.codec === (this.compression === 'gzip' ? 'zlib' : this.compression);
    if (sameCodec) for await (const { bytes } of data.stored(job)) yield bytes;
    else yield* this.output.encode(this.compression, data.bytes(job));
  }

  private async *chunkList(stream: ByteStream): ByteStream {
    const size = this.chunkSize ?? USUAL_CHUNK;
    let parts: Uint8Array[] = [];
    let length = 0;
    for await (const piece of stream) {
      parts.push(piece);
      length += piece.length;
      if (length < size) continue;
      const bytes = concat(parts);
      length %= size;
      parts = [bytes.subarray(bytes.length - length)];
      yield framed(bytes.subarray(0, bytes.length - length), size);
    }
    yield concat([framed(concat(parts), size), intBytes(0)]);
  }
}

function framed(bytes: Uint8Array, size: number): Uint8Array {
  const out = allocate(bytes.length + Math.ceil(bytes.length / size) * INT_SIZE);
  for (let from = 0, to = 0; from < bytes.length; from += size, to += INT_SIZE + size) {
    const chunk = bytes.subarray(from, from + size);
    out.set(intBytes(chunk.length), to);
    out.set(chunk, to + INT_SIZE);
  }
  return out;
}

async function* copyBlock(archive: FramedArchive, entry: Entry, job: Job): ByteStream {
  const block = archive.blockOf(entry);
  const start = await archive.locator.start(block, job, 'proved');
  const failure = endAsRead(block) === undefined && (await archive.locator.tally(block, job)).failure;
  if (failure) throw failure;
  const reader = rangeReader(archive.source, start, endAsRead(block));
  yield* new DataStream('none', reader, archive.context.createDecoder, { entry: entry.reference }).bytes(job);
}
