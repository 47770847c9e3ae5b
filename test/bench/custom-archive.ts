import { openCustomArchive, type CustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import type { LocatorOptions } from '../../src/core/archive/custom/locator.ts';
import type { Entry } from '../../src/core/archive/entry.ts';
import type { ByteSource } from '../../src/core/io/source.ts';
import { FileSource } from '../../src/node/file-source.ts';
import { context } from '../support/corpus.ts';

/** For what the command line cannot ask or does not tell. `data` are the entries that have a block. */
export async function withCustomArchive<T>(
  input: string | ByteSource,
  options: LocatorOptions,
  use: (archive: CustomArchive, data: Entry[]) => Promise<T>,
): Promise<T> {
  const archive = await openCustomArchive(
    typeof input === 'string' ? FileSource.open(input) : input,
    context,
    options,
  );
  try {
    return await use(
      archive,
      archive.locator.map.blocks.map((block) => block.entry),
    );
  } finally {
    await archive.close();
  }
}

/** Visits every chunk length. */
export function walkChunks(input: string | ByteSource, options: LocatorOptions): Promise<void> {
  return withCustomArchive(input, options, async (archive, data) => {
    for (const entry of data) await archive.locator.tally(archive.blockOf(entry), {});
  });
}
