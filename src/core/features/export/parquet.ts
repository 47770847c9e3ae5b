import type { Archive } from '../../archive/archive.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { Table } from '../../catalog/model.ts';
import { columnsNamed } from '../../rows/columns.ts';
import { bytesOf } from '../../rows/writer.ts';
import type { DuckDb } from '../query/duckdb.ts';
import { writeParquet } from '../query/parquet.ts';
import { Relation } from '../query/relation.ts';
import { StoredTable } from '../query/stored-table.ts';
import { declaredColumns } from '../query/table-store.ts';
import { withTableRows, type ExportOptions } from './export.ts';

/** The rows that `exportRows` would write, as Parquet. All are read first, since any of them can settle a type. */
export function exportParquet(
  database: DuckDb,
  archive: Archive,
  table: Table,
  options: ExportOptions,
  job: Job = {},
): ByteStream {
  return withTableRows(archive, table, options, job, async function* (rows) {
    const names = rows.columns.map(({ name }) => name);
    const stored = await database.load(bytesOf(rows, job), names.length, job);
    const columns = declaredColumns(archive, table, columnsNamed(table, names));
    const relation = Relation.of(new StoredTable(database, rows.subject, columns, stored));
    try {
      yield* writeParquet(relation, job);
    } finally {
      await relation.drop();
    }
  });
}
