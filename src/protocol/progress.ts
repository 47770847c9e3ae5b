import { formatBytes, formatCount } from '../core/base/format.ts';
import type { Progress } from '../core/base/job.ts';

/** A rate from less time than this is mostly noise. */
const SETTLING_SECONDS = 1;

export function fractionDone({ done, total }: Progress): number | undefined {
  return total ? Math.min(done / total, 1) : undefined;
}

function formatSeconds(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 90 * 60 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Turns the reports of one job into text such as "38% · 1.1 GiB/s · 22 s left". */
export class ProgressMeter {
  private first: { progress: Progress; time: number } | undefined;

  describe(progress: Progress, now = Date.now()): string {
    const { done, total, unit } = progress;
    // Some steps have no measure.
    if (done === 0 && !total) return '';
    const before = this.first?.progress;
    if (!this.first || !before || before.unit !== unit || before.total !== total || before.done > done) {
      this.first = { progress, time: now };
    }
    const amount = (count: number): string =>
      unit ? `${formatCount(Math.round(count))} ${unit}` : formatBytes(count);
    const fraction = fractionDone(progress);
    const parts = [fraction === undefined ? amount(done) : `${Math.floor(fraction * 100)}%`];
    const seconds = (now - this.first.time) / 1000;
    const rate = (done - this.first.progress.done) / seconds;
    if (seconds >= SETTLING_SECONDS && rate > 0) {
      if (!unit) parts.push(`${amount(rate)}/s`);
      if (total && total > done) parts.push(`${formatSeconds((total - done) / rate)} left`);
    }
    return parts.join(' · ');
  }
}
