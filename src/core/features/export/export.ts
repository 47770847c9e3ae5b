import type { Archive } from '../../archive/archive.ts';
import { toUtf8 } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { findColumn, storedColumns } from '../../rows/columns.ts';
import { pickColumns, sliceRows } from '../../rows/copy-text.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { createFilter, type Condition, type RowFilter } from '../../rows/filter.ts';
import {
  createFormatter,
  formatColumns,
  formulaNotice,
  isSqlFormat,
  SET_UTF8,
  undecodedNotice,
  type FormatOptions,
  type Formatter,
  type RowFormat,
} from '../../rows/formats.ts';
import { dataEntries, followEntries, noRowsError, statedColumns, withColumnsOf } from '../../rows/read.ts';
import type { RawBatch } from '../../rows/row.ts';
import { RowScan } from '../../rows/scan.ts';

export interface ExportOptions {
  format: RowFormat | ((options: FormatOptions) => Formatter);
  columns?: readonly string[];
  where?: readonly Condition[];
  /** These two count rows that pass the conditions. */
  offset?: number;
  limit?: number;
  withChildren?: boolean;
  /** Passes over damage, and reports it as a loss. */
  salvage?: boolean;
  /** Leaves out the rows that the pass over a plain dump has not come to, so that a pipe can go on to other tables. */
  knownRowsOnly?: boolean;
}

/** Filters, cuts and formats the batches of one table. */
class Exporter {
  written = 0;
  undecoded = false;
  readonly formatter: Formatter;
  private readonly filter: RowFilter | undefined;
  private readonly picked: number[] | undefined;
  private toSkip: number;

  constructor(
    private readonly archive: Archive,
    private readonly table: Table,
    readonly columns: readonly Column[],
    private readonly options: ExportOptions,
  ) {
    const { format, where = [], offset = 0 } = options;
    const catalog = catalogOf(archive);
    this.toSkip = offset;
    this.filter = where.length > 0 ? createFilter(catalog, table, columns, where) : undefined;
    this.picked = options.columns?.map((name) => findColumn(table, columns, name));
    const shown = this.picked?.map((position) => columns[position]!) ?? columns;
    const formatting = { table, columns: formatColumns(catalog, table, shown) };
    this.formatter = typeof format === 'string' ? createFormatter(format, formatting) : format(formatting);
  }

  get full(): boolean {
    return this.written >= (this.options.limit ?? Infinity);
  }

  *start(): Generator<Uint8Array> {
    if (isSqlFormat(this.options.format)) yield toUtf8(SET_UTF8);
    yield this.formatter.start();
  }

  take(batch: RawBatch): Uint8Array {
    const all = withColumnsOf(this.archive, this.table, batch, this.columns).bytes;
    const matches = this.filter?.(all);
    const count = matches?.positions.length ?? batch.count;
    const skipped = Math.min(this.toSkip, count);
    const wanted = Math.min(count - skipped, (this.options.limit ?? Infinity) - this.written);
    this.toSkip -= skipped;
    this.written += wanted;
    this.undecoded ||= batch.undecoded;
    let bytes = matches?.bytes ?? all;
    if (wanted < count) bytes = sliceRows(bytes, wanted > 0 ? skipped : 0, wanted);
    return this.formatter.raw(this.picked ? pickColumns(bytes, this.picked) : bytes);
  }
}

function refuseIfRowless(archive: Archive, table: Table, options: ExportOptions): void {
  if (table.partitioned && table.children.length === 0) return;
  if (dataEntries(archive, table, options).length > 0) return;
  if (table.descendants.some((child) => child.data.length > 0)) {
    throw new DumpError(
      'usage',
      `${table.qualifiedName} has no rows of its own: they are in ${childrenOf(table)}.`,
      {
        hint: 'Export it with its children.',
      },
    );
  }
  throw archive.problems[0] ?? noRowsError(table);
}

function childrenOf(table: Table): string {
  return plural(table.children.length, table.partitioned ? 'partition' : 'child table');
}

/** Damage is thrown after the rows before it, and leaves the output without its ending, unless it is salvaged. */
export async function* exportRows(
  archive: Archive,
  table: Table,
  options: ExportOptions,
  job: Job = {},
): AsyncGenerator<Uint8Array> {
  const { withChildren, salvage, format } = options;
  const name = table.qualifiedName;
  refuseIfRowless(archive, table, options);

  const stated = statedColumns(table, { withChildren });
  let exporter = stated && new Exporter(archive, table, stated, options);
  if (exporter) yield* exporter.start();
  const entries = options.knownRowsOnly
    ? dataEntries(archive, table, options)
    : followEntries(archive, table, { ...job, withChildren });
  for await (const entry of exporter?.full ? [] : entries) {
    try {
      for await (const batch of new RowScan(archive, entry, { ...job, ahead: true }).batches()) {
        if (!exporter) yield* (exporter = new Exporter(archive, table, batch.columns, options)).start();
        yield exporter.take(batch);
        if (exporter.full) break;
      }
    } catch (error) {
      if (!salvage || !spoilsOneTable(error)) throw error;
      const unsure =
        error.code === 'checksum' || error.code === 'corrupt' ? ', and some before it may be wrong' : '';
      const message = `${error.describe()} Rows after that are lost${unsure}.`;
      job.onNotice?.({ code: 'salvaged', kind: 'loss', message });
    }
    if (exporter?.full) break;
  }
  if (!exporter) yield* (exporter = new Exporter(archive, table, storedColumns(table), options)).start();
  yield exporter.formatter.end();

  if (exporter.formatter.sawFormula()) job.onNotice?.(formulaNotice(`a cell of ${name}`));
  if (exporter.undecoded) job.onNotice?.(undecodedNotice(name, format));
  if (!withChildren && table.children.length > 0) {
    job.onNotice?.({
      code: 'children',
      message: `The rows of ${childrenOf(table)} of ${name} are left out.`,
    });
  }
}
