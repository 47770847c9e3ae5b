import type { Archive } from '../../archive/archive.ts';
import type { Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { badRowsError, isOnlyBadRows } from '../../rows/bad-rows.ts';
import { findColumn, storedColumns } from '../../rows/columns.ts';
import { pickColumns, pickRows, sliceRows } from '../../rows/copy-text.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { formatColumns, isSqlFormat, type RowFormat } from '../../rows/formats.ts';
import { bytesWithoutTags, losslessEncoding } from '../../rows/lossless.ts';
import { dataEntries, followEntries, noRowsError, statedColumns, withColumnsOf } from '../../rows/read.ts';
import type { RawBatch } from '../../rows/row.ts';
import { RowScan, type ScanOptions } from '../../rows/scan.ts';
import { writeRows, type RowStream, type WriteJob } from '../../rows/writer.ts';
import { createFilter, mayRead, type FilterOptions } from '../filter/filter.ts';

export interface ExportOptions extends FilterOptions, Pick<ScanOptions, 'keepsNothing'> {
  columns?: readonly string[];
  /** These two count rows that pass the conditions. */
  offset?: number;
  limit?: number;
  withChildren?: boolean;
  /** Passes over damage, and reports it as a loss. */
  salvage?: boolean;
  /** Leaves out the rows that the pass over a plain dump has not come to, so that a pipe can go on to other tables. */
  knownRowsOnly?: boolean;
  lossless?: Encoding;
}

function refuseIfRowless(archive: Archive, table: Table, options: ExportOptions): void {
  if (table.partitioned && table.children.length === 0) return;
  if (dataEntries(archive, table, options).length > 0) return;
  if (table.descendants.some((child) => child.data.length > 0)) {
    const message = `${table.qualifiedName} has no rows of its own: they are in ${childrenOf(table)}.`;
    throw new DumpError('usage', message, { hint: 'Export it with its children: --with-children.' });
  }
  throw archive.problems[0] ?? noRowsError(table);
}

function childrenOf(table: Table): string {
  return plural(table.children.length, table.partitioned ? 'partition' : 'child table');
}

/** Damage is thrown after the rows before it, and leaves the output without its ending, unless it is salvaged. */
export function exportRows(
  archive: Archive,
  table: Table,
  options: ExportOptions & { format: RowFormat },
  job: WriteJob = {},
): ByteStream {
  const lossless = isSqlFormat(options.format) && !job.asText ? losslessEncoding(archive) : undefined;
  const keepsNothing = options.format === 'csv';
  return withTableRows(archive, table, { ...options, lossless, keepsNothing }, job, (rows) =>
    writeRows(rows, options.format, job),
  );
}

/** Hands the chosen rows and columns of a table to `use`, and passes on what that makes of them. */
export async function* withTableRows<T>(
  archive: Archive,
  table: Table,
  options: ExportOptions,
  job: Job,
  use: (rows: RowStream) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const { withChildren, lossless, offset = 0, limit = Infinity } = options;
  const catalog = catalogOf(archive);
  const subject = table.qualifiedName;
  refuseIfRowless(archive, table, options);

  const scan = scanEntries(archive, table, options, job);
  const next = async (): Promise<RawBatch | undefined> => (await scan.next()).value ?? undefined;
  try {
    const stated = statedColumns(table, { withChildren });
    // INSERTs without a column list show their columns only in a row.
    const first = stated ? undefined : await next();
    const columns = stated ?? first?.columns ?? storedColumns(table);
    const filter = await createFilter(archive, table, columns, options, job);
    const picked = options.columns?.map((name) => findColumn(table, columns, name));

    async function* batches(): RowStream['batches'] {
      let [toSkip, left] = [offset, limit];
      for (let peeked = first; left > 0; peeked = undefined) {
        const batch = peeked ?? (await next());
        if (!batch) return;
        const all = withColumnsOf(archive, table, batch, columns).bytes;
        const matches = await filter?.(bytesWithoutTags(all, lossless), job);
        const count = matches?.positions.length ?? batch.count;
        const skipped = Math.min(toSkip, count);
        const wanted = Math.min(count - skipped, left);
        toSkip -= skipped;
        left -= wanted;
        let bytes = !matches ? all : lossless ? pickRows(all, matches.positions) : matches.bytes;
        if (wanted < count) bytes = sliceRows(bytes, wanted > 0 ? skipped : 0, wanted);
        yield { bytes: picked ? pickColumns(bytes, picked) : bytes, undecoded: batch.undecoded };
      }
    }
    const shown = picked?.map((position) => columns[position]!) ?? columns;
    yield* use({
      subject,
      table,
      columns: formatColumns(catalog, table, shown),
      batches: batches(),
      lossless,
    });
  } finally {
    await scan.return();
  }
  if (!withChildren && table.children.length > 0) {
    const message = `The rows of ${childrenOf(table)} of ${subject} are left out. To take them too, add --with-children.`;
    job.onNotice?.({ code: 'children', message });
  }
}

async function* scanEntries(
  archive: Archive,
  table: Table,
  options: ExportOptions,
  job: Job,
): AsyncGenerator<RawBatch, void> {
  const entries = options.knownRowsOnly
    ? dataEntries(archive, table, options)
    : followEntries(archive, table, { ...job, withChildren: options.withChildren });
  const { columns, where = [] } = options;
  const isUsed =
    columns &&
    ((name: string): boolean =>
      columns.some((it) => it.toLowerCase() === name.toLowerCase()) || mayRead(table, where, name));
  for await (const entry of entries) {
    const scan = new RowScan(archive, entry, {
      ...job,
      ahead: true,
      keepsNothing: options.keepsNothing,
      skipsBadRows: options.salvage,
      lossless: options.lossless,
      isUsed,
    });
    let damage: DumpError | undefined;
    try {
      yield* scan.batches();
    } catch (error) {
      if (!options.salvage || !spoilsOneTable(error)) throw error;
      damage = error;
    } finally {
      // A limit can end the reading before the error is thrown.
      damage ??= scan.assembler.bad && badRowsError(entry, scan.assembler.bad);
      if (damage)
        job.onNotice?.({ code: 'salvaged', kind: 'loss', message: `${damage.describe()} ${fateOf(damage)}` });
    }
  }
}

function fateOf(damage: DumpError): string {
  const { code, details } = damage;
  if (isOnlyBadRows(damage)) return `${plural(details.badRows!, 'row is', 'rows are')} left out.`;
  const unsure = code === 'checksum' || code === 'corrupt' ? ', and some before it may be wrong' : '';
  return `Rows after that are lost${unsure}.`;
}
