import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { fromRaw, fromUtf8, toRaw, toUtf8, type Raw } from '../base/bytes.ts';
import { escapeInvalidBytes, UTF8, type Encoding } from '../base/encoding.ts';
import type { ByteStream } from '../base/streams.ts';

// A few encodings have two codes for one character: EUC_JP has ≒ at a2e2 and at adf0. A server stores them as
// different values, so SQL for a restore must not pass through Unicode alone. Read losslessly, each character is
// followed by a tag: a private-use character that holds its code.

const WITH_DUPLICATE_CODES = new Set(['EUC_JP', 'EUC_JIS_2004', 'SJIS', 'SHIFT_JIS_2004', 'BIG5']);
const TWO_BYTES = 0x100000;
/** The only codes of three bytes in these encodings start with this byte. */
const THREE_BYTES = { base: 0xf0000, lead: '\x8f' };
const TAGS = /[\u{f0000}-\u{10ffff}]/gu;
const CHARACTER = /[^\p{ASCII}][\u{f0000}-\u{10ffff}]?/gu;

function tagFor(code: Raw): string {
  const last = (code.charCodeAt(code.length - 2) << 8) | code.charCodeAt(code.length - 1);
  return String.fromCodePoint((code.length > 2 ? THREE_BYTES.base : TWO_BYTES) + last);
}

function codeIn(tag: number): Raw {
  return (tag < TWO_BYTES ? THREE_BYTES.lead : '') + String.fromCharCode((tag >> 8) & 0xff, tag & 0xff);
}

function memoized(convert: (text: string) => string): (text: string) => string {
  const known = new Map<string, string>();
  return (text) => known.get(text) ?? known.set(text, convert(text)).get(text)!;
}

/** The names of tables and columns have no tags, and get the codes that the dump's definitions use. */
function codesInNames(entries: readonly Entry[], encoding: Encoding): Map<string, Raw> {
  const codes = new Set(
    entries.flatMap((entry) => `${entry.raw('sql')}${entry.raw('copySql')}`.match(encoding.character) ?? []),
  );
  return new Map([...codes].reverse().map((code) => [encoding.decodeExactly(fromRaw(code)), code]));
}

/**
 * The encoding of a dump, but `encode` gives back the very bytes that were decoded. Nothing where that is so
 * anyway, or where the dump mixes encodings.
 */
export function losslessEncoding({ encoding, entries }: Archive): Encoding | undefined {
  if (!WITH_DUPLICATE_CODES.has(encoding.name)) return undefined;
  if (entries.some((entry) => entry.hasData && entry.encoding.name !== encoding.name)) return undefined;
  const decodeOne = memoized((code) => {
    const text = encoding.decodeExactly(fromRaw(code));
    return code.length < 2 || /\p{Surrogate}/u.test(text) ? text : text + tagFor(code);
  });
  let named: Map<string, Raw> | undefined;
  const encodeOne = memoized((text) => {
    const [tag] = text.match(TAGS) ?? [];
    if (tag) return codeIn(tag.codePointAt(0)!);
    return (named ??= codesInNames(entries, encoding)).get(text) ?? toRaw(encoding.encode(text));
  });
  const decodeExactly = (bytes: Uint8Array): string => toRaw(bytes).replace(encoding.character, decodeOne);
  return {
    ...encoding,
    decodeExactly,
    decode: (bytes) => escapeInvalidBytes(decodeExactly(bytes)),
    encode: (text) => fromRaw(text.replace(CHARACTER, encodeOne)),
  };
}

/** What rows say, for a condition or a reader, if they were read with `lossless`. */
export function withoutTags(text: string, lossless: Encoding | undefined): string {
  return lossless ? text.replace(TAGS, '') : text;
}

export function bytesWithoutTags(utf8: Uint8Array, lossless: Encoding | undefined): Uint8Array {
  return lossless ? toUtf8(withoutTags(fromUtf8(utf8), lossless)) : utf8;
}

/** For SQL with rows that were read with `lossless`. Text for an editor, clipboard or terminal is always UTF-8. */
export function scriptEncoding(
  lossless: Encoding | undefined,
  asText = false,
): Pick<Encoding, 'name' | 'encode'> {
  if (lossless && !asText) return lossless;
  return { name: UTF8.name, encode: (text) => toUtf8(withoutTags(text, lossless)) };
}

export async function* encodeAll(
  texts: AsyncIterable<string>,
  encoding: Pick<Encoding, 'encode'>,
): ByteStream {
  for await (const text of texts) if (text) yield encoding.encode(text);
}
