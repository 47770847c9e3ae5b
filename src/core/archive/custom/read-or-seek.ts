import { KiB, MiB } from '../../base/bytes.ts';
import { LANES, SHORTEST_LANE, type WalkMode } from './hops.ts';

/** Storage delivers whole pages, so seeking over less can save nothing. */
const SMALLEST_WORTH_SEEKING = 2 * KiB;
/** Reading through also takes other cores and the page cache, so it must be faster by this much. */
const READ_HANDICAP = 1.5;
const ROUND_MS = 100;
/** The slower mode is tried again once the faster has run this many times as long as that trial took. */
const TRIAL_SPACING = 25;
const FIRST_SPAN = 1 * MiB;
const TRIAL_SPAN = 2 * MiB;
const TRIAL_HOPS = 16;
/** A hop that takes longer has waited for the storage. */
const CACHED_HOP_MS = 0.04;

interface Reading {
  bytesPerMs: number;
  chunkSize: number;
  span: number;
  ms: number;
}

/**
 * Chooses between reading through chunks and seeking over them. Which is faster depends on the storage and on
 * what is cached, and changes within a file, so both are timed as the scan goes.
 */
export class ReadOrSeekChooser {
  readonly bytesCovered: Record<WalkMode, number> = { read: 0, seek: 0 };
  /** Where hops do not wait, starting lanes would only make seeking look slower than it is. */
  wantsLanes: boolean;
  private readonly last: Partial<Record<WalkMode, Reading>> = {};
  private msSinceTrial = 0;

  /** `fixed` is for the benchmark, which compares the choice with each mode alone. */
  constructor(private readonly fixed?: WalkMode) {
    this.wantsLanes = fixed === 'seek';
  }

  /** The mode and the length of the next round, for chunks of about this size. */
  plan(chunkSize: number): { mode: WalkMode; span: number } {
    if (this.fixed) return this.keepOn(this.fixed, chunkSize);
    if (chunkSize < SMALLEST_WORTH_SEEKING) return this.keepOn('read', chunkSize);
    const seek = this.comparable('seek', chunkSize);
    const read = this.comparable('read', chunkSize);
    if (!seek || !read) return this.trial(seek ? 'read' : 'seek', chunkSize);

    const [faster, slower] =
      seek.bytesPerMs * READ_HANDICAP > read.bytesPerMs
        ? (['seek', 'read'] as const)
        : (['read', 'seek'] as const);
    const trialIsDue = this.msSinceTrial > TRIAL_SPACING * Math.min(this.last[slower]!.ms, ROUND_MS);
    return trialIsDue ? this.trial(slower, chunkSize) : this.keepOn(faster, chunkSize);
  }

  record(mode: WalkMode, chunkSize: number, span: number, ms: number): void {
    this.bytesCovered[mode] += span;
    this.msSinceTrial += ms;
    if (mode === 'seek' && !this.wantsLanes && ms > (CACHED_HOP_MS * span) / chunkSize) {
      // This round says nothing of seeking in lanes, which is tried next.
      this.wantsLanes = true;
      this.last.seek = undefined;
      return;
    }
    // The tail of a list is too short to time.
    if (span >= Math.min(FIRST_SPAN, TRIAL_HOPS * chunkSize)) {
      this.last[mode] = { bytesPerMs: span / Math.max(ms, 0.01), chunkSize, span, ms };
    }
  }

  private comparable(mode: WalkMode, chunkSize: number): Reading | undefined {
    const reading = this.last[mode];
    return reading && Math.abs(Math.log2(reading.chunkSize / chunkSize)) < 1 ? reading : undefined;
  }

  private trial(mode: WalkMode, chunkSize: number): { mode: WalkMode; span: number } {
    this.msSinceTrial = 0;
    const hops = this.wantsLanes ? LANES * SHORTEST_LANE : 2 * TRIAL_HOPS;
    return { mode, span: mode === 'read' ? TRIAL_SPAN : hops * chunkSize };
  }

  /** Rounds are short, so that a stop, or the table that the user asks for, does not wait. */
  private keepOn(mode: WalkMode, chunkSize: number): { mode: WalkMode; span: number } {
    const last = this.last[mode];
    const span = last ? Math.min(last.span * 8, last.bytesPerMs * Math.max(ROUND_MS, last.ms / 2)) : 0;
    // But one that is too short for lanes would be slow, and so keep the next one short.
    const shortest = Math.max(FIRST_SPAN, mode === 'seek' ? LANES * SHORTEST_LANE * chunkSize : 0);
    return { mode, span: Math.ceil(Math.max(span, shortest)) };
  }
}
