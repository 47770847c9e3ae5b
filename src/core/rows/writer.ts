import { fromUtf8, indexOf, toUtf8 } from '../base/bytes.ts';
import { undecodedNotice, type Encoding } from '../base/encoding.ts';
import type { Job } from '../base/job.ts';
import { MAX_PIECE } from '../base/spare-memory.ts';
import type { ByteStream } from '../base/streams.ts';
import { LF } from './copy-text.ts';
import { createFormat, isSqlFormat, type FormatOptions, type Output, type RowFormat } from './formats.ts';
import { withinStringLimit } from './long-row.ts';

/** Rows on their way out: those of a table, of a selection in the grid, or of a query. */
export interface RowStream extends FormatOptions {
  /** What notices call the rows, such as "public.users" or "the result". */
  subject: string;
  /** Spelled as in `RawBatch`, with a cell for each of `columns`. */
  batches: AsyncIterable<{ bytes: Uint8Array; undecoded?: boolean }>;
  /** If the rows were read with one, they are written in it. */
  lossless?: Encoding;
}

export interface WriteJob extends Job {
  /** The output goes to an editor or the clipboard, so SQL need not name its encoding. */
  asText?: boolean;
}

/** Writes rows in a format. If the batches fail, the output is left without its ending. */
export async function* writeRows(rows: RowStream, name: RowFormat, job: WriteJob = {}): ByteStream {
  // Loading it takes as long as starting a command.
  const displayWidth = name === 'table' ? (await import('string-width')).default : undefined;
  const format = createFormat(name, { ...rows, displayWidth });
  const { lossless } = rows;
  const encoded = (output: Output = ''): Uint8Array => {
    const utf8 = typeof output === 'string' ? toUtf8(output) : output;
    return lossless?.encode(fromUtf8(utf8)) ?? utf8;
  };
  if (isSqlFormat(name) && !job.asText)
    yield toUtf8(`SET client_encoding = '${lossless?.name ?? 'UTF8'}';\n`);
  yield encoded(format.start);
  for await (const bytes of bytesOf(rows, job)) {
    for (const part of partsOf(bytes))
      yield withinStringLimit(() => encoded(format.body(part)), 'The csv and copy formats can write it.');
  }
  yield encoded(format.end?.());
  const notice = format.notice?.(rows.subject);
  if (notice) job.onNotice?.(notice);
}

/** Halves a long batch, so that the output of each half fits in memory that is used again. */
function partsOf(bytes: Uint8Array): Uint8Array[] {
  const middle = bytes.length > (MAX_PIECE * 3) / 4 ? indexOf(bytes, LF, bytes.length >> 1) + 1 : 0;
  return middle > 0 && middle < bytes.length ? [bytes.subarray(0, middle), bytes.subarray(middle)] : [bytes];
}

/** The bytes of the batches. A notice follows them if they held `\xNN` for bytes that are not text. */
export async function* bytesOf({ batches, subject }: RowStream, job: Job): ByteStream {
  let undecoded = false;
  for await (const batch of batches) {
    undecoded ||= !!batch.undecoded;
    yield batch.bytes;
  }
  if (undecoded) job.onNotice?.(undecodedNotice(subject.replace(/^the /, 'The ')));
}

/** For rows that come as bare bytes. */
export async function* asBatches(pieces: ByteStream): RowStream['batches'] {
  for await (const bytes of pieces) yield { bytes };
}
