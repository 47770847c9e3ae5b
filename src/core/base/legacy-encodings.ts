import iconv from 'iconv-lite';
import { fromRaw, toRaw, toUtf8, type Raw } from './bytes.ts';
import { decodeUtf8Exactly, showStrays, stray, type ExactEncoding } from './stray-bytes.ts';

interface Charset {
  /** iconv-lite's name for it, if it has one. */
  label?: string;
  /** Matches one character past ASCII; a single byte where absent. */
  character?: RegExp;
  /** Whether a character can end in an ASCII byte. */
  asciiTails?: boolean;
  /** The codes that PostgreSQL converts otherwise than iconv-lite does, as `code:character`. */
  differences?: string;
  /** Where the library knows only a related encoding: the starts of the codes that mean something else there. */
  unknown?: RegExp;
}

const SINGLE_BYTE = /[\x80-\xff]/g;
const DOUBLE_BYTE = { character: /[\x80-\xff][\x30-\xff]?/g, asciiTails: true };
const SHIFT_JIS = { character: /[\xa1-\xdf]|[\x80-\xff][\x40-\xff]?/g, asciiTails: true };
const EUC = /[\x80-\xff][\x80-\xff]?/g;
const EUC_JIS = /\x8f[\x80-\xff]{2}|[\x80-\xff][\x80-\xff]?/g;

function numbered(prefix: string, first: number, labels: string[]): Record<string, Charset> {
  return Object.fromEntries(labels.map((label, at) => [`${prefix}${first + at}`, { label }]));
}

const CHARSETS: Record<string, Charset> = {
  ...numbered(
    'LATIN',
    1,
    [1, 2, 3, 4, 9, 10, 13, 14, 15, 16].map((part) => `iso8859${part}`),
  ),
  ...numbered(
    'ISO_8859_',
    5,
    [5, 6, 7, 8].map((part) => `iso8859${part}`),
  ),
  ...numbered(
    'WIN',
    1250,
    Array.from({ length: 9 }, (_, at) => `cp${1250 + at}`),
  ),
  WIN866: { label: 'cp866' },
  WIN874: { label: 'cp874' },
  KOI8R: { label: 'koi8r' },
  KOI8U: { label: 'koi8u' },
  EUC_JP: { label: 'eucjp', character: EUC_JIS, differences: '8fa2c3:ffe4' },
  EUC_CN: { label: 'gbk', character: EUC, differences: 'a1a4:30fb a1aa:2015' },
  EUC_KR: { label: 'cp949', character: EUC, differences: 'a2e8:327e' },
  SJIS: { label: 'cp932', ...SHIFT_JIS },
  GBK: { label: 'cp936', ...DOUBLE_BYTE },
  UHC: { label: 'cp949', ...DOUBLE_BYTE, differences: 'a2e8:327e' },
  BIG5: {
    label: 'cp950',
    ...DOUBLE_BYTE,
    differences:
      'a145:2022 a14e:ff64 a1c2:203e a1e3:223c a1f2:2641 a1f3:2609 a241:ff0f a242:ff3c a244:a5 a246:a2 a247:a3',
  },
  GB18030: {
    label: 'gb18030',
    character: /[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff][\x40-\xff]?/g,
    asciiTails: true,
    differences: 'a3a0:e5e5 a8bc:e7c7 8135f437:1e3f',
  },
  SQL_ASCII: {},
  EUC_TW: {},
  EUC_JIS_2004: {
    label: 'eucjp',
    character: EUC_JIS,
    unknown: /^[\x8f\xf9-\xfc]/,
    differences: 'a1b1:203e a1bd:2014 a1c1:301c a1c2:2016 a1dd:2212 a1ef:a5 a1f1:a2 a1f2:a3 a2cc:ac',
  },
  MULE_INTERNAL: {},
  SHIFT_JIS_2004: {
    label: 'cp932',
    ...SHIFT_JIS,
    unknown: /^(?:[\xed-\xfc]|\x81\x5f)/,
    differences: '815c:2014 8160:301c 8161:2016 817c:2212 8191:a2 8192:a3 81ca:ac',
  },
  JOHAB: DOUBLE_BYTE,
};

const ALIASES: Record<string, string> = {
  ABC: 'WIN1258',
  ALT: 'WIN866',
  KOI8: 'KOI8R',
  MSKANJI: 'SJIS',
  SHIFTJIS: 'SJIS',
  TCVN: 'WIN1258',
  TCVN5712: 'WIN1258',
  VSCII: 'WIN1258',
  WIN: 'WIN1251',
  WIN932: 'SJIS',
  WIN936: 'GBK',
  WIN949: 'UHC',
  WIN950: 'BIG5',
};

function simplify(name: string): string {
  return name.toUpperCase().replace(/[^A-Z\d]/g, '');
}

function canonicalName(name: string): string | undefined {
  const simple = simplify(name).replace(/^WINDOWS(?=\d)/, 'WIN');
  const means = (known: string): boolean =>
    simplify(known) === simple ||
    (simple.startsWith('ISO') && CHARSETS[known]!.label === simple.toLowerCase());
  return ALIASES[simple] ?? Object.keys(CHARSETS).find(means);
}

function parseDifferences(differences = ''): Map<Raw, string> {
  return new Map(
    [...differences.matchAll(/(\w+):(\w+)/g)].map(([, code, point]) => [
      code!.replace(/../g, (byte) => String.fromCharCode(parseInt(byte, 16))),
      String.fromCodePoint(parseInt(point!, 16)),
    ]),
  );
}

function converter(charset: Charset): Pick<ExactEncoding, 'decodeExactly' | 'encode'> {
  const { label, unknown, character = SINGLE_BYTE } = charset;
  const library = (bytes: Uint8Array): string =>
    label ? iconv.decode(bytes, label, { stripBOM: false }) : '\ufffd';
  const differences = parseDifferences(charset.differences);
  const suspect = new RegExp(
    `[\ufffd${[...differences.keys()].map((code) => library(fromRaw(code))).join('')}]`,
  );
  const codes = new Map([...differences].map(([code, text]) => [text, code]));

  const decodeOne = (code: Raw): string => {
    const text = unknown?.test(code) ? '\ufffd' : (differences.get(code) ?? library(fromRaw(code)));
    return text.includes('\ufffd') ? Array.from(fromRaw(code), stray).join('') : text;
  };
  const encodeOne = (text: string): Raw =>
    codes.get(text) ?? toRaw(label ? iconv.encode(text, label) : toUtf8(text));
  return {
    decodeExactly(bytes) {
      const text = library(bytes);
      return unknown || suspect.test(text) ? toRaw(bytes).replace(character, decodeOne) : text;
    },
    encode: (text) => fromRaw(text.replace(/[^\p{ASCII}]/gu, encodeOne)),
  };
}

/** Any encoding of PostgreSQL but UTF8, by any of its names. SQL_ASCII is read as UTF-8 wherever it is that. */
export function legacyEncoding(written: string): ExactEncoding | undefined {
  const name = canonicalName(written);
  if (name === undefined) return undefined;
  const charset = CHARSETS[name]!;
  const { decodeExactly, encode } =
    name === 'SQL_ASCII' ? { decodeExactly: decodeUtf8Exactly, encode: toUtf8 } : converter(charset);
  return {
    name,
    asciiSafe: !charset.asciiTails,
    decodable: name === 'SQL_ASCII' || (charset.label !== undefined && !charset.unknown),
    decode: (bytes) => showStrays(decodeExactly(bytes)),
    decodeExactly,
    encode,
  };
}
