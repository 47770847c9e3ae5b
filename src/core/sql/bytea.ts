import { fromHex, fromRaw, type Raw } from '../base/bytes.ts';

/** What a `bytea` holds, from the hex or the escape format. Undefined if the text is in neither. */
export function byteaBytes(value: string): Uint8Array | undefined {
  if (value.startsWith('\\x')) {
    const bytes = fromHex(value.slice(2));
    return bytes.length * 2 === value.length - 2 ? bytes : undefined;
  }
  return /[^ -~]/.test(value) ? undefined : unescapeBytea(value);
}

/** From the escape format, which is all there was before version 9. */
export function unescapeBytea(value: Raw): Uint8Array {
  const unescape = (_: string, code: string): string =>
    code === '\\' ? code : String.fromCharCode(parseInt(code, 8));
  return fromRaw(value.replace(/\\(\\|[0-3][0-7]{2})/g, unescape));
}
