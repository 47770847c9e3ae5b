import type { Archive } from '../../core/archive/archive.ts';
import { NO_BYTES } from '../../core/base/bytes.ts';
import type { Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { Table } from '../../core/catalog/model.ts';
import { exportRows, type ExportOptions } from '../../core/features/export/export.ts';
import type { DuckDb } from '../../core/features/query/duckdb.ts';
import { writeParquet } from '../../core/features/query/parquet.ts';
import { Relation } from '../../core/features/query/relation.ts';
import { StoredTable } from '../../core/features/query/stored-table.ts';
import { declaredColumns } from '../../core/features/query/table-store.ts';
import { columnsNamed } from '../../core/rows/columns.ts';
import type { FormatOptions, Formatter } from '../../core/rows/formats.ts';

const UNCHANGED: Formatter = {
  start: () => NO_BYTES,
  raw: (bytes) => bytes,
  end: () => NO_BYTES,
  sawFormula: () => false,
};

/** The rows that `exportRows` would write, as Parquet. All are read first, since any of them can settle a type. */
export async function* exportParquet(
  database: DuckDb,
  archive: Archive,
  table: Table,
  options: Omit<ExportOptions, 'format'>,
  job: Job = {},
): ByteStream {
  let names: string[] = [];
  const format = ({ columns }: FormatOptions): Formatter => {
    names = columns.map(({ name }) => name);
    return UNCHANGED;
  };
  const rows = exportRows(archive, table, { ...options, format }, job);
  await rows.next(); // The format's start, which is empty, and by which the columns are known.
  const stored = await database.load(rows, names.length, job).finally(() => rows.return(undefined));
  const columns = declaredColumns(archive, table, columnsNamed(table, names));
  const relation = Relation.of(database, new StoredTable(database, table.qualifiedName, columns, stored, []));
  try {
    yield* writeParquet(relation, job);
  } finally {
    await relation.drop();
  }
}
