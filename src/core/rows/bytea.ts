import { fromHex, fromRaw } from '../base/bytes.ts';

/** What a `bytea` holds, from the hex or the escape format. Undefined if the text is in neither. */
export function byteaBytes(value: string): Uint8Array | undefined {
  if (value.startsWith('\\x')) {
    const bytes = fromHex(value.slice(2));
    return bytes.length * 2 === value.length - 2 ? bytes : undefined;
  }
  if (/[^ -~]/.test(value)) return undefined;
  const unescape = (_: string, code: string): string =>
    code === '\\' ? code : String.fromCharCode(parseInt(code, 8));
  return fromRaw(value.replace(/\\(\\|[0-3][0-7]{2})/g, unescape));
}
