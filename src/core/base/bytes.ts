/**
 * Bytes held in a string, one character for each byte. Names and SQL stay in this form so that they
 * are written out exactly as they were read, whatever their encoding.
 */
export type Raw = string;

export const KiB = 1024;
export const MiB = 1024 * KiB;

export const NO_BYTES: Uint8Array = new Uint8Array(0);

// Only this file of core may name Buffer, which searches and converts many times faster than a loop.
function view(bytes: Uint8Array): Buffer {
  return bytes instanceof Buffer
    ? (bytes as Buffer)
    : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Memory that is not cleared: fill it before showing it. Beware that its `slice` does not copy. */
export function allocate(length: number): Uint8Array {
  return Buffer.allocUnsafeSlow(length);
}

/** The same, cut from a block that other small arrays share. */
export function allocateShared(length: number): Uint8Array {
  return Buffer.allocUnsafe(length);
}

/** A view of memory, of the kind that `allocate` gives. */
export function viewOf(memory: ArrayBufferLike, offset: number, length: number): Uint8Array {
  return Buffer.from(memory, offset, length);
}

export function copyOf(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes);
}

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  return parts.length === 1 ? parts[0]! : Buffer.concat(parts);
}

export function toRaw(bytes: Uint8Array, start = 0, end = bytes.length): Raw {
  return view(bytes).toString('latin1', start, end);
}

export function fromRaw(raw: Raw): Uint8Array {
  return Buffer.from(raw, 'latin1');
}

/** Keeps a leading byte order mark, and gives U+FFFD for bad bytes. */
export function fromUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string {
  return view(bytes).toString('utf8', start, end);
}

export function toUtf8(text: string): Uint8Array {
  return Buffer.from(text, 'utf8');
}

export function toHex(bytes: Uint8Array, start = 0, end = bytes.length): string {
  return view(bytes).toString('hex', start, end);
}

export function fromHex(text: string): Uint8Array {
  return Buffer.from(text, 'hex');
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Buffer.from(text, 'base64');
}

export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}

export function indexOf(bytes: Uint8Array, wanted: Uint8Array | number, from = 0): number {
  return view(bytes).indexOf(wanted, from);
}

export function lastIndexOf(bytes: Uint8Array, wanted: Uint8Array | number, from = bytes.length): number {
  return from < 0 ? -1 : view(bytes).lastIndexOf(wanted, from);
}

export function startsWith(bytes: Uint8Array, prefix: Raw, at = 0): boolean {
  return at >= 0 && toRaw(bytes, at, at + prefix.length) === prefix;
}
