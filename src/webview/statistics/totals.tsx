import type { JSX } from 'preact';
import { formatBytes, formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { BlockTotals } from '../../protocol/statistics.ts';
import { Facts, type Fact } from '../components/facts.tsx';
import { Icon } from '../components/icon.tsx';
import { formatRatio, formatShare, overheadOf, shown } from './block-text.ts';

export function TotalTiles({ totals }: { totals: BlockTotals }): JSX.Element {
  const facts: Fact[] = [
    ['Blocks', formatCount(totals.blockCount)],
    ['Stored', formatBytes(totals.storedBytes)],
    ['Raw', shown(totals.rawBytes, formatBytes)],
    ['Compression ratio', shown(totals.compressionRatio, formatRatio)],
    ['Chunks', shown(totals.chunks, formatCount)],
    [
      'Framing',
      shown(overheadOf(totals), (share) => `${formatBytes(totals.framingBytes!)} · ${formatShare(share)}`),
    ],
    ['Scan speed', totals.bytesPerSecond > 0 && `${formatBytes(totals.bytesPerSecond)}/s`],
  ];
  return <Facts facts={facts} as="tiles" />;
}

export function Findings({ findings }: Pick<BlockTotals, 'findings'>): JSX.Element {
  return (
    <ul class="findings" aria-label="Findings">
      {findings.map(({ code, severity, message }) => (
        <li key={code}>
          <Icon name={severity} label={severity === 'warning' ? 'Warning' : 'Note'} />
          <span>{printable(message)}</span>
        </li>
      ))}
    </ul>
  );
}

export function Locating({ totals: { hasOffsets, locating } }: { totals: BlockTotals }): JSX.Element | null {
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
