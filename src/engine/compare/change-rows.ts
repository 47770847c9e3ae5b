import { DumpError } from '../../core/base/errors.ts';
import { yieldToForeground, type Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { lineCount } from '../../core/features/diff/changes.ts';
import type { ComparedRows } from '../../core/features/diff/model.ts';
import { toCell } from '../../core/rows/copy-text.ts';
import type { FormatOptions } from '../../core/rows/formats.ts';
import { withoutTags } from '../../core/rows/lossless.ts';
import type {
  CellPosition,
  Column,
  FindRequest,
  RowFormat,
  RowSetKinds,
  RowSetSpec,
} from '../../protocol/rows.ts';
import type { DumpSession } from '../dump-session.ts';
import type { OutputJob } from '../handler.ts';
import { exportRange } from '../rows/export-range.ts';
import { columnKind, type RowSet, type WholePage } from '../rows/row-set.ts';
import { partnerOf, type Run } from './partner.ts';

const FIND_STEP = 256;
const SAMPLED_LINES = 64;

/** The rows that differ in one table, after a column that says how. A changed row is two lines. */
class ChangeRows implements RowSet {
  readonly columns: Column[];
  readonly formatting: FormatOptions;
  readonly rows: number;
  readonly pageable: number;
  readonly damage = undefined;

  constructor(
    { archives }: Run,
    private readonly compared: ComparedRows,
    private readonly set: RowSetSpec,
    /** The positions of the compared columns, as they are shown. */
    private readonly order: number[],
  ) {
    const catalog = catalogOf(archives.old);
    const own = order.map((at) => {
      const { name, type } = compared.columns[at]!;
      const { category } = catalog.baseType(type, compared.tables?.old ?? { schema: '' });
      return {
        name,
        type: type ?? '',
        kind: columnKind(category),
        category,
        primaryKey: compared.key.includes(at),
      };
    });
    let name = 'change';
    while (own.some((column) => column.name === name)) name += '_';
    this.columns = [{ name, type: '', kind: 'text' }, ...own];
    this.formatting = { columns: this.columns };
    this.rows = this.pageable = lineCount(compared.changes);
  }

  async count(): Promise<void> {}

  async page(start: number, count: number): Promise<WholePage> {
    // The other half of a changed row may lie just outside the page.
    const lead = Math.min(start, 1);
    const lines = await this.compared.changes.lines(start - lead, lead + count + 1);
    const shown = lines.slice(lead, lead + count);
    const ordered = shown.map(({ kind, fields }) => [
      kind,
      ...this.order.map((at) => withoutTags(fields[at]!, this.compared.lossless)),
    ]);
    return {
      rows: ordered.map((row) => row.map(toCell)),
      fields: ordered,
      changes: shown.map(({ kind, fields }, at) => {
        const twin =
          kind === 'old' ? lines[lead + at + 1] : kind === 'new' ? lines[lead + at - 1] : undefined;
        return {
          kind,
          columns: twin
            ? this.compared.differing(fields, twin.fields).map((column) => this.order.indexOf(column) + 1)
            : [],
        };
      }),
    };
  }

  async find({ text, matchCase, backwards, from }: FindRequest, job: Job): Promise<CellPosition | undefined> {
    const fold = (value: string): string => (matchCase ? value : value.toLowerCase());
    const wanted = fold(text);
    const direction = backwards ? -1 : 1;
    const first = Math.floor(from.row / FIND_STEP) * FIND_STEP;
    for (let start = first; start >= 0 && start < this.rows; start += direction * FIND_STEP) {
      await yieldToForeground(job);
      const { rows } = await this.page(start, FIND_STEP);
      const hits = rows
        .flatMap((cells, at) =>
          cells.flatMap((cell, column) =>
            cell && fold(cell).includes(wanted) ? { row: start + at, column } : [],
          ),
        )
        .filter(({ row, column }) => direction * (row - from.row || column - from.column) > 0);
      if (hits.length > 0) return hits.at(backwards ? -1 : 0);
    }
    return undefined;
  }

  export(format: RowFormat, job: OutputJob): ByteStream {
    return exportRange(
      this,
      { start: 0, columns: this.columns.map((_, at) => at) },
      { set: this.set, format },
      job,
    );
  }

  close(): void {}
}

/** The key, then the columns in which the first rows changed: in a wide table they would be out of sight. */
async function columnOrder(compared: ComparedRows): Promise<number[]> {
  const lines = await compared.changes.lines(0, SAMPLED_LINES);
  const changing = lines.flatMap(({ kind, fields }, at) =>
    kind === 'new' ? compared.differing(lines[at - 1]!.fields, fields) : [],
  );
  const first = changing.length > 0 ? [...compared.key, ...changing.sort((a, b) => a - b)] : [];
  return [...new Set([...first, ...compared.columns.keys()])];
}

export async function openChangeRows(session: DumpSession, spec: RowSetKinds['changes']): Promise<RowSet> {
  const run = partnerOf(session).runNamed(spec.run);
  const compared = run.found[spec.index];
  if (compared?.status !== 'compared') throw new DumpError('not-found', 'These rows were not compared.');
  return new ChangeRows(run, compared, { kind: 'changes', ...spec }, await columnOrder(compared));
}
