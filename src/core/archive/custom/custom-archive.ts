import { MiB } from '../../base/bytes.ts';
import { DumpError, located } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { Decoder, StreamCodec } from '../../codec/decoder.ts';
import { sniffCodec } from '../../codec/sniff.ts';
import type { ByteScanner } from '../../io/byte-scanner.ts';
import type { ByteSource } from '../../io/source.ts';
import type { ArchiveContext, Extent, FramedArchive, LargeObject } from '../archive.ts';
import { DataStream } from '../data-stream.ts';
import { withAllDeclared } from '../declared-objects.ts';
import type { Entry } from '../entry.ts';
import { CUSTOM_FORMAT } from '../header.ts';
import { TocArchive } from '../toc-archive.ts';
import { readToc, type Toc } from '../toc.ts';
import { INT_SIZE } from '../values.ts';
import { BLOCK_HEAD } from './block-head.ts';
import { readOid, takeOid } from './block-walk.ts';
import { isProved, type Block } from './block.ts';
import { emptyTally, type ChunkTally } from './chunk-tally.ts';
import { ChunkList, fillForShortList, ScannerPool, SHORT_LIST } from './chunks.ts';
import { hopChunks } from './hops.ts';
import { checkEnding } from './layout-check.ts';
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

export class CustomArchive extends TocArchive implements FramedArchive {
  private lazyLocator: Locator | undefined;
  private readonly scanners: ScannerPool;
  private readonly codec: StreamCodec;
  /** Decodes all short streams. */
  private decoder: Decoder | undefined;

  constructor(
    readonly toc: Toc,
    context: ArchiveContext,
    readonly source: ByteSource,
    private readonly options: LocatorOptions,
  ) {
    super(toc, context);
    this.scanners = new ScannerPool(source);
    this.codec = toc.header.compression === 'gzip' ? 'zlib' : toc.header.compression;
  }

  get framed(): this {
    return this;
  }

  get isReadOnce(): boolean {
    return this.source.access === 'once';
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

  async data(entry: Entry, job: Job = {}, tally?: ChunkTally): Promise<DataStream> {
    const block = this.blockOf(entry);
    const start = isProved(block) ? block.start! : await this.startOf(block, job);
    await this.loadDecoder();
    const list = (block.list ??= new ChunkList(start + BLOCK_HEAD));
    // Only a run of tables gains from reading before the rows are asked for.
    const readsNow = this.scanners.hasIdle || !this.toc.knownCodec;
    const scanner = this.scanners.take(list.start, job);
    if (readsNow) await fillForShortList(scanner, job);
    this.locator.map.passTablesIn(scanner, block);
    const stream = this.streamOf(entry, list, scanner, tally);
    this.scanners.giveBack(scanner);
    return stream;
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
    await this.loadDecoder();
    const scanner = this.scanners.take(from ?? (await this.startOf(block, job)) + BLOCK_HEAD, job);
    try {
      for (;;) {
        if (scanner.available < SHORT_LIST) {
          await yieldToForeground(job);
          await fillForShortList(scanner, job);
        }
        const oid = scanner.available < INT_SIZE ? await readOid(scanner) : takeOid(scanner);
        if (oid === 0) break;
        const list = (block.list = new ChunkList(scanner.position));
        yield { oid, data: this.streamOf(entry, list, scanner, tally), position: list.start - INT_SIZE };
        scanner.seek(list.end ?? list.reached);
        if (list.end !== undefined) continue;
        const skipped = emptyTally();
        do await yieldToForeground(job);
        while (!(await hopChunks(scanner, scanner.position + HOP_BETWEEN_CHECKS, 'read', skipped)));
      }
    } catch (error) {
      throw located(error, { entry: entry.reference });
    }
    block.end = scanner.position;
    this.scanners.giveBack(scanner);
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

  /** The scanner is at the start of the list. */
  private streamOf(
    entry: Entry,
    list: ChunkList,
    scanner: ByteScanner,
    tally: ChunkTally | undefined,
  ): DataStream {
    const { knownCodec } = this.toc;
    const codec = knownCodec ? this.codec : guessCodec(scanner.bytes.subarray(scanner.at + INT_SIZE));
    const stored = knownCodec && !tally ? list.readShort(scanner) : undefined;
    const short = stored && {
      bytes: stored.bytes,
      start: stored.start,
      end: stored.end,
      decoder: this.decoder,
    };
    const place = { entry: entry.reference, offset: list.start };
    return new DataStream(codec, list.reader(this.scanners, tally), this.context.createDecoder, place, short);
  }

  private async loadDecoder(): Promise<void> {
    if (this.codec !== 'none') this.decoder ??= await this.context.createDecoder(this.codec);
  }
}

function guessCodec(head: Uint8Array): StreamCodec {
  const isZlib = head[0] === 0x78 && (0x7800 + head[1]!) % 31 === 0;
  return isZlib ? 'zlib' : sniffCodec(head);
}
