import type { Job } from '../../base/job.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { readEntries, type Toc } from '../toc.ts';
import { INT_SIZE, intAt } from '../values.ts';

/** Whether the count and first id of the TOC stand again here, as they do after the data of `pg_dump > file`. */
export async function secondTocStartsAt(source: ByteSource, toc: Toc, offset: number): Promise<boolean> {
  const bytes = await readAt(source, offset, 2 * INT_SIZE);
  return intAt(bytes, 0) === toc.entries.length && intAt(bytes, INT_SIZE) === toc.entries[0]?.id;
}

/** The second TOC is as long as the first, so it can be read from the end of the file. */
export async function readSecondToc(
  source: ByteSource,
  toc: Toc,
  job: Job,
): Promise<{ start: number; offsets: Map<number, number | undefined> } | undefined> {
  const start = (source.size ?? 0) - (toc.end - toc.start);
  if (start < toc.end || !(await secondTocStartsAt(source, toc, start))) return undefined;
  const settings = { encoding: toc.encoding, standardStrings: true, offsetSize: toc.layout.offsetSize };
  const { entries } = await readEntries(new ByteScanner(source, start, 0), toc.layout, settings, job);
  return { start, offsets: new Map(entries.map((entry) => [entry.id, entry.dataOffset])) };
}
