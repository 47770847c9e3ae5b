import type { DumpError } from '../../core/base/errors.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { encodeFields, hasStrayByte } from '../../core/rows/copy-text.ts';
import { writeRows, type RowStream } from '../../core/rows/writer.ts';
import type { RowFormat, RowRange, RowsExport } from '../../protocol/rows.ts';
import type { OutputJob } from '../handler.ts';
import { readInSteps, type RowSet } from './row-set.ts';

/** Goes by pages, so a selection deep in a table costs no more than one at its start. */
export function exportRange(
  set: RowSet,
  range: RowRange,
  { format, header }: RowsExport & { format: RowFormat },
  job: OutputJob,
): ByteStream {
  const columns = range.columns.map((column) => set.formatting.columns[column]!);
  const batches = readRange(set, range, job);
  return writeRows({ ...set.formatting, columns, header, subject: 'the selection', batches }, format, job);
}

async function* readRange(
  set: RowSet,
  { start, end = Infinity, columns }: RowRange,
  job: OutputJob,
): RowStream['batches'] {
  let row = start;
  for await (const { fields } of readInSteps(set, start, end, job)) {
    const rows = fields.map((all) => columns.map((column) => all[column]!));
    yield { bytes: encodeFields(rows), undecoded: rows.some((cells) => cells.some(hasStrayByte)) };
    row += rows.length;
    job.onProgress({
      task: 'Exporting',
      done: row - start,
      total: Math.min(end, set.rows) - start,
      unit: 'rows',
    });
  }

  // A failed checksum puts every row in doubt. The grid shows a warning for copied rows, but a file would carry none.
  const { damage } = set;
  if (damage && (row < end || (damage.code === 'checksum' && !job.asText))) reportLoss(damage, job);
}

/** Fails an export that damage has cost rows, unless the user wants what survives. */
export function reportLoss(damage: DumpError, job: OutputJob): void {
  if (!job.salvage) throw damage;
  job.onNotice({
    code: 'salvaged',
    kind: 'loss',
    message: `${damage.describe()} Rows may be missing or wrong.`,
  });
}
