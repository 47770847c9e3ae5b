import { formatBytes, formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { describeFailure } from '../../protocol/rpc.ts';
import type { BlockFigures } from '../../protocol/statistics.ts';

export function blockName({ type, schema, name }: BlockFigures): { schema: string; name: string } {
  if (type !== 'BLOBS') return { schema, name };
  return { schema: '', name: /^\d/.test(name) ? `Large objects ${name}` : 'Large objects' };
}

type Sizes = Pick<BlockFigures, 'storedBytes' | 'rawBytes' | 'framingBytes'>;

export function ratioOf({ storedBytes, rawBytes }: Sizes): number | undefined {
  return storedBytes && rawBytes !== undefined ? rawBytes / storedBytes : undefined;
}

export function overheadOf({ storedBytes, framingBytes }: Sizes): number | undefined {
  return storedBytes && framingBytes !== undefined ? framingBytes / storedBytes : undefined;
}

export function formatRatio(ratio: number): string {
  return `${ratio.toFixed(ratio < 100 ? 2 : 0)}×`;
}

export function formatShare(share: number): string {
  return share > 0 && share < 0.001 ? '<0.1%' : `${(share * 100).toFixed(1)}%`;
}

/** Formats a figure that may not be known. */
export function shown(value: number | undefined, format: (value: number) => string): string | undefined {
  return value === undefined ? undefined : format(value);
}

export function describeBlock(block: BlockFigures): string {
  if (block.failure) return describeFailure(block.failure);
  return [
    shown(block.storedBytes, (bytes) => `${formatBytes(bytes)} stored`),
    shown(block.rawBytes, (bytes) => `${formatBytes(bytes)} raw`),
    shown(block.chunks, (chunks) => plural(chunks, 'chunk')),
    block.file === undefined
      ? shown(block.offset, (offset) => `at byte ${formatCount(offset)}`)
      : `in ${printable(block.file)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
