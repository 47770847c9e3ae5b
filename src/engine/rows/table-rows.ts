import type { Notice } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { exportRows } from '../../core/features/export/export.ts';
import { createFilter } from '../../core/features/filter/filter.ts';
import { formatColumns, type FormatColumn } from '../../core/rows/formats.ts';
import { RowIndex } from '../../core/rows/row-index.ts';
import type { Origin as StoredOrigin } from '../../core/rows/row.ts';
import type { Column, Origin, RowSetKinds } from '../../protocol/rows.ts';
import type { DumpSession } from '../dump-session.ts';
import { columnKind, type RowSet } from './row-set.ts';

/** The rows of a table, with or without its children's, that pass some conditions. */
export async function openTableRows(
  session: DumpSession,
  spec: RowSetKinds['table'],
  job: Job,
): Promise<RowSet> {
  const { archive } = session;
  const { withChildren, where = [] } = spec;
  const catalog = catalogOf(archive);
  const table = session.table(spec.table);
  const notices: Notice[] = [];
  const noting = { ...job, onNotice: (notice: Notice) => void notices.push(notice) };
  const index = await RowIndex.open(
    archive,
    table,
    { withChildren, filterFor: (columns) => createFilter(archive, table, columns, spec, noting) },
    job,
  );
  const filtered = where.length > 0;
  const formatted = formatColumns(catalog, table, index.columns);

  return {
    columns: formatted.map((column, at) => describeColumn(table, column, index.columns[at]!.type)),
    formatting: { table, columns: formatted },
    notices,
    get rows() {
      return index.rows;
    },
    get final() {
      return index.complete;
    },
    get pageable() {
      return filtered ? index.rows : Infinity;
    },
    get damage() {
      return index.error;
    },
    async count({ signal, onProgress }) {
      const task = filtered ? 'Filtering' : 'Indexing';
      await index.build({ signal, onProgress: (progress) => onProgress?.({ ...progress, task }) });
      session.changed();
    },
    async page(start, count, pageJob) {
      const { rows, fields, numbers, origins } = await index.page(start, count, pageJob);
      const described = origins.map((origin) => describeOrigin(session, origin));
      return { rows, fields, sourceRows: filtered ? numbers : undefined, origins: described };
    },
    find: (request, findJob) => index.find(request, findJob),
    export: (format, { salvage, ...exportJob }) =>
      exportRows(archive, table, { ...spec, format, salvage }, exportJob),
    close: () => index.close(),
  };
}

function describeColumn(table: Table, { name, category }: FormatColumn, type = ''): Column {
  const targets = table.foreignKeys.filter((key) => key.columns.includes(name)).map((key) => key.targetName);
  return {
    name,
    type,
    kind: columnKind(category),
    primaryKey: table.primaryKey?.columns.includes(name) || undefined,
    refersTo: [...new Set(targets)].join(', ') || undefined,
  };
}

function describeOrigin({ archive }: DumpSession, { entry, start, end }: StoredOrigin): Origin {
  const origin: Origin = {
    table: entry.qualifiedName,
    file: archive.knownExtent(entry)?.file,
    offsets: [start.offset, end.offset - 1],
  };
  // A cursor at the end of a chunk has not yet entered the next, where the bytes after it are.
  if (end.chunk)
    origin.chunks = [Math.min((start.chunk ?? 0) + (start.chunkLeft ? 0 : 1), end.chunk), end.chunk];
  return origin;
}
