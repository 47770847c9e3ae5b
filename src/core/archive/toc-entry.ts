import { KiB, MiB, toRaw, type Raw } from '../base/bytes.ts';
import type { Encoding } from '../base/encoding.ts';
import { sharedKernel } from '../codec/wasm/kernel.ts';
import { Entry, type Section, type TextField } from './entry.ts';
import { INT_SIZE, OFFSET_KNOWN } from './values.ts';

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

/** A run of whole entries. Position 0 marks a field that this version lacks. */
export interface TocPage {
  settings: TocSettings;
  stored: Uint8Array;
  positions: Int32Array;
}

/** A shorter page is done with before a kernel has started, and a longer one is a single huge entry. */
export function suitsKernel(pageLength: number): boolean {
  return pageLength >= 100 * KiB && pageLength <= 4 * MiB && !!sharedKernel();
}

export const SECTIONS: readonly Section[] = ['none', 'pre-data', 'data', 'post-data'];

/** Version 1.10 stores no section. */
function sectionOfType(type: string): Section {
  if (/^(COMMENT|ACL|ACL LANGUAGE)$/.test(type)) return 'none';
  if (/^(TABLE DATA|BLOBS|BLOB COMMENTS)$/.test(type)) return 'data';
  return /^((CHECK |FK )?CONSTRAINT|INDEX|RULE|TRIGGER)$/.test(type) ? 'post-data' : 'pre-data';
}

const NULL_LENGTH = -1;

/** By their length. */
const recentTypes = new Array<Raw>(32).fill('');

function spells(bytes: Uint8Array, start: number, length: number, text: Raw): boolean {
  if (length !== text.length) return false;
  for (let at = 0; at < length; at++) if (bytes[start + at] !== text.charCodeAt(at)) return false;
  return true;
}

/** Keeps only where its fields are: decoding them all at once makes a long TOC four times slower to list. */
export class TocEntry extends Entry {
  constructor(
    readonly id: number,
    readonly hasData: boolean,
    readonly page: TocPage,
    /** Where its positions start in those of the page. */
    readonly row: number,
  ) {
    super();
  }

  get encoding(): Encoding {
    return this.page.settings.encoding;
  }

  get standardStrings(): boolean {
    return this.page.settings.standardStrings;
  }

  get section(): Section {
    const at = this.positionOf(Slot.section);
    return (at > 0 && SECTIONS[this.intAt(at) - 1]) || sectionOfType(this.type);
  }

  get relationKind(): string {
    const at = this.positionOf(Slot.relationKind);
    return at > 0 && this.intAt(at) > 0 ? String.fromCharCode(this.intAt(at)) : '';
  }

  get dependencies(): number[] {
    const ids = [];
    let at = this.positionOf(Slot.dependencies);
    for (let id = this.stringAt(at); id !== null; id = this.stringAt((at += INT_SIZE + id.length))) {
      ids.push(Number(id));
    }
    return ids;
  }

  override get dataOffset(): number | undefined {
    const { stored, settings } = this.page;
    const at = this.positionOf(Slot.dataOffset);
    if (at === 0 || stored[at] !== OFFSET_KNOWN) return undefined;
    let offset = 0;
    for (let byte = settings.offsetSize; byte > 0; byte--) offset = offset * 256 + stored[at + byte]!;
    return offset;
  }

  /** Almost every job asks this of every entry. There are few types, so their strings are used again. */
  override get type(): string {
    const { stored } = this.page;
    const start = this.startOf(Slot.type);
    const length = this.lengthOf(Slot.type);
    const slot = length % recentTypes.length;
    if (!spells(stored, start, length, recentTypes[slot]!))
      recentTypes[slot] = toRaw(stored, start, start + length);
    return recentTypes[slot]!;
  }

  tagStartsWith(prefix: Raw): boolean {
    const length = Math.min(this.lengthOf(Slot.tag), prefix.length);
    return spells(this.page.stored, this.startOf(Slot.tag), length, prefix);
  }

  private startOf(slot: number): number {
    return this.positionOf(slot) + INT_SIZE;
  }

  /** -1 if the field is null. */
  lengthOf(slot: number): number {
    const at = this.positionOf(slot);
    return at === 0 ? NULL_LENGTH : this.intAt(at);
  }

  raw(field: TextField): Raw | null {
    const at = this.positionOf(Slot[field]);
    return at === 0 ? null : this.stringAt(at);
  }

  private positionOf(slot: number): number {
    return this.page.positions[this.row + slot]!;
  }

  private stringAt(at: number): Raw | null {
    const length = this.intAt(at);
    return length < 0 ? null : toRaw(this.page.stored, at + INT_SIZE, at + INT_SIZE + length);
  }

  /** It was checked when the page was read: the sign is 0 or 1, and the magnitude is small. */
  private intAt(at: number): number {
    const { stored } = this.page;
    const magnitude =
      stored[at + 1]! | (stored[at + 2]! << 8) | (stored[at + 3]! << 16) | (stored[at + 4]! << 24);
    return Math.imul(magnitude, 1 - 2 * stored[at]!);
  }
}
