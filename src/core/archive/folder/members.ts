import { located, type ErrorDetails } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { StreamCodec } from '../../codec/decoder.ts';
import { sniffCodec } from '../../codec/sniff.ts';
import type { Folder, Member } from '../../io/folder.ts';
import { readAt } from '../../io/source.ts';
import type { ArchiveContext } from '../archive.ts';
import { DataStream, rangeReader, type StoredReader } from '../data-stream.ts';

const CODEC_OF_SUFFIX = new Map<string, StreamCodec>([
  ['.gz', 'gzip'],
  ['.lz4', 'lz4'],
  ['.zst', 'zstd'],
]);
const MAGIC_LENGTH = 8;

/** Finds a file under its own name or, compressed, with a suffix: in pg_restore's order. */
export function findStored(folder: Folder, name: string, job: Job): Promise<Member | undefined> {
  return folder.find(
    ['', ...CODEC_OF_SUFFIX.keys()].map((suffix) => name + suffix),
    job,
  );
}

/**
 * A file without a suffix is taken as it is, `by suffix`, since a large object may itself be a compressed
 * file. Otherwise the content names the codec.
 */
export async function memberStream(
  member: Member,
  context: ArchiveContext,
  details: ErrorDetails,
  compressed: 'by suffix' | 'by content',
): Promise<DataStream> {
  const place = { ...details, file: member.name };
  const named = CODEC_OF_SUFFIX.get(member.name.slice(member.name.lastIndexOf('.')));
  let codec: StreamCodec = 'none';
  if (named || compressed === 'by content') {
    const source = await member.open();
    try {
      codec = sniffCodec(await readAt(source, 0, MAGIC_LENGTH));
    } catch (error) {
      throw located(error, place);
    } finally {
      await source.close();
    }
  }

  // The file is open only while it is read: a dump can have more files than a process may hold.
  const reader: StoredReader = async function* (from, nextSize, job) {
    const source = await member.open();
    try {
      yield* rangeReader(source, 0, member.size)(from, nextSize, job);
    } finally {
      await source.close();
    }
  };
  return new DataStream(codec === 'none' ? (named ?? 'none') : codec, reader, context.createDecoder, place);
}
