import { MiB } from '../base/bytes.ts';
import type { Scanner } from '../io/scanner.ts';
import type { TocLayout } from './archive.ts';
import { CUSTOM_FORMAT } from './header.ts';
import { Slot, SLOTS, TocPage, type TocSettings } from './toc-page.ts';
import { INT_SIZE, NO_DATA, OFFSET_UNKNOWN } from './values.ts';

export const MAX_ENTRY = 256 * MiB;
const MIN_ENTRY = 14 * INT_SIZE;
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

const INCOMPLETE = -1;
const MALFORMED = -2;

/** Notes where the fields of the entry at `at` are, and gives its end. */
function locateFields(
  view: DataView,
  at: number,
  fields: Int32Array,
  offsetSize: number,
  positions: Int32Array,
  row: number,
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
      if (magnitude < 0 || magnitude > MAX_ENTRY) return MALFORMED;
      if (isNull && (sign !== 1 || magnitude !== 1 || kind === Kind.Required)) return MALFORMED;
      at += INT_SIZE + (isNull || kind === Kind.Int ? 0 : magnitude);
    } while (kind === Kind.StringList && !isNull);
  }
  return at > end ? INCOMPLETE : at;
}

/** Why a page ends: its next entry needs more bytes, is broken, or is no entry at all. */
type PageEnd = 'incomplete' | 'malformed' | 'other';

/** The whole entries at the start of some bytes: a row of positions for each, and where the last one ends. */
interface Run {
  positions: Int32Array;
  end: number;
}

/** Gives the whole entries in the scanner's window, and moves the scanner past them. */
export function readPage(scanner: Scanner, fields: Int32Array, settings: TocSettings): [TocPage, PageEnd] {
  const bytes = scanner.bytes.subarray(scanner.at);
  const { offsetSize } = settings;
  const { positions, end } = locateEntries(bytes, fields, offsetSize);
  scanner.giveAway();
  scanner.at += end;
  return [new TocPage(settings, bytes.subarray(0, end), positions), whyEnded(bytes, end, fields, offsetSize)];
}

function whyEnded(bytes: Uint8Array, end: number, fields: Int32Array, offsetSize: number): PageEnd {
  if (end + ENTRY_SIGNATURE > bytes.length) return 'incomplete';
  if (!startsEntry(bytes, end)) return 'other';
  const next = locateFields(viewOf(bytes), end, fields, offsetSize, new Int32Array(SLOTS), 0);
  return next === MALFORMED ? 'malformed' : 'incomplete';
}

function viewOf({ buffer, byteOffset, length }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, length);
}

function locateEntries(bytes: Uint8Array, fields: Int32Array, offsetSize: number): Run {
  const view = viewOf(bytes);
  const positions = new Int32Array((Math.ceil(bytes.length / MIN_ENTRY) + 1) * SLOTS);
  let [row, end] = [0, 0];
  while (end + ENTRY_SIGNATURE <= bytes.length && startsEntry(bytes, end)) {
    const next = locateFields(view, end, fields, offsetSize, positions, row);
    if (next < 0) break;
    row += SLOTS;
    end = next;
  }
  return { positions: positions.slice(0, row), end };
}
