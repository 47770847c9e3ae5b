import { DumpError } from '../base/errors.ts';
import { plural } from '../base/format.ts';
import type { Archive, LargeObject } from './archive.ts';
import type { Entry } from './entry.ts';

type Entries = Pick<Archive, 'entries' | 'entry'>;

/** The OIDs that the TOC gives for a `BLOBS` entry. None before version 1.12, or where it has only the data. */
export function declaredOids(archive: Entries, blobs: Entry): Set<number> {
  const group = archive.entry(blobs.dependencies[0] ?? 0);
  const oids =
    group?.type === 'BLOB METADATA'
      ? (group.raw('sql')?.match(/\d+/g) ?? [])
      : blobs.name === 'BLOBS'
        ? archive.entries.flatMap((entry) => (entry.type === 'BLOB' ? entry.name : []))
        : [];
  return new Set(oids.map(Number));
}

/** A list of objects that stops early looks complete. Only the TOC can tell, so this ends with an error then. */
export async function* withAllDeclared(
  archive: Entries,
  blobs: Entry,
  objects: AsyncIterable<LargeObject>,
): AsyncGenerator<LargeObject> {
  const unseen = declaredOids(archive, blobs);
  for await (const object of objects) {
    unseen.delete(object.oid);
    yield object;
  }
  if (unseen.size === 0) return;
  const [first] = unseen;
  const message = `The data lacks ${plural(unseen.size, 'large object')} that the table of contents names, from ${first} on.`;
  throw new DumpError('missing-data', message, { entry: blobs.reference });
}
