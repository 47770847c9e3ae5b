import type { Archive, LargeObject } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { KiB, MiB, toHex } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { groupOids } from '../script/statements.ts';
import type { Connection } from './connection.ts';

/** The files of `pg_largeobject`, `pg_largeobject_metadata` and their indexes, in a new cluster. */
export const LARGE_OBJECT_FILES = [2613, 2683, 2995, 2996];

const BATCH_SIZE = 2 * MiB;
const PIECE_SIZE = 512 * KiB;

/** The large objects of these entries: all, or those that are `wanted`. */
export async function* largeObjectsIn(
  archive: Archive,
  entries: readonly Entry[],
  job: Job,
  wanted?: ReadonlySet<number>,
): AsyncGenerator<LargeObject> {
  for (const entry of entries.filter(({ type }) => type === 'BLOBS')) {
    if (wanted?.size === 0) return;
    for await (const object of archive.largeObjects(entry, job))
      if (wanted?.has(object.oid) ?? true) yield object;
  }
}

/** The arguments of each `lo_put` that it takes to write an object. */
export async function* putArguments({ oid, data }: LargeObject, job: Job): AsyncGenerator<string> {
  for await (const { bytes, position } of data.read(job)) {
    for (let at = 0; at < bytes.length; at += PIECE_SIZE)
      yield `'${oid}', ${position + at}, '\\x${toHex(bytes.subarray(at, at + PIECE_SIZE))}'`;
  }
}

/** Inside a transaction, puts every large object of these entries into the server. */
export async function loadLargeObjects(
  archive: Archive,
  entries: readonly Entry[],
  connection: Connection,
  job: Job,
): Promise<void> {
  const [problem] = archive.problems;
  if (problem) throw problem;
  const unfilled = new Set(entries.flatMap(oidsListedIn));
  let script = '';
  let done = 0;
  const add = async (statement: string, atLeast = BATCH_SIZE): Promise<void> => {
    if ((script += statement).length < atLeast) return;
    job.onProgress?.({ task: 'Loading large objects', done, unit: 'objects' });
    await connection.run(script, job);
    script = '';
  };
  const reading = { signal: job.signal };
  for await (const object of largeObjectsIn(archive, entries, reading)) {
    unfilled.delete(String(object.oid));
    await add(`SELECT lo_create('${object.oid}');`);
    for await (const piece of putArguments(object, reading)) await add(`SELECT lo_put(${piece});`);
    done++;
  }
  const [oid] = unfilled;
  if (oid)
    throw new DumpError('not-found', `The dump lists large object ${oid}, but does not hold its content.`);
  await add('', 1);
}

function oidsListedIn(entry: Entry): string[] {
  if (entry.type === 'BLOB METADATA') return groupOids(entry);
  return entry.type === 'BLOB' ? [entry.name] : [];
}
