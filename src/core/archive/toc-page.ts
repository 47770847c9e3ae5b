import type { Raw } from '../base/bytes.ts';
import type { Encoding } from '../base/encoding.ts';
import type { Section } from './entry.ts';
import { INT_SIZE } from './values.ts';

/** The place of each field in an entry's row of positions. */
export const Slot = {
  catalogOid: 0,
  oid: 1,
  tag: 2,
  type: 3,
  section: 4,
  sql: 5,
  dropSql: 6,
  copySql: 7,
  schema: 8,
  tablespace: 9,
  accessMethod: 10,
  relationKind: 11,
  owner: 12,
  withOids: 13,
  dependencies: 14,
  file: 15,
  dataOffset: 16,
} as const;
export const SLOTS = 17;

/** What all entries of a TOC share. The first entries say it, so it is filled in after they are read. */
export interface TocSettings {
  encoding: Encoding;
  standardStrings: boolean;
  offsetSize: number;
}

export const SECTIONS: readonly Section[] = ['none', 'pre-data', 'data', 'post-data'];

const NULL_LENGTH = -1;

/**
 * A run of whole entries as they are stored, with a row of field positions for each. It is one string, as cutting
 * fields out of that is several times faster than converting each.
 */
export class TocPage {
  readonly rows: number;
  private readonly types = new Map<Raw, Raw>();

  constructor(
    readonly settings: TocSettings,
    readonly stored: Raw,
    readonly positions: Int32Array,
  ) {
    this.rows = positions.length / SLOTS;
  }

  idOf(row: number): number {
    return this.wordAt(this.positionOf(row, Slot.catalogOid) - 2 * INT_SIZE + 1);
  }

  hasData(row: number): boolean {
    return this.stored.charCodeAt(this.positionOf(row, Slot.catalogOid) - INT_SIZE + 1) === 1;
  }

  sectionOf(row: number): Section | undefined {
    return SECTIONS[this.numberOf(row, Slot.section) - 1];
  }

  /** There are few types, and a string that is used again is compared and looked up at once. */
  typeOf(row: number): Raw {
    const type = this.stringAt(this.positionOf(row, Slot.type))!;
    const known = this.types.get(type);
    if (known === undefined) this.types.set(type, type);
    return known ?? type;
  }

  stringAt(at: number): Raw | null {
    const length = this.intAt(at);
    return length < 0 ? null : this.stored.slice(at + INT_SIZE, at + INT_SIZE + length);
  }

  /** The value of an int, or the length of a string. -1 if the field is null, or this version lacks it. */
  numberOf(row: number, slot: number): number {
    const at = this.positionOf(row, slot);
    return at === 0 ? NULL_LENGTH : this.intAt(at);
  }

  /** 0 if this version lacks the field. */
  positionOf(row: number, slot: number): number {
    return this.positions[row * SLOTS + slot]!;
  }

  /** It was checked when the page was read: the sign is 0 or 1, and the magnitude is small. */
  private intAt(at: number): number {
    return this.stored.charCodeAt(at) === 0 ? this.wordAt(at + 1) : NULL_LENGTH;
  }

  private wordAt(at: number): number {
    const { stored } = this;
    return (
      stored.charCodeAt(at) |
      (stored.charCodeAt(at + 1) << 8) |
      (stored.charCodeAt(at + 2) << 16) |
      (stored.charCodeAt(at + 3) << 24)
    );
  }
}
