import { concat, lastIndexOf, MiB, startsWith } from '../../base/bytes.ts';
import { DumpError, onDamage } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import { readAt } from '../../io/source.ts';
import type { FramedArchive } from '../archive.ts';
import { MAGIC } from '../header.ts';
import type { Toc } from '../toc.ts';
import { INT_SIZE, intBytes } from '../values.ts';
import { BLOCK_HEAD, holdsLargeObjects } from './block-head.ts';
import { endAsRead } from './block.ts';
import type { Locator } from './locator.ts';
import { secondTocStartsAt } from './second-toc.ts';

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

/** Once every block has been read or walked: wrong offsets, and bytes that belong to no block. */
export async function checkLayout(archive: FramedArchive): Promise<DumpError[]> {
  const { locator, toc } = archive;
  const problems = [...locator.map.problems];
  let end: number | undefined = archive.problems.length > 0 ? undefined : toc.end;
  for (const block of locator.map.blocks.toSorted((a, b) => (a.start ?? Infinity) - (b.start ?? Infinity))) {
    if (
      end !== undefined &&
      block.checked &&
      block.start !== end &&
      !problems.some(({ details }) => details.offset === end)
    ) {
      const details = { entry: block.entry.reference, offset: end };
      problems.push(
        new DumpError('corrupt', 'A block does not start where the one before it ends.', details),
      );
    }
    end = block.checked ? endAsRead(block) : undefined;
  }
  if (end !== undefined) await checkTail(archive, end).catch(onDamage((error) => problems.push(error)));
  return problems;
}

async function checkTail({ source, toc }: FramedArchive, offset: number): Promise<void> {
  const head = await readAt(source, offset, MAGIC.length);
  if (head.length === 0) return;
  if (await secondTocStartsAt(source, toc, offset)) {
    const tocEnd = offset + toc.end - toc.start;
    await source.reach?.(tocEnd - 1, {});
    const beyond = (await readAt(source, tocEnd - 1, 1 + MAGIC.length)).length - 1;
    // pg_dump leaves the statistics out of its second TOC.
    if (beyond === 0 || (beyond < 0 && toc.entries.some(({ type }) => type.endsWith('STATISTICS DATA'))))
      return;
    if (beyond > 0) throw strayBytes(await readAt(source, tocEnd, MAGIC.length), tocEnd, source.size);
    throw new DumpError(
      'truncated',
      'The file ends inside its second table of contents, which holds no data.',
      { offset },
    );
  }
  throw strayBytes(head, offset, source.size);
}

function strayBytes(head: Uint8Array, offset: number, size: number | undefined): DumpError {
  const amount = size === undefined ? 'more bytes' : plural(size - offset, 'more byte');
  const message = startsWith(head, MAGIC)
    ? 'Another archive follows this one in the file. pg_restore never reads it.'
    : `The archive is followed by ${amount}, which are no part of it.`;
  return new DumpError('corrupt', message, { offset });
}
