import { MiB } from '../base/bytes.ts';
import type { ByteScanner } from '../io/byte-scanner.ts';
import { CUSTOM_FORMAT, type TocLayout } from './header.ts';
import { Slot, SLOTS } from './toc-page.ts';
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
function fieldsOf({ version, formatByte }: TocLayout): Int32Array {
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

/** Why a run ends: its next entry needs more bytes, is broken, or is no entry at all. */
type RunEnd = 'incomplete' | 'malformed' | 'other';

/** Whole entries, with a row of positions for each. Both arrays are valid only until the next run is read. */
interface Run {
  bytes: Uint8Array;
  positions: Int32Array;
  why: RunEnd;
}

/** Reads the runs of entries that a scanner's window holds. */
export class RunReader {
  private readonly fields: Int32Array;
  private positions = new Int32Array(0);

  constructor(private readonly layout: TocLayout) {
    this.fields = fieldsOf(layout);
  }

  /** Moves the scanner past the run. */
  next(scanner: ByteScanner): Run {
    const { fields } = this;
    const { offsetSize } = this.layout;
    const bytes = scanner.bytes.subarray(scanner.at);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const room = (Math.ceil(bytes.length / MIN_ENTRY) + 1) * SLOTS;
    if (this.positions.length < room) this.positions = new Int32Array(2 * room);
    let [row, end, next] = [0, 0, 0];
    while (end + ENTRY_SIGNATURE <= bytes.length && startsEntry(bytes, end)) {
      next = locateFields(view, end, fields, offsetSize, this.positions, row);
      if (next < 0) break;
      row += SLOTS;
      end = next;
    }
    scanner.at += end;
    const isCut = next === INCOMPLETE || end + ENTRY_SIGNATURE > bytes.length;
    const why = isCut ? 'incomplete' : next === MALFORMED ? 'malformed' : 'other';
    return { bytes: bytes.subarray(0, end), positions: this.positions.subarray(0, row), why };
  }
}
