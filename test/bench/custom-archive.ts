import { openCustomArchive, type CustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import type { LocatorOptions } from '../../src/core/archive/custom/locator.ts';
import type { Entry } from '../../src/core/archive/entry.ts';
import { FileSource } from '../../src/node/file-source.ts';
import { context } from '../support/corpus.ts';

/** For what the command line cannot ask or does not tell. `data` are the entries that have a block. */
export async function withCustomArchive<T>(
  path: string,
  options: LocatorOptions,
  use: (archive: CustomArchive, data: Entry[]) => Promise<T>,
): Promise<T> {
  const archive = await openCustomArchive(FileSource.open(path), context, options);
  try {
    return await use(
      archive,
      archive.locator.map.blocks.map((block) => block.entry),
    );
  } finally {
    await archive.close();
  }
}
