import { KiB } from '../../base/bytes.ts';
import { DumpError, isDamage, type Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { drain, type ByteStream } from '../../base/streams.ts';
import type { Decoder, DecoderOptions } from '../../codec/decoder.ts';
import type { Filter } from '../../io/decryptor.ts';
import type { Folder } from '../../io/folder.ts';
import { NO_STORE } from '../../io/index-store.ts';
import { notSeekable, sliceSource, type ByteSource } from '../../io/source.ts';
import type { ArchiveContext } from '../archive.ts';
import { DataStream, rangeReader, type DataPiece } from '../data-stream.ts';
import type { Wrapper } from '../dump.ts';
import { createConverter, type Conversion } from './converter.ts';
import { DecodedSource } from './decoded-source.ts';
import { ZipFolder, type ZipRecord } from './zip-folder.ts';
import { codecOfMember, createMemberDecoder } from './zip-member.ts';

const MAX_NESTING = 6;
const FILTER_STEP = 256 * KiB;
const FILTERED = {
  xz: 'the xz file',
  bzip2: 'the bzip2 file',
  gpg: 'the gpg file',
  command: "the command's output",
};

/** The wrappers around a dump, as they are taken off one by one. Nothing is unpacked: each becomes a source. */
export class Layers {
  readonly wrappers: Wrapper[] = [];
  readonly notices: Notice[] = [];
  private readonly decoded: DecodedSource[] = [];
  private readonly folders: Folder[] = [];
  private readonly opened: { close(): Promise<void> }[] = [];

  constructor(readonly context: ArchiveContext) {}

  add(wrapper: Wrapper): void {
    if (this.wrappers.push(wrapper) <= MAX_NESTING) return;
    throw new DumpError('limit', `The file is wrapped more than ${MAX_NESTING} times.`, {
      hint: 'If you trust it, unpack it first.',
    });
  }

  /** Has a source or folder checked and closed with the dump. */
  hold<T extends ByteSource | Folder>(layer: T): T {
    this.opened.push(layer);
    if (layer instanceof DecodedSource) this.decoded.push(layer);
    else if ('kind' in layer && layer.kind !== 'directory') this.folders.push(layer);
    return layer;
  }

  decompress(source: ByteSource, codec: 'gzip' | 'lz4' | 'zstd'): ByteSource {
    this.add({ kind: codec });
    return this.hold(
      this.decode(source, `the ${codec} file`, (options) => this.context.createDecoder(codec, options)),
    );
  }

  /** For what can only be undone from its start, so that going back means another pass. */
  filter(input: ByteSource, wrapper: Wrapper & { kind: keyof typeof FILTERED }, filter: Filter): ByteSource {
    this.add(wrapper);
    const stream = new DataStream('none', rangeReader(input), this.context.createDecoder, {});
    const outer = this.decoded.at(-1);
    async function* read(): AsyncGenerator<DataPiece> {
      let [position, end] = [0, { offset: 0 }];
      async function* stored(): ByteStream {
        for await (const piece of stream.stored({ stepSize: FILTER_STEP })) {
          end = piece.end;
          yield piece.bytes;
        }
      }
      for await (const bytes of filter(stored)) {
        yield { bytes, start: end, end, position };
        position += bytes.length;
      }
    }
    const outerExpansion = (): number => outer?.expansion ?? 1;
    return this.hold(new DecodedSource({ label: FILTERED[wrapper.kind], input, read, outerExpansion }));
  }

  /** Keeps what is learnt about an encrypted dump, and what a server stores of it, from lying open on the disk. */
  noteEncryption(): void {
    const { context } = this;
    const { startPostgres } = context;
    context.isEncrypted = true;
    context.store = NO_STORE;
    context.startPostgres =
      startPostgres && ((options) => startPostgres({ ...options, encryptsFiles: true }));
  }

  async openZip(source: ByteSource, job: Job): Promise<Folder> {
    // A zip's directory is at its end.
    if (source.access === 'once') source = await this.spool(source, job);
    if (source.size === undefined) await source.reach?.(Infinity, job);
    if (source.size === undefined)
      throw (await this.check(0, job))[0] ?? new DumpError('truncated', 'The zip file is cut short.');

    const outer = this.decoded.at(-1);
    const openMember = (record: ZipRecord, offset: number): ByteSource => {
      codecOfMember(record);
      const stored = sliceSource(source, offset, record.storedSize);
      const createDecoder = (options: DecoderOptions): Promise<Decoder> =>
        createMemberDecoder(record, this.context.createDecoder, options);
      return this.decode(stored, `the zip member ${record.name}`, createDecoder, record.size, outer);
    };
    return this.hold(await ZipFolder.open(source, openMember, job));
  }

  async spool(source: ByteSource, job: Job): Promise<ByteSource> {
    if (!this.context.spool) throw notSeekable('This wrapper cannot be read from a pipe.');
    const stream = new DataStream('none', rangeReader(source), this.context.createDecoder, {});
    async function* copied(): AsyncGenerator<Uint8Array> {
      for await (const { bytes, end } of stream.read(job)) {
        job.onProgress?.({ task: 'Making a temporary copy', done: end.offset });
        yield bytes;
      }
    }
    return this.hold(await this.context.spool(copied()));
  }

  /** Reads each wrapper to its end, unless more than `mostBytes` of it are left, and gives the damage met in any. */
  async check(mostBytes: number, job: Job): Promise<DumpError[]> {
    const problems: DumpError[] = [];
    for (const folder of mostBytes === Infinity ? this.folders.toReversed() : []) {
      try {
        await drain(folder.members(job));
      } catch (error) {
        if (!isDamage(error)) throw error;
        problems.push(error);
      }
    }
    for (const source of this.decoded.toReversed()) {
      await source.finish(mostBytes, job);
      if (source.damage) problems.push(source.damage);
    }
    return [...new Set(problems)];
  }

  async close(): Promise<void> {
    for (const layer of this.opened.splice(0).reverse()) await layer.close();
  }

  convert(source: ByteSource, label: string, conversion: Conversion): ByteSource {
    return this.hold(
      this.decode(source, label, ({ state }) => Promise.resolve(createConverter(conversion, state))),
    );
  }

  private decode(
    input: ByteSource,
    label: string,
    createDecoder: (options: DecoderOptions) => Promise<Decoder>,
    size?: number,
    outer = this.decoded.at(-1),
  ): DecodedSource {
    const stream = new DataStream('none', rangeReader(input), this.context.createDecoder, {});
    return new DecodedSource({
      label,
      input,
      size,
      read: (options) => stream.readThrough(createDecoder, options),
      revisits: this.context.revisits,
      outerExpansion: () => outer?.expansion ?? 1,
    });
  }
}
