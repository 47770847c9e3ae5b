import { KiB, toRaw } from '../../base/bytes.ts';
import { DumpError, located, type ErrorDetails } from '../../base/errors.ts';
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
const HEAD = 4 * KiB;
/** Rows and large objects can hold anything, so in an uncompressed file only this counts as something else. */
const LFS_POINTER = /^version https:\/\/git-lfs\.\S+\r?\noid sha256:[\da-f]{64}\r?\nsize \d+\s*$/;
const POINTER_SIZES = { min: 126, max: 145 };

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
  const { size = 0 } = member;
  let impostor: DumpError | undefined;
  if (named || compressed === 'by content' || (size >= POINTER_SIZES.min && size <= POINTER_SIZES.max)) {
    const head = await headOf(member, place, POINTER_SIZES.max);
    if (named || compressed === 'by content') codec = sniffCodec(head);
    if (codec === 'none' && head.length > 0 && (named || LFS_POINTER.test(toRaw(head))))
      impostor = await diagnosisOf(member, place);
  }

  // The file is open only while it is read: a dump can have more files than a process may hold.
  const reader: StoredReader = async function* (from, nextSize, job) {
    if (impostor) throw new DumpError('missing-data', impostor.message, impostor.details);
    const source = await member.open();
    try {
      yield* rangeReader(source, 0, member.size)(from, nextSize, job);
    } finally {
      await source.close();
    }
  };
  return new DataStream(codec === 'none' ? (named ?? 'none') : codec, reader, context.createDecoder, place);
}

async function headOf(member: Member, place: ErrorDetails, length: number): Promise<Uint8Array> {
  const source = await member.open();
  try {
    return await readAt(source, 0, length);
  } catch (error) {
    throw located(error, place);
  } finally {
    await source.close();
  }
}

/** What a file is that is not what its name says, where its first bytes tell. */
export async function diagnosisOf(
  member: Member,
  details: ErrorDetails = {},
): Promise<DumpError | undefined> {
  const place = { ...details, file: member.name };
  const { kindInPlaceOfBinary } = await import('../wrappers/foreign.ts');
  return kindInPlaceOfBinary(await headOf(member, place, HEAD))?.within(place);
}
