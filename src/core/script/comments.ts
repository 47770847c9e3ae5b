import type { Entry } from '../archive/entry.ts';
import type { LocalTime } from '../archive/header.ts';
import type { Raw } from '../base/bytes.ts';
import type { ListOptions, ScriptOptions } from './options.ts';

const HOUR = 3_600_000;

/** A line break would end a comment, and let the rest of a name run as SQL or as a psql command. */
export function oneLine(text: Raw): Raw {
  return text.includes('\n') || text.includes('\r') ? text.replace(/[\r\n]/g, ' ') : text;
}

/** What the comment before an entry says of it. */
export function nameLine(entry: Entry, { noOwner }: ScriptOptions): Raw {
  const owner = (noOwner ? null : entry.raw('owner')) ?? '-';
  return `Name: ${entry.raw('tag') ?? ''}; Type: ${entry.type}; Schema: ${entry.raw('schema') ?? '-'}; Owner: ${owner}`;
}

export function formatMoment(date: Date, zoneName: ListOptions['zoneName']): string {
  const clock = new Date(date.getTime() - (zoneName ? date.getTimezoneOffset() * 60_000 : 0));
  return `${clock.toISOString().slice(0, -5).replace('T', ' ')} ${zoneName?.(date) ?? 'UTC'}`;
}

/**
 * Reads a stored clock time as the reader's own. Like the C library under pg_restore, it moves an hour where
 * the stored summer-time flag disagrees with the reader's zone.
 */
export function formatCreated(time: LocalTime | undefined, zoneName: ListOptions['zoneName']): string {
  if (!time) return '[unknown]';
  const fields = [time.year, time.month - 1, time.day, time.hour, time.minute, time.second] as const;
  const date = zoneName ? new Date(...fields) : new Date(Date.UTC(...fields));
  if (!(date.getTime() >= 0 && time.year <= 9999)) return '[unknown]';
  const shift = Number(!!zoneName && isSummerTime(date)) - Number(time.summerTime);
  return formatMoment(new Date(date.getTime() + shift * HOUR), zoneName);
}

function isSummerTime(date: Date): boolean {
  const offsets = [0, 6].map((month) => new Date(date.getFullYear(), month).getTimezoneOffset());
  return date.getTimezoneOffset() < Math.max(...offsets);
}
