import type { JSX } from 'preact';
import { formatBytes, plural } from '../../core/base/format.ts';

/** So that a dump whose chunks are all alike still shows a scale around them. */
const FEWEST_BARS = 7;

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

/** Chunks by size, in classes that double. */
export function Histogram({ counts }: { counts: readonly number[] }): JSX.Element {
  const last = Math.max(counts.findLastIndex(Boolean), FEWEST_BARS - 1);
  const first = Math.min(counts.findIndex(Boolean), last - FEWEST_BARS + 1);
  const most = Math.max(...counts);
  const bars = Array.from({ length: last - first + 1 }, (_, at) => {
    const count = counts[first + at] ?? 0;
    const [from, to] = [0, 1].map((step) => formatBytes(2 ** (first + at + step)).replace('.0', '')) as [
      string,
      string,
    ];
    const text = `${plural(count, 'chunk')} of ${from} to under ${to}`;
    return (
      <li title={text}>
        <span class="visually-hidden">{text}</span>
        <div class="histogram-column" aria-hidden="true">
          {count > 0 && compact.format(count)}
          {count > 0 && <div style={{ height: `${(count / most) * 80}%` }} />}
        </div>
        <div class="histogram-label" aria-hidden="true">
          {from.replace(' ', '\n')}
        </div>
      </li>
    );
  });
  return (
    <ol class="histogram" aria-label="Chunks by size">
      {bars}
    </ol>
  );
}
