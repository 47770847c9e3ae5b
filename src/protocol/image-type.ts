// No SVG: it is a document, and can hold more than a picture.
const SIGNATURES: [type: string, signature: RegExp][] = [
  ['png', /^89504e470d0a1a0a/],
  ['jpeg', /^ffd8ff/],
  ['gif', /^474946383[79]61/],
  ['webp', /^52494646.{8}57454250/],
  ['bmp', /^424d.{8}00000000/],
];

/** The kind of picture that some bytes begin, as both a file extension and the end of an `image/` type. */
export function imageType(bytes: Uint8Array): string | undefined {
  const start = Array.from(bytes.subarray(0, 12), hexByte).join('');
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

export function hexByte(byte: number): string {
  return byte.toString(16).padStart(2, '0');
}
