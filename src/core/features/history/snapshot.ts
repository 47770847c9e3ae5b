import type { Archive } from '../../archive/archive.ts';
import { MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { catalogOf, type Catalog } from '../../catalog/catalog.ts';
import type { Column, Table, TableName } from '../../catalog/model.ts';
import { decodeFields } from '../../rows/copy-text.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { noRowsError, readRaw, rowColumns } from '../../rows/read.ts';
import { withPartitions } from '../../script/family.ts';

const MAX_BYTES = 256 * MiB;
/** What a field costs beyond its text. */
const FIELD_COST = 32;

export interface HistoryTable extends TableName {
  /** Adds the tables that inherit from it. Its partitions are always part of it. */
  withChildren?: boolean;
}

/** Some rows of a table, as one dump has them. */
export interface Snapshot {
  catalog: Catalog;
  table: Table;
  columns: readonly Column[];
  /** As a raw batch spells their fields. */
  rows: string[][];
}

/** Reads the same table from one dump after another, within one budget of memory. */
export class SnapshotReader {
  private used = 0;

  constructor(
    private readonly choice: HistoryTable,
    private readonly job: Job,
  ) {}

  /** Reads to the table's end, so that damage cannot pass for a missing row. `filterFor` may give nothing, for all rows. */
  async read(
    archive: Archive,
    filterFor: (empty: Snapshot) => Promise<RowFilter | undefined> | RowFilter,
  ): Promise<Snapshot> {
    const { job } = this;
    await archive.load(job);
    const catalog = catalogOf(archive);
    const table = this.findTable(archive);
    const isHypertable = table.children.some(({ schema }) => schema === '_timescaledb_internal');
    const options = { ...job, withChildren: this.choice.withChildren || table.partitioned || isHypertable };
    const snapshot = {
      catalog,
      table,
      columns: await rowColumns(archive, table, options),
      rows: [] as string[][],
    };
    const filter = await filterFor(snapshot);
    for await (const batch of readRaw(archive, table, options)) {
      await yieldToForeground(job);
      const { bytes } = filter ? await filter(batch.bytes, job) : batch;
      const rows = decodeFields(bytes, snapshot.columns.length);
      this.spend(bytes.length + rows.length * snapshot.columns.length * FIELD_COST);
      for (const fields of rows) snapshot.rows.push(fields);
    }
    return snapshot;
  }

  private findTable(archive: Archive): Table {
    const [damage] = archive.problems;
    const catalog = catalogOf(archive);
    if (damage && catalog.matching(this.choice).length === 0) throw damage;
    const table = catalog.find(this.choice);
    const lacking = withPartitions(table).find(({ data, partitioned }) => !partitioned && data.length === 0);
    if (lacking) throw damage ?? noRowsError(lacking);
    // Whole partitions may be among the entries that are lost.
    if (damage && (table.partitioned || this.choice.withChildren)) throw damage;
    return table;
  }

  private spend(bytes: number): void {
    if ((this.used += bytes) <= MAX_BYTES) return;
    throw new DumpError('limit', `The rows that match take more than ${formatBytes(MAX_BYTES)}.`, {
      hint: 'Choose fewer rows, or compare two dumps with diff.',
    });
  }
}
