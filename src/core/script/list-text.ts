import type { Entry } from '../archive/entry.ts';
import { Slot, TocEntry } from '../archive/toc-entry.ts';
import { allocate, copyOf, KiB, type Raw } from '../base/bytes.ts';
import { oneLine } from './comments.ts';

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const LISTED = [Slot.catalogOid, Slot.oid, Slot.type, Slot.schema, Slot.tag, Slot.owner];

/** The text of a listing, gathered as bytes: joining the strings of 100,000 lines takes several times as long. */
export class ListText {
  private bytes = allocate(128 * KiB);
  private length = 0;

  add(text: Raw): void {
    this.reserve(text.length);
    for (let at = 0; at < text.length; at++) this.bytes[this.length++] = text.charCodeAt(at);
  }

  addEntry(entry: Entry): void {
    if (!(entry instanceof TocEntry)) return this.add(lineOf(entry));
    this.add(`${entry.id}; `);
    for (const slot of LISTED) this.addField(entry, slot);
    this.bytes[this.length - 1] = LF;
  }

  take(): Uint8Array {
    const text = copyOf(this.bytes.subarray(0, this.length));
    this.length = 0;
    return text;
  }

  /** Ends with a space. A line break in a name becomes one too, as in `oneLine`. */
  private addField(entry: TocEntry, slot: number): void {
    const count = entry.lengthOf(slot);
    if (count < 0) return this.add(slot === Slot.schema ? '- ' : ' ');
    this.reserve(count + 1);
    const { bytes } = this;
    const { stored } = entry;
    let { length } = this;
    for (let at = entry.startOf(slot), end = at + count; at < end; at++) {
      const byte = stored[at]!;
      bytes[length++] = byte === LF || byte === CR ? SPACE : byte;
    }
    bytes[length] = SPACE;
    this.length = length + 1;
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = allocate(2 * (this.length + count));
    larger.set(this.bytes);
    this.bytes = larger;
  }
}

/** An entry of a plain dump has strings for fields. */
function lineOf(entry: Entry): Raw {
  const oids = `${entry.raw('catalogOid') ?? 0} ${entry.raw('oid') ?? 0}`;
  const name = `${entry.raw('schema') ?? '-'} ${entry.raw('tag') ?? ''} ${entry.raw('owner') ?? ''}`;
  return `${oneLine(`${entry.id}; ${oids} ${entry.type} ${name}`)}\n`;
}
