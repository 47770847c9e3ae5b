import { MiB, toRaw } from '../base/bytes.ts';
import type { Scanner } from '../io/scanner.ts';
import type { TocLayout } from './archive.ts';
import { CUSTOM_FORMAT } from './header.ts';
import { Slot, SLOTS, TocEntry, type TocPage, type TocSettings } from './toc-entry.ts';
import { INT_SIZE, intAt, NO_DATA, OFFSET_UNKNOWN } from './values.ts';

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
  const flag = intAt(bytes, at + INT_SIZE);
  const oidLength = intAt(bytes, at + 2 * INT_SIZE);
  const digit = bytes[at + 3 * INT_SIZE]! - 0x30;
  return (
    intAt(bytes, at) > 0 &&
    (flag === 0 || flag === 1) &&
    oidLength > 0 &&
    oidLength <= 10 &&
    digit >= 0 &&
    digit <= 9
  );
}

const INCOMPLETE = -1;
const MALFORMED = -2;

/** Notes where the fields of the entry at `at` are, counted from `origin`, and gives its end. */
function locateFields(
  bytes: Uint8Array,
  at: number,
  origin: number,
  fields: Int32Array,
  page: TocPage,
  row: number,
): number {
  at += 2 * INT_SIZE;
  for (let field = 0; field < fields.length; field += 2) {
    const kind: Kind = fields[field + 1]!;
    page.positions[row + fields[field]!] = at - origin;
    if (at + INT_SIZE > bytes.length) return INCOMPLETE;
    if (kind === Kind.Offset) {
      if (bytes[at]! < OFFSET_UNKNOWN || bytes[at]! > NO_DATA) return MALFORMED;
      at += 1 + page.settings.offsetSize;
      continue;
    }
    for (;;) {
      const value = intAt(bytes, at);
      at += INT_SIZE;
      if (!(value >= (kind === Kind.Required ? 0 : -1) && value <= LARGEST_ENTRY)) return MALFORMED;
      if (kind === Kind.Int || value < 0) break;
      at += value;
      if (kind !== Kind.StringList) break;
      if (at + INT_SIZE > bytes.length) return INCOMPLETE;
    }
  }
  return at > bytes.length ? INCOMPLETE : at;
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
  const { bytes, at: origin } = scanner;
  const mostEntries = Math.ceil(scanner.available / SMALLEST_ENTRY) + 1;
  const page = {
    settings,
    stored: '',
    positions: new Int32Array(mostEntries * SLOTS),
  };
  let at = origin;
  let row = 0;
  let why: PageEnd;
  for (; ; row += SLOTS) {
    if (!startsEntry(bytes, at)) {
      why = at + ENTRY_SIGNATURE > bytes.length ? 'incomplete' : 'other';
      break;
    }
    const end = locateFields(bytes, at, origin, fields, page, row);
    if (end < 0) {
      why = end === INCOMPLETE ? 'incomplete' : 'malformed';
      break;
    }
    entries.push(new TocEntry(intAt(bytes, at), bytes[at + INT_SIZE + 1] === 1, page, row));
    at = end;
  }
  page.stored = toRaw(bytes, origin, at);
  page.positions = page.positions.slice(0, row);
  scanner.at = at;
  return why;
}
