import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const HEADER_SIZE = 44;
const TYPE_SIZE = 6;

/**
 * Abbreviates the local time zone as the C library does; undefined where the zone is UTC. Intl is the last
 * resort, as it is slow to start and says GMT+1 for CET.
 */
export function localZoneName(): ((date: Date) => string) | undefined {
  const zone = process.env.TZ?.replace(/^:/, '');
  if (zone === '' || zone === 'UTC') return undefined;
  const names = readZoneFile(resolve('/usr/share/zoneinfo', zone ?? '/etc/localtime'));
  if (names.size === 1 && names.get(0) === 'UTC') return undefined;
  return (date) => names.get(0 - date.getTimezoneOffset()) ?? intlName(date);
}

function intlName(date: Date): string {
  const parts = new Intl.DateTimeFormat('en-US', { timeZoneName: 'short' }).formatToParts(date);
  return parts.find(({ type }) => type === 'timeZoneName')?.value ?? '';
}

/** The name that a zone last used for each offset, in minutes. Empty if there is no such TZif file. */
function readZoneFile(path: string): Map<number, string> {
  try {
    const file = readFileSync(path);
    const counts = (start: number): number[] =>
      [0, 1, 2, 3, 4, 5].map((field) => file.readUInt32BE(start + 20 + field * 4));
    // The data comes twice, and the first copy, with 32-bit times, may be empty.
    const firstSize = [1, 1, 8, 5, TYPE_SIZE, 1].reduce((sum, size, at) => sum + size * counts(0)[at]!, 0);
    const [, , , changes = 0, types = 0] = counts(HEADER_SIZE + firstSize);
    const changesAt = 2 * HEADER_SIZE + firstSize + changes * 8;
    const typesAt = changesAt + changes;
    const names = new Map<number, string>();
    for (const type of [0, ...file.subarray(changesAt, typesAt)]) {
      const at = typesAt + type * TYPE_SIZE;
      const nameAt = typesAt + types * TYPE_SIZE + file.readUInt8(at + 5);
      names.set(file.readInt32BE(at) / 60, file.toString('latin1', nameAt, file.indexOf(0, nameAt)));
    }
    return names;
  } catch {
    return new Map();
  }
}
