import iconv from 'iconv-lite';
import { fromRaw, toRaw, type Raw } from './bytes.ts';

const SINGLE = /[\x80-\xff]/g;
const DOUBLE = /[\x80-\xff][\x30-\xff]?/g;
const SHIFT_JIS = /[\xa1-\xdf]|[\x80-\xff][\x40-\xff]?/g;
const GB18030 = /[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff][\x40-\xff]?/g;
const EUC = /[\x80-\xff][\x80-\xff]?/g;
const EUC_JIS = /\x8f[\x80-\xff]{2}|[\x80-\xff][\x80-\xff]?/g;

/** PostgreSQL's names, the canonical one first; iconv-lite's name, if it has one; the bytes of a character. */
type Charset = [names: string, label: string | undefined, character?: RegExp];

const CHARSETS: Charset[] = [
  ...[1, 2, 3, 4, 9, 10, 13, 14, 15, 16].map((part, at): Charset => [
    `LATIN${at + 1} ISO8859${part}`,
    `iso8859${part}`,
  ]),
  ...[5, 6, 7, 8].map((part): Charset => [`ISO_8859_${part}`, `iso8859${part}`]),
  ...[874, 1250, 1252, 1253, 1254, 1255, 1256, 1257].map((page): Charset => [`WIN${page}`, `cp${page}`]),
  ['WIN866 ALT', 'cp866'],
  ['WIN1251 WIN', 'cp1251'],
  ['WIN1258 ABC TCVN TCVN5712 VSCII', 'cp1258'],
  ['KOI8R KOI8', 'koi8r'],
  ['KOI8U', 'koi8u'],
  ['EUC_JP', 'eucjp', EUC_JIS],
  ['EUC_JIS_2004', 'eucjp', EUC_JIS],
  ['EUC_CN', 'gbk', EUC],
  ['EUC_KR', 'cp949', EUC],
  ['SJIS MSKANJI SHIFTJIS WIN932', 'cp932', SHIFT_JIS],
  ['SHIFT_JIS_2004', 'cp932', SHIFT_JIS],
  ['GBK WIN936', 'cp936', DOUBLE],
  ['UHC WIN949', 'cp949', DOUBLE],
  ['BIG5 WIN950', 'cp950', DOUBLE],
  ['GB18030', 'gb18030', GB18030],
  ['JOHAB', undefined, DOUBLE],
  ['EUC_TW', undefined],
  ['MULE_INTERNAL', undefined],
];

/** The few codes, in hex, for which PostgreSQL has another character than iconv-lite. */
const EXCEPTIONS: Record<string, Record<string, number>> = {
  EUC_JP: { '8fa2c3': 0xffe4 },
  EUC_CN: { a1a4: 0x30fb, a1aa: 0x2015 },
  EUC_KR: { a2e8: 0x327e },
  UHC: { a2e8: 0x327e },
  GB18030: { a3a0: 0xe5e5, a8bc: 0xe7c7, '8135f437': 0x1e3f },
  // prettier-ignore
  BIG5: { a145: 0x2022, a14e: 0xff64, a1c2: 0x203e, a1e3: 0x223c, a1f2: 0x2641, a1f3: 0x2609, a241: 0xff0f, a242: 0xff3c, a244: 0xa5, a246: 0xa2, a247: 0xa3 },
  // prettier-ignore
  EUC_JIS_2004: { a1b1: 0x203e, a1bd: 0x2014, a1c1: 0x301c, a1c2: 0x2016, a1dd: 0x2212, a1ef: 0xa5, a1f1: 0xa2, a1f2: 0xa3, a2cc: 0xac },
  // prettier-ignore
  SHIFT_JIS_2004: { '815c': 0x2014, '8160': 0x301c, '8161': 0x2016, '817c': 0x2212, '8191': 0xa2, '8192': 0xa3, '81ca': 0xac },
};

/** iconv-lite has only the older relatives of these, in which the codes that start so mean something else. */
const UNKNOWN: Record<string, RegExp> = {
  EUC_JIS_2004: /^[\x8f\xf9-\xfc]/,
  SHIFT_JIS_2004: /^(?:[\xed-\xfc]|\x81\x5f)/,
};

export interface Converter {
  name: string;
  character: RegExp;
  asciiSafe: boolean;
  decodable: boolean;
  /** Gives nothing if the text must be decoded a character at a time. */
  decodeAll: (bytes: Uint8Array) => string | undefined;
  /** Gives nothing for bytes that are no character. */
  decodeOne: (code: Raw) => string | undefined;
  encode(text: string): Uint8Array;
}

function simplify(name: string): string {
  return name.toUpperCase().replace(/[^A-Z\d]|(?<=^WIN)DOWS(?=-?\d)/g, '');
}

function converterOf([names, label, character = SINGLE]: Charset): Converter {
  const name = names.split(' ')[0]!;
  const unknown = UNKNOWN[name];
  const convert = (bytes: Uint8Array): string =>
    label ? iconv.decode(bytes, label, { stripBOM: false }) : '\ufffd';
  const exceptions = Object.entries(EXCEPTIONS[name] ?? {}).map(([hex, point]) => ({
    code: hex.replace(/../g, (byte) => String.fromCharCode(parseInt(byte, 16))),
    text: String.fromCodePoint(point),
  }));
  const suspect = new RegExp(`[\ufffd${exceptions.map(({ code }) => convert(fromRaw(code))).join('')}]`);
  const encodeOne = (text: string): Raw =>
    exceptions.find((exception) => exception.text === text)?.code ??
    toRaw(iconv.encode(text, label ?? 'utf8'));
  return {
    name,
    character,
    asciiSafe: ![DOUBLE, SHIFT_JIS, GB18030].includes(character),
    decodable: label !== undefined && !unknown,
    decodeAll(bytes) {
      const text = convert(bytes);
      return unknown || suspect.test(text) ? undefined : text;
    },
    decodeOne(code) {
      const text = exceptions.find((exception) => exception.code === code)?.text ?? convert(fromRaw(code));
      return unknown?.test(code) || text.includes('\ufffd') ? undefined : text;
    },
    encode: (text) => fromRaw(text.replace(/[^\p{ASCII}]/gu, encodeOne)),
  };
}

/** For any encoding of PostgreSQL but UTF8 and SQL_ASCII, by any of its names. */
export function legacyConverter(name: string): Converter | undefined {
  const charset = CHARSETS.find(([names]) => names.split(' ').map(simplify).includes(simplify(name)));
  return charset && converterOf(charset);
}
