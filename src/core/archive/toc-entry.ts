import { toRaw, type Raw } from '../base/bytes.ts';
import type { Encoding } from '../base/encoding.ts';
import { Entry, type Section, type TextField } from './entry.ts';
import { Slot, type TocPage } from './toc-page.ts';
import { INT_SIZE, OFFSET_KNOWN } from './values.ts';

/** Version 1.10 stores no section. */
function sectionOfType(type: string): Section {
  if (/^(COMMENT|ACL|ACL LANGUAGE)$/.test(type)) return 'none';
  if (/^(TABLE DATA|BLOBS|BLOB COMMENTS)$/.test(type)) return 'data';
  return /^((CHECK |FK )?CONSTRAINT|INDEX|RULE|TRIGGER)$/.test(type) ? 'post-data' : 'pre-data';
}

/** By their length. */
const recentTypes = new Array<Raw>(32).fill('');

function spells(bytes: Uint8Array, start: number, length: number, text: Raw): boolean {
  if (length !== text.length) return false;
  for (let at = 0; at < length; at++) if (bytes[start + at] !== text.charCodeAt(at)) return false;
  return true;
}

/** Keeps only where its fields are: decoding them all at once makes a long TOC four times slower to list. */
export class TocEntry extends Entry {
  readonly id: number;
  readonly hasData: boolean;

  constructor(
    private readonly page: TocPage,
    private readonly row: number,
  ) {
    super();
    this.id = page.idOf(row);
    this.hasData = page.hasData(row);
  }

  get encoding(): Encoding {
    return this.page.settings.encoding;
  }

  get standardStrings(): boolean {
    return this.page.settings.standardStrings;
  }

  get section(): Section {
    return this.page.sectionOf(this.row) ?? sectionOfType(this.type);
  }

  get relationKind(): string {
    const code = this.page.numberOf(this.row, Slot.relationKind);
    return code > 0 ? String.fromCharCode(code) : '';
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
    return this.page.numberOf(this.row, slot);
  }

  raw(field: TextField): Raw | null {
    const at = this.positionOf(Slot[field]);
    return at === 0 ? null : this.stringAt(at);
  }

  private positionOf(slot: number): number {
    return this.page.positionOf(this.row, slot);
  }

  private stringAt(at: number): Raw | null {
    const length = this.page.intAt(at);
    return length < 0 ? null : toRaw(this.page.stored, at + INT_SIZE, at + INT_SIZE + length);
  }
}
