import type { WriteStream } from 'node:tty';
import { formatBytes, formatCount } from '../core/base/format.ts';
import type { Progress } from '../core/base/job.ts';
import { printable } from '../core/base/printable.ts';

const QUIET_START_MS = 500;
const REDRAW_MS = 100;

/** One line on a terminal that is redrawn in place. A quick job never shows it. */
export class ProgressLine {
  private nextDraw = performance.now() + QUIET_START_MS;
  private visible = false;

  constructor(private readonly stream: WriteStream) {}

  readonly show = ({ task, done, total, unit }: Progress): void => {
    if (performance.now() < this.nextDraw) return;
    this.nextDraw = performance.now() + REDRAW_MS;
    const amount = done === 0 ? '' : `: ${unit ? `${formatCount(done)} ${unit}` : formatBytes(done)}`;
    const share = total ? `${Math.min(100, Math.floor((done / total) * 100))}% ` : '';
    this.stream.write(
      `\r${printable(share + task + amount).slice(0, (this.stream.columns || 80) - 1)}\x1b[K`,
    );
    this.visible = true;
  };

  clear(): void {
    if (this.visible) this.stream.write('\r\x1b[K');
    this.visible = false;
  }

  end(): void {
    this.clear();
    this.nextDraw = Infinity;
  }
}
