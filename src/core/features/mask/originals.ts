import { fromHex, fromUtf8 } from '../../base/bytes.ts';
import { Fingerprint, FingerprintTable } from './fingerprints.ts';

/** A shorter value, such as "n/a", would be found in any text. */
export const MIN_LENGTH = 6;
export const MAX_LENGTH = 512;

/** Five bits for each of the last `MIN_LENGTH` characters. */
const PREFIX_MASK = 2 ** (5 * MIN_LENGTH) - 1;
const SPREAD = 0x9e3779b1;
/** The first filter fits the processor's nearest cache, as every character of the dump meets it. */
const SMALL_BITS = 18;
const LARGE_BITS = 20;

/** One UTF-16 unit of a URL, escaped or not. */
const URL_UNIT = /%[0-7][\da-f]|%[cd][\da-f]%[89ab][\da-f]|%e[\da-f](?:%[89ab][\da-f]){2}|./gi;

let folding: Uint16Array | undefined;

/** For each UTF-16 unit, one that stands for it in both letter cases. */
function foldingTable(): Uint16Array {
  return (folding ??= Uint16Array.from({ length: 0x10000 }, (_, unit) => {
    const character = String.fromCharCode(unit);
    const upper = character.toUpperCase();
    return (upper.length === 1 ? upper : character).toLowerCase().charCodeAt(0);
  }));
}

export interface Occurrence {
  start: number;
  end: number;
  /** As given to `add`. */
  tag: number;
}

type Replacement = (original: string, tag: number) => string;

/** The values of identifying columns, held as fingerprints, and found inside any text in any letter case. */
export class Originals {
  /** Whether one of them could stand in a column of numbers, and is too long to be an id or an amount by chance. */
  hasNumbers = false;
  /** Whether one could stand in a column of UUIDs. */
  hasHex = false;
  isAscii = true;
  /** Whether all have an `@`, so that text without one needs no search. */
  areAddresses = true;
  private readonly fold = foldingTable();
  private readonly table = new FingerprintTable();
  private readonly fingerprint = new Fingerprint();
  /** A bit for each prefix that an original starts with. */
  private readonly prefixes = new Int32Array(2 ** SMALL_BITS / 32);
  /** For each prefix, a bit for each length, modulo 32, that such an original has. */
  private readonly lengths = new Int32Array(2 ** LARGE_BITS);
  /** The characters that originals have. Any other ends a candidate. */
  private readonly alphabet = new Uint8Array(0x10000);
  private longest = 0;

  get isEmpty(): boolean {
    return this.longest === 0;
  }

  add(value: string, tag: number): void {
    if (value.length < MIN_LENGTH || value.length > MAX_LENGTH) return;
    const fingerprint = this.fingerprint.reset();
    let prefix = 0;
    for (let at = 0; at < value.length; at++) {
      const unit = this.fold[value.charCodeAt(at)]!;
      if (at < MIN_LENGTH) prefix = ((prefix << 5) ^ (unit & 31)) & PREFIX_MASK;
      this.alphabet[unit] = 1;
      if (unit > 0x7f) this.isAscii = false;
      fingerprint.add(unit);
    }
    const spread = Math.imul(prefix, SPREAD);
    const bit = spread >>> (32 - SMALL_BITS);
    this.prefixes[bit >>> 5]! |= 1 << bit;
    this.lengths[spread >>> (32 - LARGE_BITS)]! |= 1 << value.length;
    this.areAddresses &&= value.includes('@');
    this.longest = Math.max(this.longest, value.length);
    if (/^[\da-f-]+$/i.test(value)) {
      this.hasHex = true;
      this.hasNumbers ||= /^\d{9,}$/.test(value);
    }
    this.table.add(fingerprint, tag);
  }

  /** The first in a part of the text, and the longest of those that start there. */
  find(text: string, from = 0, to = text.length): Occurrence | undefined {
    const { fold, prefixes } = this;
    for (let at = from, prefix = 0; at < to; at++) {
      prefix = ((prefix << 5) ^ (fold[text.charCodeAt(at)]! & 31)) & PREFIX_MASK;
      const spread = Math.imul(prefix, SPREAD);
      const bit = spread >>> (32 - SMALL_BITS);
      if ((prefixes[bit >>> 5]! & (1 << bit)) === 0 || at - from < MIN_LENGTH - 1) continue;
      const lengths = this.lengths[spread >>> (32 - LARGE_BITS)]!;
      const found = lengths === 0 ? undefined : this.longestAt(text, at + 1 - MIN_LENGTH, to, lengths);
      if (found) return found;
    }
    return undefined;
  }

  /** Whether one is in the text, also behind the escapes of bytea, JSON, arrays and URLs. */
  isIn(text: string): boolean {
    return !!this.find(text) || this.isEscapedIn(text);
  }

  isEscapedIn(text: string): boolean {
    return /[\\%]/.test(text) && !!this.find(unescaped(text));
  }

  /** Gives each one that is in the text, as it is or spelled for a URL, to `replacement`. */
  replaceIn(text: string, replacement: Replacement): string {
    let result = '';
    let copied = 0;
    for (let found; (found = this.find(text, copied)); copied = found.end)
      result += text.slice(copied, found.start) + replacement(text.slice(found.start, found.end), found.tag);
    result += text.slice(copied);
    return result.includes('%')
      ? result.replace(/\S+/g, (word) => this.replaceInUrl(word, replacement))
      : result;
  }

  private replaceInUrl(url: string, replacement: Replacement): string {
    if (!url.includes('%')) return url;
    const units = url.match(URL_UNIT)!;
    const text = units.map((unit) => (unit.length > 1 ? fromUtf8(fromPercents(unit))[0] : unit)).join('');
    for (let found, from = 0; (found = this.find(text, from)); from = found.end) {
      const { start, end, tag } = found;
      units.fill('', start, end)[start] = encodeURIComponent(replacement(text.slice(start, end), tag));
    }
    return units.join('');
  }

  private longestAt(text: string, start: number, to: number, lengths: number): Occurrence | undefined {
    const fingerprint = this.fingerprint.reset();
    let found: Occurrence | undefined;
    for (let at = start, end = Math.min(to, start + this.longest); at < end;) {
      const unit = this.fold[text.charCodeAt(at++)]!;
      if (this.alphabet[unit] === 0) break;
      fingerprint.add(unit);
      const tag = lengths & (1 << (at - start)) && this.table.get(fingerprint);
      if (tag) found = { start, end: at, tag };
    }
    return found;
  }
}

/** Bytes as text in which to look. Without its zero bytes, Latin text in UTF-16 shows too. */
export function textOfBytes(bytes: Uint8Array): string {
  return fromUtf8(bytes).replaceAll('\0', '');
}

function fromPercents(text: string): Uint8Array {
  return fromHex(text.replaceAll('%', ''));
}

function unescaped(text: string): string {
  return text.replace(
    /\\+x([\da-f]+)|((?:%[\da-f]{2}){1,1000})|\\+u([\da-f]{4})|\\+([^\\])/gi,
    (_, hex?: string, percents?: string, unit?: string, plain?: string) =>
      plain ??
      (unit
        ? String.fromCharCode(parseInt(unit, 16))
        : textOfBytes(hex ? fromHex(hex) : fromPercents(percents!))),
  );
}
