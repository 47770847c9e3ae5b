import type { Archive } from '../../core/archive/archive.ts';
import type { Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { Table } from '../../core/catalog/model.ts';
import { withTableRows, type ExportOptions } from '../../core/features/export/export.ts';
import type { DuckDb } from '../../core/features/query/duckdb.ts';
import { writeParquet } from '../../core/features/query/parquet.ts';
import { Relation } from '../../core/features/query/relation.ts';
import { StoredTable } from '../../core/features/query/stored-table.ts';
import { declaredColumns } from '../../core/features/query/table-store.ts';
import { columnsNamed } from '../../core/rows/columns.ts';
import { bytesOf } from '../../core/rows/writer.ts';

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
    const relation = Relation.of(database, new StoredTable(database, rows.subject, columns, stored, []));
    try {
      yield* writeParquet(relation, job);
    } finally {
      await relation.drop();
    }
  });
}
