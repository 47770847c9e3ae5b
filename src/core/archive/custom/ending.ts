import { concat, lastIndexOf, MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { readAt } from '../../io/source.ts';
import type { Toc } from '../toc.ts';
import { INT_SIZE, intBytes } from '../values.ts';
import { BLOCK_HEAD, holdsLargeObjects } from './block-head.ts';
import type { Locator } from './locator.ts';

/** More than the closing zeros of any block, with those that a compressed stream can end in. */
const ZERO_FILL = 64;
const MAX_TAIL = 8 * MiB;

/** Signs that a file is cut short, from its size and last bytes alone. */
export async function checkEnding(locator: Locator, toc: Toc): Promise<DumpError[]> {
  const { source, map } = locator;
  const size = source.size ?? Infinity;
  if (map.blocks.length === 0 || size === Infinity || locator.secondTocStart !== undefined) return [];

  const tail = await readAt(source, Math.max(0, size - ZERO_FILL - 1), ZERO_FILL + 1);
  const zeros = tail.length - 1 - tail.findLastIndex((byte) => byte !== 0);
  const lost = map.blocks.filter(({ start, failure }) =>
    start === undefined ? failure?.details.offset === size : start + BLOCK_HEAD > size,
  );
  const mayEndInZeros = toc.header.compression === 'none' && holdsLargeObjects(map.blocks.at(-1)!.entry);
  if (lost.length === 0 && zeros >= INT_SIZE && (zeros <= ZERO_FILL || mayEndInZeros)) return [];
  if (lost.length === 0 && (await endsInShortToc(locator, toc, size))) return [];

  if (lost.length === 0) {
    const how =
      zeros > ZERO_FILL ? 'ends in zeros, like an unfinished download' : 'does not end as an archive does';
    return [
      new DumpError('truncated', `The file ${how}: it is probably cut short.`, {
        offset: size,
        hint: 'Verify it.',
      }),
    ];
  }
  const cut = map.blocks[lost[0]!.index - 1];
  return [
    new DumpError('truncated', 'The file is cut short.', { entry: cut?.entry.reference, offset: size }),
    ...lost.map(
      ({ entry }) =>
        new DumpError('missing-data', 'The file ends before this data.', { entry: entry.reference }),
    ),
  ];
}

/** With `--statistics` the second TOC is shorter than the first. One too long to search gets the benefit of the doubt. */
async function endsInShortToc({ source }: Locator, toc: Toc, size: number): Promise<boolean> {
  if (!toc.entries.some((entry) => entry.type.endsWith('STATISTICS DATA'))) return false;
  const length = toc.end - toc.start;
  if (length > MAX_TAIL) return true;
  const start = concat([intBytes(0), intBytes(toc.entries.length), intBytes(toc.entries[0]!.id)]);
  return (
    lastIndexOf(
      await readAt(source, Math.max(toc.end, size - length - INT_SIZE), length + INT_SIZE),
      start,
    ) >= 0
  );
}
