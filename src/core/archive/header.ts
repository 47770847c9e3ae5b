import { KiB, startsWith, toRaw, type Raw } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { Compression, Format } from '../base/results.ts';
import type { ByteScanner } from '../io/byte-scanner.ts';
import { INT_SIZE, intAt } from './values.ts';

export const MAGIC = 'PGDMP';
export const CUSTOM_FORMAT = 1;
const OLDEST_VERSION = 10;
export const NEWEST_VERSION = 16;
const FIXED_PART = 11;
const MAX_STRING = 4 * KiB;
export const COMPRESSIONS: readonly Compression[] = ['none', 'gzip', 'lz4', 'zstd'];

/** The clock on the machine that ran pg_dump. Months count from 1. */
export interface LocalTime {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  summerTime: boolean;
  /** As plain SQL abbreviates it, such as `UTC`, `JST` or `+03`. An archive stores none. */
  zone?: string;
}

/** What only the formats with a binary TOC have. */
export interface TocLayout {
  /** The minor version: 16 for 1.16. */
  version: number;
  revision: number;
  intSize: number;
  offsetSize: number;
  /** 1 for custom; 3 or 5 for tar and directory. */
  formatByte: number;
  /** The header's text as stored. */
  rawDatabase: string | null;
}

export interface Header {
  format: Format;
  compression: Compression;
  database: string | undefined;
  created: LocalTime | undefined;
  serverVersion: string | undefined;
  dumpVersion: string | undefined;
  /** Absent for plain SQL. */
  layout: TocLayout | undefined;
}

export interface StoredHeader {
  layout: TocLayout;
  /** Undefined where the header names a codec that we do not know. */
  compression: Compression | undefined;
  created: LocalTime;
  serverVersion: Raw | null;
  dumpVersion: Raw | null;
}

/** Reads the header and leaves the scanner on the TOC. */
export async function readHeader(scanner: ByteScanner): Promise<StoredHeader> {
  async function take(length: number): Promise<Uint8Array> {
    if (!(await scanner.ensure(length))) {
      const offset = scanner.position + scanner.available;
      throw new DumpError('truncated', 'The file ends inside its header.', { offset });
    }
    return scanner.bytes.subarray(scanner.at, (scanner.at += length));
  }

  async function int(largest = Infinity): Promise<number> {
    const value = intAt(await take(INT_SIZE), 0);
    if (value <= largest) return value;
    throw new DumpError('corrupt', 'The header is damaged.', { offset: scanner.position - INT_SIZE });
  }

  async function string(): Promise<Raw | null> {
    const length = await int(MAX_STRING);
    return length < 0 ? null : toRaw(await take(length));
  }

  const fixed = await take(FIXED_PART);
  if (!startsWith(fixed, MAGIC))
    throw new DumpError('not-a-dump', 'This is not a pg_dump archive.', { offset: 0 });
  const [major = 0, version = 0, revision = 0, intSize = 0, offsetSize = 0, formatByte = 0] = fixed.subarray(
    MAGIC.length,
  );
  if (major !== 1 || version < OLDEST_VERSION) {
    throw new DumpError('unsupported', `Archive version ${major}.${version} is not one of 1.10 to 1.16.`, {
      offset: MAGIC.length,
      hint: 'Turn it into plain SQL with the pg_restore of its time.',
    });
  }
  if (intSize !== INT_SIZE - 1 || (offsetSize !== 4 && offsetSize !== 8)) {
    throw new DumpError(
      'corrupt',
      `The header claims ${intSize}-byte integers and ${offsetSize}-byte offsets.`,
      {
        offset: 8,
      },
    );
  }

  const compression =
    version >= 15 ? COMPRESSIONS[(await take(1))[0]!] : (await int()) === 0 ? 'none' : 'gzip';
  const created = {
    second: await int(),
    minute: await int(),
    hour: await int(),
    day: await int(),
    month: (await int()) + 1,
    year: (await int()) + 1900,
    summerTime: (await int()) > 0,
  };
  const layout = { version, revision, intSize, offsetSize, formatByte, rawDatabase: await string() };
  return { layout, compression, created, serverVersion: await string(), dumpVersion: await string() };
}
