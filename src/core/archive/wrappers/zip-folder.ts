import { fromRaw, KiB, lastIndexOf, NO_BYTES, startsWith, toRaw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import { memberName, type Folder, type Member } from '../../io/folder.ts';
import { readAt, type ByteSource } from '../../io/source.ts';

const LOCAL_HEADER = 'PK\x03\x04';
/** A zip that was set to be split starts with one of these, even if it came out as one part. */
const SPLIT_MARKERS = ['PK\x07\x08', 'PK00'];
const UNICODE_PATH = 0x7075;
const ZIP64_FIELD = 1;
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
  /** As the zip spells it. */
  storedName: string;
  method: number;
  encrypted: boolean;
  headerOffset: number;
  storedSize?: number;
  size?: number;
  crc?: number;
}

/** Where the first member is, if this is the start of a zip. */
export function firstMemberAt(head: Uint8Array): number | undefined {
  const at = SPLIT_MARKERS.some((marker) => startsWith(head, marker)) ? LOCAL_HEADER.length : 0;
  return startsWith(head, LOCAL_HEADER, at) ? at : undefined;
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
    const first = firstMemberAt(await readAt(source, 0, 8)) ?? 0;
    const hint =
      first > 0 ? 'If it is the first part of a split zip, join the parts with "zip -s 0".' : undefined;
    const damage =
      directory === undefined
        ? new DumpError('truncated', 'The zip file is cut short: its directory is missing.', {
            offset: source.size,
            hint,
          })
        : undefined;
    const folder = new ZipFolder(source, damage);
    const counts = new Map<string, number>();
    for await (const record of readRecords(source, directory, first)) {
      await yieldToForeground(job);
      if (record.name.endsWith('/')) continue;
      // A zip can hold one name twice, and neither may hide the other.
      const count = (counts.get(record.name) ?? 0) + 1;
      counts.set(record.name, count);
      const name = count > 1 ? `${record.name} (${count})` : record.name;
      const open = async (): Promise<ByteSource> => openMember(record, await dataOffsetOf(source, record));
      folder.byName.set(name, {
        name,
        storedName: count > 1 ? name : record.storedName,
        size: record.size,
        open,
      });
    }
    return folder;
  }

  get isRemote(): boolean | undefined {
    return this.source.isRemote;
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
async function* readRecords(
  source: ByteSource,
  directory: number | undefined,
  first: number,
): AsyncGenerator<ZipRecord> {
  const central = directory !== undefined;
  const [signature, fixedLength, shared] = central
    ? [CENTRAL_HEADER, CENTRAL_LENGTH, 8]
    : [LOCAL_HEADER, LOCAL_LENGTH, 6];
  const scanner = new ByteScanner(source, directory ?? first);
  const field = (at: number, length: number): number => numberAt(scanner.bytes, scanner.at + at, length);

  while ((await scanner.ensure(fixedLength, 64 * KiB)) && startsWith(scanner.bytes, signature, scanner.at)) {
    const extraAt = fixedLength + field(shared + 20, 2);
    const extraEnd = extraAt + field(shared + 22, 2);
    if (!(await scanner.ensure(extraEnd, 64 * KiB))) return;
    const extra = scanner.bytes.subarray(scanner.at + extraAt, scanner.at + extraEnd);
    const wide = zip64Values(extra);
    const stored = scanner.bytes.subarray(scanner.at + fixedLength, scanner.at + extraAt);
    // Some Windows programs write backslashes.
    const path = toRaw(extraField(extra, UNICODE_PATH)?.subarray(5) ?? stored).replaceAll('\\', '/');
    const widened = (value: number): number => (value === IN_ZIP64 ? (wide.shift() ?? value) : value);
    const flags = field(shared, 2);
    const sizes = {
      size: widened(field(shared + 16, 4)),
      storedSize: widened(field(shared + 12, 4)),
      crc: field(shared + 8, 4),
    };
    const sizesKnown = central || !(flags & SIZES_COME_AFTER);
    yield {
      name: memberName(fromRaw(path.replace(/^(\.\/)+/, ''))),
      storedName: memberName(stored),
      method: field(shared + 2, 2),
      encrypted: !!(flags & ENCRYPTED),
      headerOffset: central ? widened(field(42, 4)) : scanner.position,
      ...(sizesKnown && sizes),
    };
    if (!sizesKnown) return;
    scanner.at += extraEnd + (central ? field(32, 2) : sizes.storedSize);
  }
}

function extraField(extra: Uint8Array, id: number): Uint8Array | undefined {
  for (let at = 0; at + 4 <= extra.length; at += 4 + numberAt(extra, at + 2, 2)) {
    if (numberAt(extra, at, 2) === id) return extra.subarray(at + 4, at + 4 + numberAt(extra, at + 2, 2));
  }
  return undefined;
}

function zip64Values(extra: Uint8Array): number[] {
  const field = extraField(extra, ZIP64_FIELD) ?? NO_BYTES;
  return Array.from({ length: Math.min(3, field.length >> 3) }, (_, index) => numberAt(field, index * 8, 8));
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
