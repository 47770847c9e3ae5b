import { KiB, toRaw } from '../../base/bytes.ts';

/* eslint-disable no-control-regex -- magics are bytes */
/** The starts of a custom archive, a tar archive, and gzip, lz4 and zstd files. */
const BINARY_START = /PGDMP\x01|toc\.dat\0|\x1f\x8b\x08|\x04\x22\x4d\x18|\x28\xb5\x2f\xfd/;
const NOT_IN_MESSAGES = /[\0-\x06\x0e-\x1a\x1c-\x1f]/;
/* eslint-enable no-control-regex */

/** How many bytes of messages, such as a password prompt, stand in front of a binary dump. */
export function prefixLengthOf(head: Uint8Array): number {
  const raw = toRaw(head, 0, 64 * KiB);
  const start = raw.search(BINARY_START);
  const messages = raw.slice(0, start);
  // A plain dump can hold such bytes in its rows.
  return start > 0 && !NOT_IN_MESSAGES.test(messages) && !/^(SET|COPY|INSERT|CREATE) /im.test(messages)
    ? start
    : 0;
}
