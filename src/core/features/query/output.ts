import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { FormatOptions, RowFormat } from '../../rows/formats.ts';
import { asBatches, writeRows, type RowStream } from '../../rows/writer.ts';
import { writeParquet, type ParquetOptions } from './parquet.ts';
import type { QueryResult } from './query.ts';
import type { Relation } from './relation.ts';
import { distinct } from './result-columns.ts';

/** These go by name, so a name that a result repeats gets a number. */
const NEEDS_DISTINCT_NAMES: readonly RowFormat[] = ['json', 'jsonl', 'insert', 'copy'];

export function resultRows(pieces: ByteStream, formatting: FormatOptions): RowStream {
  return { ...formatting, subject: 'the result', batches: asBatches(pieces) };
}

function writePieces(pieces: ByteStream, format: RowFormat, job: Job, formatting: FormatOptions): ByteStream {
  let { columns } = formatting;
  if (!formatting.table && NEEDS_DISTINCT_NAMES.includes(format)) {
    const names = distinct(columns.map(({ name }) => name));
    columns = columns.map((column, at) => ({ ...column, name: names[at]! }));
  }
  return writeRows(resultRows(pieces, { ...formatting, columns }), format, job);
}

/** All rows of a relation, in a row format or as Parquet. */
export function writeRelation(
  relation: Relation,
  format: RowFormat | 'parquet',
  job: Omit<ParquetOptions, 'range'>,
  formatting: FormatOptions = { columns: relation.columns },
): ByteStream {
  if (format === 'parquet') return writeParquet(relation, job);
  return writePieces(relation.raw(job), format, job, formatting);
}

/** The same for a result, which only Parquet needs DuckDB for. */
export async function* writeResult(result: QueryResult, format: RowFormat | 'parquet', job: Job): ByteStream {
  if (format === 'parquet') yield* writeParquet(await result.relation(job), job);
  else yield* writePieces(result.batches(job), format, job, { columns: result.columns });
}
