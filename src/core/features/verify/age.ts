import { formatLocalTime } from '../../archive/describe.ts';
import type { Dump } from '../../archive/dump.ts';
import type { LocalTime } from '../../archive/header.ts';
import { DumpError } from '../../base/errors.ts';
import type { Check } from './check.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UNITS: Record<string, number> = { s: 1000, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
/** How far clocks are ahead of UTC and behind it, anywhere on Earth. */
const [MAX_AHEAD, MAX_BEHIND] = [14 * HOUR, 12 * HOUR];
/** Two clocks that differ by less are taken to agree. */
const CLOCK_SKEW = 5 * MINUTE;

export interface AgeLimit {
  /** In milliseconds. */
  maxAge: number;
  /** That of the machine that ran pg_dump. */
  zone?: Intl.DateTimeFormat;
}

/** The span of time in which a dump was made. */
interface Made {
  earliest: number;
  latest: number;
  /** Completes "The dump is 3h old, …". */
  evidence: string;
}

/** Reads a duration such as `26h` or `1d12h`, and the name of a zone. */
export function parseAgeLimit(duration: string, timeZone: string | undefined): AgeLimit {
  if (!/^(\d+(\.\d+)? ?[smhdw] ?)+$/.test(duration))
    throw new DumpError('usage', `--max-age takes a duration such as 90m, 26h or 2d, not "${duration}".`);
  const parts = [...duration.matchAll(/([\d.]+) ?(\w)/g)];
  const maxAge = parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNITS[unit!]!, 0);
  if (timeZone === undefined) return { maxAge };
  try {
    return { maxAge, zone: new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }) };
  } catch {
    throw new DumpError('usage', `--dump-timezone takes a zone such as Asia/Tokyo, not "${timeZone}".`);
  }
}

/** Passes a dump only if it is young enough in every zone that it may have been made in. */
export function checkAge(dump: Dump, { maxAge, zone }: AgeLimit, now = Date.now()): Check {
  const outcome = (status: Check['status'], message: string): Check => ({
    check: 'max-age',
    status,
    message,
  });
  const made = whenMade(dump, zone, now);
  if (!made)
    return outcome('failed', "The dump's age is unknown: it holds no date, and came with no time of a file.");
  const [least, most] = [Math.max(0, now - made.latest), now - made.earliest];
  if (most < -CLOCK_SKEW)
    return outcome('failed', `The dump's age is unknown: it is from the future, ${made.evidence}.`);

  const ages = new Set([least, Math.max(0, most)].map(formatDuration));
  const age = `${[...ages].join(' to ')} old, ${made.evidence}`;
  const limit = `The limit is ${formatDuration(maxAge)}.`;
  if (most <= maxAge) return outcome('passed', `The dump is ${age}. ${limit}`);
  if (least > maxAge) return outcome('failed', `The dump is too old. It is ${age}. ${limit}`);
  const advice = zone ? '' : ' Give the zone of the machine that ran pg_dump with --dump-timezone.';
  return outcome('failed', `The dump may be too old. It is ${age}. ${limit}${advice}`);
}

function whenMade({ archive, freshness }: Dump, zone: AgeLimit['zone'], now: number): Made | undefined {
  const { created } = archive.header;
  const written = freshness?.modified;
  const dated = created && readDate(created, zone, written);
  if (written === undefined || (dated && dated.earliest > now + CLOCK_SKEW)) return dated;
  const fileTime = `by the time of its file, ${new Date(written).toISOString().replace(/T(.{8}).*/, ' $1')} UTC`;
  if (!dated) return { earliest: written, latest: written, evidence: `${fileTime}, as it holds no date` };
  // A copy makes a file newer than its dump, but never older.
  if (written < dated.earliest - CLOCK_SKEW)
    return { earliest: written, latest: written, evidence: `${fileTime}, which is before its own date` };
  return { ...dated, latest: Math.max(dated.earliest, Math.min(dated.latest, written)) };
}

function readDate(created: LocalTime, zone: AgeLimit['zone'], written: number | undefined): Made {
  const { year, month, day, hour, minute, second } = created;
  const clock = Date.UTC(year, month - 1, day, hour, minute, second);
  const date = `by its date, ${formatLocalTime(created)}`;
  const exactly = (time: number, evidence: string): Made => ({ earliest: time, latest: time, evidence });
  // Other abbreviations, such as CST and IST, stand for several zones.
  if (/^(UTC|GMT|[+-]\d+)$/.test(created.zone ?? ''))
    return exactly(clock - parseOffset(created.zone!), `${date} ${created.zone}`);
  if (zone) {
    // When clocks go back, an hour comes twice.
    const times = [clock - DAY, clock + DAY].map((near) => clock - offsetAt(zone, near));
    const real = times.filter((time) => time + offsetAt(zone, time) === clock);
    const possible = real.length > 0 ? real : times;
    const evidence = `${date} in ${zone.resolvedOptions().timeZone}`;
    return { earliest: Math.min(...possible), latest: Math.max(...possible), evidence };
  }
  const here = new Date(year, month - 1, day, hour, minute, second).getTime();
  if (written !== undefined && Math.abs(written - here) <= CLOCK_SKEW)
    return exactly(here, `${date}, which has no zone but agrees with the time of its file`);
  return { earliest: clock - MAX_AHEAD, latest: clock + MAX_BEHIND, evidence: `${date}, which has no zone` };
}

function offsetAt(zone: Intl.DateTimeFormat, time: number): number {
  return parseOffset(zone.format(time));
}

function parseOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

function formatDuration(duration: number): string {
  if (duration < MINUTE) return `${Math.floor(duration / 1000)}s`;
  const [large, small] = duration < 3 * DAY ? ['h', 'm'] : ['d', 'h'];
  const counts = {
    [large]: Math.floor(duration / UNITS[large]!),
    [small]: Math.floor((duration % UNITS[large]!) / UNITS[small]!),
  };
  return Object.entries(counts)
    .flatMap(([unit, count]) => (count > 0 ? count + unit : []))
    .join(' ');
}
