import iconv from 'iconv-lite';
import type { Encoding } from './encoding.ts';

const LATIN_PARTS = [1, 2, 3, 4, 9, 10, 13, 14, 15, 16];

function iconvName(name: string): string {
  const latin = /^LATIN(\d+)$/.exec(name);
  if (latin) return `iso-8859-${LATIN_PARTS[Number(latin[1]) - 1]}`;
  return { SQL_ASCII: 'utf8', UHC: 'cp949', WIN866: 'cp866' }[name] ?? name;
}

export function legacyEncoding(name: string): Encoding | undefined {
  const label = iconvName(name.toUpperCase());
  if (!iconv.encodingExists(label)) return undefined;
  return {
    name: name.toUpperCase(),
    asciiSafe: !/^(SJIS|BIG5|GBK|UHC|GB18030)$/i.test(name),
    decodable: true,
    decode: (bytes) => iconv.decode(bytes, label, { stripBOM: false }),
    encode: (text) => iconv.encode(text, label),
  };
}
