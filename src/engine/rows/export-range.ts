import { toUtf8 } from '../../core/base/bytes.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { createFormatter } from '../../core/rows/formats.ts';
import type { RowFormat, RowRange, RowsExport } from '../../protocol/rows.ts';
import type { OutputJob } from '../handler.ts';
import { readInSteps } from './pages.ts';
import type { RowSet } from './row-set.ts';

/** Goes by pages, so a selection deep in a table costs no more than one at its start. */
export async function* exportRange(
  set: RowSet,
  { start, end = Infinity, columns }: RowRange,
  { format, header }: RowsExport & { format: RowFormat },
  job: OutputJob,
): ByteStream {
  const picked = columns.map((column) => set.formatting.columns[column]!);
  const formatter = createFormatter(format, { ...set.formatting, columns: picked, header });
  if (!job.asText && (format === 'insert' || format === 'copy'))
    yield toUtf8("SET client_encoding = 'UTF8';\n");
  yield formatter.start();

  let row = start;
  for await (const { rows } of readInSteps(set, start, end, job)) {
    yield formatter.rows(rows.map((cells) => columns.map((column) => cells[column] ?? null)));
    row += rows.length;
    job.onProgress({
      task: 'Exporting',
      done: row - start,
      total: Math.min(end, set.rows) - start,
      unit: 'rows',
    });
  }

  // A failed checksum puts every row in doubt. The grid says so above what is copied, but a file travels alone.
  const { damage } = set;
  if (damage && (row < end || (damage.code === 'checksum' && !job.asText))) {
    if (!job.salvage) throw damage;
    job.onNotice({ code: 'salvaged', message: `${damage.describe()} Rows may be missing or wrong.` });
  }
  yield formatter.end();
  if (formatter.sawFormula()) {
    const message =
      'A spreadsheet would run one of these cells as a formula. TSV and CSV for Excel keep it text.';
    job.onNotice({ code: 'formula', message });
  }
}
