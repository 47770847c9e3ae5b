/** An int is a sign byte and a magnitude of four little-endian bytes. */
export const INT_SIZE = 5;

/** NaN, which fails every range check, where the sign byte is neither 0 nor 1 or the bytes run out. */
export function intAt(bytes: Uint8Array, at: number): number {
  const sign = bytes[at];
  const magnitude =
    (bytes[at + 1]! | (bytes[at + 2]! << 8) | (bytes[at + 3]! << 16)) + bytes[at + 4]! * 0x1000000;
  return sign === 0 ? magnitude : sign === 1 ? -magnitude : NaN;
}

export function intBytes(value: number): Uint8Array {
  const magnitude = Math.abs(value);
  return Uint8Array.of(value < 0 ? 1 : 0, magnitude, magnitude >>> 8, magnitude >>> 16, magnitude >>> 24);
}

/** The state byte of a data offset. */
export const OFFSET_UNKNOWN = 1;
export const OFFSET_KNOWN = 2;
export const NO_DATA = 3;

/** PostgreSQL cannot allocate more at once, so no string or chunk is longer. */
export const MAX_VALUE = 2 ** 30;
