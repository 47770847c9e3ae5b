import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { FormatOptions, RowFormat } from '../../rows/formats.ts';
import { asBatches, writeRows, type RowStream } from '../../rows/writer.ts';
import { writeParquet } from '../export/parquet.ts';
import type { QueryResult } from './query.ts';
import { distinct } from './result-columns.ts';

/** These go by name, so a name that a result repeats gets a number. */
const NEEDS_DISTINCT_NAMES: readonly RowFormat[] = ['json', 'jsonl', 'insert', 'copy'];

export function resultRows(pieces: ByteStream, formatting: FormatOptions): RowStream {
  return { ...formatting, subject: 'the result', batches: asBatches(pieces) };
}

export function writeResultRows(
  pieces: ByteStream,
  format: RowFormat,
  job: Job,
  formatting: FormatOptions,
): ByteStream {
  let { columns } = formatting;
  if (!formatting.table && NEEDS_DISTINCT_NAMES.includes(format)) {
    const names = distinct(columns.map(({ name }) => name));
    columns = columns.map((column, at) => ({ ...column, name: names[at]! }));
  }
  return writeRows(resultRows(pieces, { ...formatting, columns }), format, job);
}

/** In a row format or as Parquet, which alone needs DuckDB. */
export async function* writeResult(result: QueryResult, format: RowFormat | 'parquet', job: Job): ByteStream {
  if (format === 'parquet') yield* writeParquet(await result.relation(job), job);
  else yield* writeResultRows(result.batches(job), format, job, { columns: result.columns });
}
