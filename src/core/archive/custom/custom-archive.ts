import { MiB } from '../../base/bytes.ts';
import { DumpError, located } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { StreamCodec } from '../../codec/decoder.ts';
import { sniffCodec } from '../../codec/sniff.ts';
import { Scanner } from '../../io/scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import type { Archive, ArchiveContext, Extent, LargeObject } from '../archive.ts';
import { DataStream } from '../data-stream.ts';
import { withAllDeclared } from '../declared-objects.ts';
import type { Entry } from '../entry.ts';
import { CUSTOM_FORMAT } from '../header.ts';
import { TocArchive } from '../toc-archive.ts';
import { readToc, type Toc } from '../toc.ts';
import { INT_SIZE } from '../values.ts';
import { BLOCK_HEAD } from './block-head.ts';
import { readOid } from './block-walk.ts';
import type { Block } from './block.ts';
import { emptyTally, type ChunkTally } from './chunk-tally.ts';
import { ChunkList } from './chunks.ts';
import { checkEnding } from './ending.ts';
import { hopChunks } from './hops.ts';
import { Locator, type LocatorOptions } from './locator.ts';

const HOP_BETWEEN_CHECKS = 16 * MiB;

export async function openCustomArchive(
  source: ByteSource,
  context: ArchiveContext,
  options: LocatorOptions = {},
  job: Job = {},
): Promise<CustomArchive> {
  const toc = await readToc(source, 'custom', context.encoding, job);
  if (toc.layout.formatByte !== CUSTOM_FORMAT) {
    throw new DumpError(
      'not-a-dump',
      'This is the table of contents of a directory dump, without its folder.',
      {
        hint: 'Name it toc.dat, put it beside the data files, and open that folder.',
      },
    );
  }
  return new CustomArchive(toc, context, source, options);
}

export class CustomArchive extends TocArchive implements Archive {
  private lazyLocator: Locator | undefined;

  constructor(
    toc: Toc,
    context: ArchiveContext,
    readonly source: ByteSource,
    private readonly options: LocatorOptions,
  ) {
    super(toc, context);
  }

  get size(): number | undefined {
    return this.source.size;
  }

  get locator(): Locator {
    return (this.lazyLocator ??= new Locator(this.source, this.toc, this.context.store, this.options));
  }

  blockOf(entry: Entry): Block {
    const block = this.locator.map.blockOf(entry.id);
    if (!block) throw new DumpError('missing-data', 'This entry has no data.', { entry: entry.reference });
    return block;
  }

  /** Reading the stream adds its chunks to `tally`, so that statistics take one pass. */
  async data(entry: Entry, job: Job = {}, tally?: ChunkTally): Promise<DataStream> {
    const block = this.blockOf(entry);
    const start = await this.startOf(block, job);
    return this.streamOf(entry, (block.list ??= new ChunkList(start + BLOCK_HEAD)), tally);
  }

  largeObjects(entry: Entry, job: Job = {}, from?: number, tally?: ChunkTally): AsyncGenerator<LargeObject> {
    const objects = this.storedObjects(entry, job, from, tally);
    return from === undefined ? withAllDeclared(this, entry, objects) : objects;
  }

  private async *storedObjects(
    entry: Entry,
    job: Job,
    from: number | undefined,
    tally: ChunkTally | undefined,
  ): AsyncGenerator<LargeObject> {
    const block = this.blockOf(entry);
    const scanner = new Scanner(this.source, from ?? (await this.startOf(block, job)) + BLOCK_HEAD);
    try {
      for (let oid = await readOid(scanner); oid !== 0; oid = await readOid(scanner)) {
        const list = (block.list = new ChunkList(scanner.position));
        yield { oid, data: await this.streamOf(entry, list, tally), position: list.start - INT_SIZE };
        scanner.seek(list.reached);
        const skipped = emptyTally();
        do await yieldToForeground(job);
        while (!(await hopChunks(scanner, scanner.position + HOP_BETWEEN_CHECKS, 'read', skipped)));
      }
    } catch (error) {
      throw located(error, { entry: entry.reference });
    }
    block.end = scanner.position;
  }

  knownExtent(entry: Entry): Extent | undefined {
    const block = this.locator.map.blockOf(entry.id);
    const end = block && this.locator.likelyEnd(block);
    if (block?.start === undefined || end === undefined || end <= block.start) return undefined;
    return { offset: block.start, length: end - block.start };
  }

  async extent(entry: Entry, job: Job = {}, quick = false): Promise<Extent> {
    const block = this.blockOf(entry);
    const end = await this.locator.end(block, job, quick ? 'quick' : 'proved');
    return { offset: block.start, length: end - block.start! };
  }

  async quickCheck(job: Job = {}): Promise<DumpError[]> {
    if (this.source.access !== 'random') return [];
    await this.locator.prepare(job);
    return checkEnding(this.locator, this.toc);
  }

  async close(): Promise<void> {
    await this.lazyLocator?.save();
    await this.source.close();
  }

  private async startOf(block: Block, job: Job): Promise<number> {
    const { locator } = this;
    await locator.start(block, job);
    if (!(await locator.confirm(block, job))) {
      const name =
        block.entry.type === 'BLOBS' ? 'The large objects were' : `${block.entry.qualifiedName} was`;
      job.onNotice?.({
        code: 'found-by-search',
        message: `${name} found by a search, as the archive has no offsets. If several dumps were appended to this one file, the data may be a later one's. Verify the file to rule that out.`,
      });
    }
    return locator.start(block, job);
  }

  private async streamOf(entry: Entry, list: ChunkList, tally = emptyTally()): Promise<DataStream> {
    const { compression } = this.header;
    const declared = compression === 'gzip' ? 'zlib' : compression;
    const codec = this.toc.knownCodec
      ? declared
      : guessCodec(await readAt(this.source, list.start + INT_SIZE, 8));
    const place = { entry: entry.reference, offset: list.start };
    return new DataStream(codec, list.reader(this.source, tally), this.context.createDecoder, place);
  }
}

function guessCodec(head: Uint8Array): StreamCodec {
  const isZlib = head[0] === 0x78 && (0x7800 + head[1]!) % 31 === 0;
  return isZlib ? 'zlib' : sniffCodec(head);
}
