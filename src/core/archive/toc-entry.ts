import type { Raw } from '../base/bytes.ts';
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

/** Keeps only where its fields are: decoding them all at once makes a long TOC four times slower to list. */
export class TocEntry extends Entry {
  readonly id: number;
  readonly hasData: boolean;
  private readonly storedType: string;

  constructor(
    private readonly page: TocPage,
    private readonly row: number,
  ) {
    super();
    this.id = page.idOf(row);
    this.hasData = page.hasData(row);
    this.storedType = page.typeOf(row);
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
    for (
      let id = this.page.stringAt(at);
      id !== null;
      id = this.page.stringAt((at += INT_SIZE + id.length))
    ) {
      ids.push(Number(id));
    }
    return ids;
  }

  override get dataOffset(): number | undefined {
    const { stored, settings } = this.page;
    const at = this.positionOf(Slot.dataOffset);
    if (at === 0 || stored.charCodeAt(at) !== OFFSET_KNOWN) return undefined;
    let offset = 0;
    for (let byte = settings.offsetSize; byte > 0; byte--)
      offset = offset * 256 + stored.charCodeAt(at + byte);
    return offset;
  }

  override get type(): string {
    return this.storedType;
  }

  override get hasSql(): boolean {
    return this.page.numberOf(this.row, Slot.sql) > 0;
  }

  raw(field: TextField): Raw | null {
    const at = this.positionOf(Slot[field]);
    return at === 0 ? null : this.page.stringAt(at);
  }

  private positionOf(slot: number): number {
    return this.page.positionOf(this.row, slot);
  }
}
