import { toUtf8 } from '../../core/base/bytes.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { encodeFields, hasStrayByte } from '../../core/rows/copy-text.ts';
import {
  createFormatter,
  formulaNotice,
  isSqlFormat,
  SET_UTF8,
  undecodedNotice,
} from '../../core/rows/formats.ts';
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
  if (!job.asText && isSqlFormat(format)) yield toUtf8(SET_UTF8);
  yield formatter.start();

  let row = start;
  let undecoded = false;
  for await (const { fields } of readInSteps(set, start, end, job)) {
    const rows = fields.map((all) => columns.map((column) => all[column]!));
    undecoded ||= rows.some((cells) => cells.some(hasStrayByte));
    yield formatter.raw(encodeFields(rows));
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
    job.onNotice({
      code: 'salvaged',
      kind: 'loss',
      message: `${damage.describe()} Rows may be missing or wrong.`,
    });
  }
  yield formatter.end();
  if (undecoded) job.onNotice(undecodedNotice('The selection', format));
  if (formatter.sawFormula()) {
    job.onNotice(formulaNotice('one of these cells', 'TSV and CSV for Excel keep it text.'));
  }
}
