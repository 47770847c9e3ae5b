import type { Archive } from '../archive/archive.ts';
import type { Job } from '../base/job.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { timescaleOf } from '../rows/scan.ts';
import type { ScriptOptions } from './options.ts';
import { DATA, select } from './selection.ts';

/** A hypertable's own data is empty, so a script of a part of the dump must say which of its rows it lacks. */
export async function noteHypertables(archive: Archive, options: ScriptOptions, job: Job): Promise<void> {
  const catalog = catalogOf(archive);
  const timescale = timescaleOf(archive);
  const chosen = select(archive, { ...options, strictNames: false });
  const filled = new Set(
    chosen.flatMap(({ entry, parts }) => (parts & DATA && entry.hasData && catalog.tableOf(entry)) || []),
  );
  const isInternal = ({ schema }: { schema: string }): boolean => schema.startsWith('_timescaledb_');
  if (catalog.tables.every((table) => !isInternal(table) || table.data.length === 0 || filled.has(table)))
    return;
  const messages = new Set<string>();
  for (const table of filled) {
    const notice = timescale.concerns(table) && (await timescale.noticeFor(table, job));
    if (notice && !messages.has(notice.message)) {
      messages.add(notice.message);
      job.onNotice?.({ ...notice, kind: 'loss', message: `${notice.message} They are not in this script.` });
    }
    if (!options.list && table.children.some((child) => isInternal(child) && !filled.has(child))) {
      const message = `The rows of ${table.qualifiedName} are in child tables, which --with-children brings.`;
      job.onNotice?.({ code: 'rows-in-children', message });
    }
  }
}
