import { startsWith } from '../../base/bytes.ts';
import { DumpError, onDamage } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import { readAt } from '../../io/source.ts';
import type { FramedArchive } from '../archive.ts';
import { MAGIC } from '../header.ts';
import { endAsRead } from './block.ts';
import { secondTocStartsAt } from './second-toc.ts';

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
