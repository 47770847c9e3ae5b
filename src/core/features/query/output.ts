import type { ByteStream } from '../../base/streams.ts';
import type { FormatOptions, RowFormat } from '../../rows/formats.ts';
import { writeRows, type RowStream } from '../../rows/writer.ts';
import { writeParquet, type ParquetOptions } from './parquet.ts';
import type { Relation } from './relation.ts';

/** All rows of a relation, in a row format or as Parquet. */
export function writeRelation(
  relation: Relation,
  format: RowFormat | 'parquet',
  job: Omit<ParquetOptions, 'range'>,
  formatting: FormatOptions = { columns: relation.columns },
): ByteStream {
  if (format === 'parquet') return writeParquet(relation, job);
  async function* batches(): RowStream['batches'] {
    for await (const bytes of relation.raw(job)) yield { bytes };
  }
  return writeRows({ ...formatting, subject: 'the result', batches: batches() }, format, job);
}
