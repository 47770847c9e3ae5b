import { toUtf8 } from '../../base/bytes.ts';
import type { ByteStream } from '../../base/streams.ts';
import {
  createFormatter,
  formulaNotice,
  isSqlFormat,
  SET_UTF8,
  type FormatOptions,
  type RowFormat,
} from '../../rows/formats.ts';
import { writeParquet, type ParquetOptions } from './parquet.ts';
import type { Relation } from './relation.ts';

/** All rows of a relation, in a row format or as Parquet. */
export async function* writeRelation(
  relation: Relation,
  format: RowFormat | 'parquet',
  job: Omit<ParquetOptions, 'range'>,
  formatting: FormatOptions = { columns: relation.columns },
): ByteStream {
  if (format === 'parquet') {
    yield* writeParquet(relation, job);
    return;
  }
  const formatter = createFormatter(format, formatting);
  if (isSqlFormat(format)) yield toUtf8(SET_UTF8);
  yield formatter.start();
  for await (const bytes of relation.raw(job)) yield formatter.raw(bytes);
  yield formatter.end();
  if (formatter.sawFormula()) job.onNotice?.(formulaNotice('one of these cells'));
}
