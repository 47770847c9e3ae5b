import { fromRaw, toRaw } from '../../base/bytes.ts';
import type { Conversion } from './converter.ts';

const CR = 0x0d;

/** A terminal puts a CR before every LF. Every sound TOC has bare LFs, and compressed bytes have them by chance. */
export function wentThroughTerminal(head: Uint8Array): boolean {
  const raw = toRaw(head);
  return raw.split('\r\n', 4).length === 4 && !/(?<!\r)\n/.test(raw);
}

/** The terminal adds its CR even after another, so taking one away restores every byte. */
export const UNDO_TERMINAL: Conversion = {
  wholeLength: (bytes) => bytes.length - (bytes.at(-1) === CR ? 1 : 0),
  convert: (bytes) => fromRaw(toRaw(bytes).replaceAll('\r\n', '\n')),
};
