import type { JSX } from 'preact';
import { formatBytes, formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { ArchiveStats } from '../../protocol/statistics.ts';
import { USUAL_CHUNK, type RepairChoice } from '../../protocol/verify.ts';
import { host } from '../app/host.ts';
import { LinkButton } from '../components/button.tsx';
import { Facts, type Fact } from '../components/facts.tsx';
import { Icon } from '../components/icon.tsx';
import { formatRatio, formatShare, overheadOf, shown } from './block-text.ts';

export function TotalTiles({ totals }: { totals: ArchiveStats }): JSX.Element {
  const facts: Fact[] = [
    ['Blocks', formatCount(totals.blockCount)],
    ['Stored', formatBytes(totals.storedBytes)],
    ['Raw', shown(totals.rawBytes, formatBytes)],
    ['Compression', shown(totals.compressionRatio, formatRatio)],
    ['Chunks', shown(totals.chunks, formatCount)],
    [
      'Framing',
      shown(overheadOf(totals), (share) => `${formatBytes(totals.framingBytes!)} · ${formatShare(share)}`),
    ],
    ['Scan speed', totals.bytesPerSecond > 0 && `${formatBytes(totals.bytesPerSecond)}/s`],
  ];
  return <Facts facts={facts} as="tiles" />;
}

/** By the code of the finding that each mends. */
const REPAIRS: Record<string, { label: string; choice: RepairChoice }> = {
  'no-offsets': { label: 'Save a Copy with Offsets…', choice: {} },
  'tiny-chunks': { label: 'Save a Copy with Large Chunks…', choice: { chunkSize: USUAL_CHUNK } },
};

function RepairOffer({ label, choice }: (typeof REPAIRS)[string]): JSX.Element {
  return <LinkButton onClick={() => void host.call('repair', choice)}>{label}</LinkButton>;
}

export function Findings({ findings }: Pick<ArchiveStats, 'findings'>): JSX.Element {
  return (
    <ul class="findings" aria-label="Findings">
      {findings.map(({ code, severity, message }) => (
        <li key={code}>
          <Icon name={severity} label={severity === 'warning' ? 'Warning' : 'Note'} />
          <span>
            {printable(message)} {code in REPAIRS && <RepairOffer {...REPAIRS[code]!} />}
          </span>
        </li>
      ))}
    </ul>
  );
}

export function Locating({ totals: { hasOffsets, locating } }: { totals: ArchiveStats }): JSX.Element | null {
  if (!locating) return null;
  const { methods, bytesRead, reads, readThrough, soughtOver } = locating;
  const facts: Fact[] = [
    ['Data offsets', hasOffsets ? 'Present' : 'Missing'],
    [
      'Located',
      methods.length > 0 &&
        methods.map(({ label, blocks }) => <div>{`${plural(blocks, 'block')} ${label}`}</div>),
    ],
    ['Cost', `${formatBytes(bytesRead)} in ${plural(reads, 'read')}`],
    ['Read through', readThrough > 0 && formatBytes(readThrough)],
    ['Skipped over', soughtOver > 0 && formatBytes(soughtOver)],
  ];
  return (
    <section>
      <h3 class="section-title">Finding the blocks</h3>
      <Facts facts={facts} as="list" />
    </section>
  );
}

/** So that a dump whose chunks are all alike still shows a scale around them. */
const MIN_BARS = 7;

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

/** Chunks by size, in classes that double. */
export function Histogram({ counts }: { counts: readonly number[] }): JSX.Element {
  const last = Math.max(counts.findLastIndex(Boolean), MIN_BARS - 1);
  const first = Math.min(counts.findIndex(Boolean), last - MIN_BARS + 1);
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
