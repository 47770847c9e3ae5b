import { fromRaw, fromUtf8, KiB, lastIndexOf, startsWith } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { Folder, Member } from '../../io/folder.ts';
import { Scanner } from '../../io/scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';

export const LOCAL_HEADER = 'PK\x03\x04';
const CENTRAL_HEADER = 'PK\x01\x02';
const END_RECORD = 'PK\x05\x06';
const ZIP64_LOCATOR = 'PK\x06\x07';
const LOCAL_LENGTH = 30;
const CENTRAL_LENGTH = 46;
const END_LENGTH = 22;
const ZIP64_LOCATOR_LENGTH = 20;
const IN_ZIP64 = 0xffffffff;
const ENCRYPTED = 1;
const SIZES_COME_AFTER = 8;

/** A member as the zip describes it. Sizes and CRC are unknown in a streamed zip that lost its directory. */
export interface ZipRecord {
  name: string;
  method: number;
  encrypted: boolean;
  headerOffset: number;
  storedSize?: number;
  size?: number;
  crc?: number;
}

function numberAt(bytes: Uint8Array, at: number, length: number): number {
  return bytes.subarray(at, at + length).reduceRight((value, byte) => value * 256 + byte, 0);
}

export class ZipFolder implements Folder {
  readonly kind = 'zip';
  private readonly byName = new Map<string, Member>();

  private constructor(
    private readonly source: ByteSource,
    readonly damage: DumpError | undefined,
  ) {}

  /** `openMember` gets a record and the position of its data. The source's size must be known. */
  static async open(
    source: ByteSource,
    openMember: (record: ZipRecord, dataOffset: number) => ByteSource,
    job: Job,
  ): Promise<ZipFolder> {
    const directory = await findDirectory(source);
    const damage =
      directory === undefined
        ? new DumpError('truncated', 'The zip file is cut short: its directory is missing.', {
            offset: source.size,
          })
        : undefined;
    const folder = new ZipFolder(source, damage);
    for await (const record of readRecords(source, directory)) {
      await yieldToForeground(job);
      // Some Windows programs write backslashes.
      const name = record.name.replaceAll('\\', '/').replace(/^(\.\/)+/, '');
      const open = async (): Promise<ByteSource> => openMember(record, await dataOffsetOf(source, record));
      if (!name.endsWith('/'))
        folder.byName.set(name, { name, storedName: record.name, size: record.size, open });
    }
    return folder;
  }

  get size(): number | undefined {
    return this.source.size;
  }

  find(names: readonly string[]): Promise<Member | undefined> {
    return Promise.resolve(names.map((name) => this.byName.get(name)).find(Boolean));
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- only a tar has to wait for its members
  async *members(): AsyncGenerator<Member> {
    yield* this.byName.values();
    if (this.damage) throw this.damage;
  }

  close(): Promise<void> {
    return this.source.close();
  }
}

async function findDirectory(source: ByteSource): Promise<number | undefined> {
  const tailLength = 64 * KiB + END_LENGTH + ZIP64_LOCATOR_LENGTH;
  const tail = await readAt(source, Math.max(0, source.size! - tailLength), tailLength);
  const end = lastIndexOf(tail, fromRaw(END_RECORD), tail.length - END_LENGTH);
  if (end < 0) return undefined;
  const locator = end - ZIP64_LOCATOR_LENGTH;
  const offset = startsWith(tail, ZIP64_LOCATOR, locator)
    ? numberAt(await readAt(source, numberAt(tail, locator + 8, 8), 56), 48, 8)
    : numberAt(tail, end + 16, 4);
  return startsWith(await readAt(source, offset, 4), CENTRAL_HEADER) ? offset : undefined;
}

/** Reads the central directory or, without one, the header in front of each member. The two share most fields. */
async function* readRecords(source: ByteSource, directory: number | undefined): AsyncGenerator<ZipRecord> {
  const central = directory !== undefined;
  const [signature, fixedLength, shared] = central
    ? [CENTRAL_HEADER, CENTRAL_LENGTH, 8]
    : [LOCAL_HEADER, LOCAL_LENGTH, 6];
  const scanner = new Scanner(source, directory ?? 0);
  const field = (at: number, length: number): number => numberAt(scanner.bytes, scanner.at + at, length);

  while ((await scanner.ensure(fixedLength, 64 * KiB)) && startsWith(scanner.bytes, signature, scanner.at)) {
    const extraAt = fixedLength + field(shared + 20, 2);
    const extraEnd = extraAt + field(shared + 22, 2);
    if (!(await scanner.ensure(extraEnd, 64 * KiB))) return;
    const wide = zip64Values(scanner.bytes.subarray(scanner.at + extraAt, scanner.at + extraEnd));
    const widened = (value: number): number => (value === IN_ZIP64 ? (wide.shift() ?? value) : value);
    const flags = field(shared, 2);
    const sizes = {
      size: widened(field(shared + 16, 4)),
      storedSize: widened(field(shared + 12, 4)),
      crc: field(shared + 8, 4),
    };
    const sizesKnown = central || !(flags & SIZES_COME_AFTER);
    yield {
      name: fromUtf8(scanner.bytes, scanner.at + fixedLength, scanner.at + extraAt),
      method: field(shared + 2, 2),
      encrypted: !!(flags & ENCRYPTED),
      headerOffset: central ? widened(field(42, 4)) : scanner.position,
      ...(sizesKnown && sizes),
    };
    if (!sizesKnown) return;
    scanner.at += extraEnd + (central ? field(32, 2) : sizes.storedSize);
  }
}

function zip64Values(extra: Uint8Array): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + numberAt(extra, at + 2, 2)) {
    if (numberAt(extra, at, 2) !== 1) continue;
    const count = Math.min(3, numberAt(extra, at + 2, 2) >> 3);
    return Array.from({ length: count }, (_, index) => numberAt(extra, at + 4 + index * 8, 8));
  }
  return [];
}

async function dataOffsetOf(source: ByteSource, { name, headerOffset }: ZipRecord): Promise<number> {
  const header = await readAt(source, headerOffset, LOCAL_LENGTH);
  if (header.length < LOCAL_LENGTH || !startsWith(header, LOCAL_HEADER)) {
    throw new DumpError('corrupt', 'The header of a zip member is damaged.', {
      file: name,
      offset: headerOffset,
    });
  }
  return headerOffset + LOCAL_LENGTH + numberAt(header, 26, 2) + numberAt(header, 28, 2);
}
