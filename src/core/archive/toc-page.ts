import { allocate, MiB, NO_BYTES } from '../base/bytes.ts';
import type { Scanner } from '../io/scanner.ts';
import type { TocLayout } from './archive.ts';
import { CUSTOM_FORMAT } from './header.ts';
import { Slot, SLOTS, TocEntry, type TocPage, type TocSettings } from './toc-entry.ts';
import { INT_SIZE, NO_DATA, OFFSET_UNKNOWN } from './values.ts';

export const LARGEST_ENTRY = 256 * MiB;
const SMALLEST_ENTRY = 14 * INT_SIZE;
/** An id, a flag and an OID of ten digits: enough to tell whether an entry starts here. */
export const ENTRY_SIGNATURE = 3 * INT_SIZE + 10;

const enum Kind {
  Int,
  String,
  /** A string that is never null. */
  Required,
  StringList,
  Offset,
}

/** The fields of an entry after its id and flag, as pairs of slot and kind. */
export function fieldsOf({ version, formatByte }: TocLayout): Int32Array {
  return Int32Array.from(
    [
      [Slot.catalogOid, Kind.Required],
      [Slot.oid, Kind.Required],
      [Slot.tag, Kind.Required],
      [Slot.type, Kind.Required],
      version >= 11 ? [Slot.section, Kind.Int] : [],
      [Slot.sql, Kind.String],
      [Slot.dropSql, Kind.String],
      [Slot.copySql, Kind.String],
      [Slot.schema, Kind.String],
      [Slot.tablespace, Kind.String],
      version >= 14 ? [Slot.accessMethod, Kind.String] : [],
      version >= 16 ? [Slot.relationKind, Kind.Int] : [],
      [Slot.owner, Kind.String],
      [Slot.withOids, Kind.Required],
      [Slot.dependencies, Kind.StringList],
      formatByte === CUSTOM_FORMAT ? [Slot.dataOffset, Kind.Offset] : [Slot.file, Kind.String],
    ].flat(),
  );
}

export function startsEntry(bytes: Uint8Array, at: number): boolean {
  const id = smallIntAt(bytes, at);
  const flag = smallIntAt(bytes, at + INT_SIZE);
  const oidLength = smallIntAt(bytes, at + 2 * INT_SIZE);
  const digit = bytes[at + 3 * INT_SIZE]! - 0x30;
  return id > 0 && flag >= 0 && flag <= 1 && oidLength > 0 && oidLength <= 10 && digit >= 0 && digit <= 9;
}

/** Negative for all but an int from 0 to 2^31 - 1. */
function smallIntAt(bytes: Uint8Array, at: number): number {
  const magnitude = bytes[at + 1]! | (bytes[at + 2]! << 8) | (bytes[at + 3]! << 16) | (bytes[at + 4]! << 24);
  return magnitude | ((0 - bytes[at]!) >> 31);
}

// A long TOC is read before the compiler has warmed up. So the loops here are small, call little, and never look
// past the end of the bytes, which would throw their compiled code away.

const INCOMPLETE = -1;
const MALFORMED = -2;

/** Where the fields of a page's entries are, until it is known how many there are. */
let positions = new Int32Array(0);
const LARGE_PAGE = 4 * MiB;

/** Notes where the fields of the entry at `at` are, and gives its end. */
function locateFields(
  view: DataView,
  at: number,
  fields: Int32Array,
  row: number,
  offsetSize: number,
): number {
  const end = view.byteLength;
  at += 2 * INT_SIZE;
  for (let field = 0; field < fields.length; field += 2) {
    const kind: Kind = fields[field + 1]!;
    positions[row + fields[field]!] = at;
    let isNull;
    do {
      if (at + INT_SIZE > end) return INCOMPLETE;
      const sign = view.getUint8(at);
      if (kind === Kind.Offset) {
        if (sign < OFFSET_UNKNOWN || sign > NO_DATA) return MALFORMED;
        at += 1 + offsetSize;
        break;
      }
      const magnitude = view.getInt32(at + 1, true);
      isNull = sign !== 0;
      if (magnitude < 0 || magnitude > LARGEST_ENTRY) return MALFORMED;
      if (isNull && (sign !== 1 || magnitude !== 1 || kind === Kind.Required)) return MALFORMED;
      at += INT_SIZE + (isNull || kind === Kind.Int ? 0 : magnitude);
    } while (kind === Kind.StringList && !isNull);
  }
  return at > end ? INCOMPLETE : at;
}

/** Why a page ends: its next entry needs more bytes, is broken, or is no entry at all. */
export type PageEnd = 'incomplete' | 'malformed' | 'other';

/** Adds the whole entries in the scanner's window to `entries`, and moves the scanner past them. */
export function readPage(
  scanner: Scanner,
  fields: Int32Array,
  settings: TocSettings,
  entries: TocEntry[],
): PageEnd {
  const bytes = scanner.bytes.subarray(scanner.at);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const mostSlots = (Math.ceil(bytes.length / SMALLEST_ENTRY) + 1) * SLOTS;
  if (positions.length < mostSlots) positions = new Int32Array(mostSlots);
  const page: TocPage = { settings, stored: NO_BYTES, positions };
  const before = entries.length;
  const end = addEntries(bytes, view, fields, page, entries);
  const used = (entries.length - before) * SLOTS;

  let why: PageEnd = 'incomplete';
  if (end + ENTRY_SIGNATURE <= bytes.length) {
    if (!startsEntry(bytes, end)) why = 'other';
    else if (locateFields(view, end, fields, used, settings.offsetSize) === MALFORMED) why = 'malformed';
  }
  page.stored = allocate(end);
  page.stored.set(bytes.subarray(0, end));
  page.positions = positions.slice(0, used);
  positions = bytes.length > LARGE_PAGE ? new Int32Array(0) : positions.fill(0, 0, used + SLOTS);
  scanner.at += end;
  return why;
}

/** Gives the end of the last whole entry. */
function addEntries(
  bytes: Uint8Array,
  view: DataView,
  fields: Int32Array,
  page: TocPage,
  entries: TocEntry[],
): number {
  let at = 0;
  for (let row = 0; at + ENTRY_SIGNATURE <= bytes.length && startsEntry(bytes, at); row += SLOTS) {
    const end = locateFields(view, at, fields, row, page.settings.offsetSize);
    if (end < 0) break;
    entries.push(new TocEntry(view.getInt32(at + 1, true), bytes[at + INT_SIZE + 1] === 1, page, row));
    at = end;
  }
  return at;
}
