import type { Archive } from '../../archive/archive.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { safeStem } from '../../base/safe-name.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { lineage } from '../../catalog/relations.ts';
import { notSeekable } from '../../io/source.ts';
import type { RowFormat } from '../../rows/formats.ts';

export interface TableChoice {
  /** Every table, if there are none. */
  names: readonly string[];
  schema?: string;
  withChildren?: boolean;
  /** One table is written, so its export may read on to the end of the dump. */
  isSingle: boolean;
  /** The dump can be read only once. */
  piped: boolean;
}

const EXTENSIONS: Partial<Record<string, string>> = {
  excel: 'csv',
  insert: 'sql',
  copy: 'sql',
  table: 'txt',
  markdown: 'md',
};

/** Gives out file names that are safe on every system, and distinct even where case does not count. */
export function fileNamer(
  format: RowFormat | 'parquet',
): (table: Pick<Table, 'qualifiedName' | 'database'>) => string {
  const taken = new Set<string>();
  return ({ database, qualifiedName }) => {
    const stem = safeStem(database === undefined ? qualifiedName : `${database}.${qualifiedName}`);
    for (let copy = 1; ; copy++) {
      const name = `${stem}${copy > 1 ? `-${copy}` : ''}.${EXTENSIONS[format] ?? format}`;
      const folded = name.toLowerCase().toUpperCase();
      if (taken.has(folded)) continue;
      taken.add(folded);
      return name;
    }
  };
}

/** The tables whose file can hold all columns of these rows, from the top down. */
function holdersOf(table: Table): Table[] {
  const above = (child: Table): Table[] =>
    child.parents.filter((parent) => child.isPartition || parent.columns.length === child.columns.length);
  return [...lineage(table, above)].reverse();
}

function cameLater(what: string): DumpError {
  return notSeekable(`${what} later in this script, which the output does not reflect.`);
}

/** In file order, and from a pipe as they go by, so that one pass is enough. Ends with notices of what damage may hide. */
export async function* tablesToExport(
  archive: Archive,
  choice: TableChoice,
  job: Job,
): AsyncGenerator<Table> {
  const { names, schema, withChildren, isSingle, piped } = choice;
  const catalog = catalogOf(archive);
  const named = (): Table[] => names.map((table) => catalog.find({ table, schema }));
  const inSchema = (table: Table): boolean => schema === undefined || (table.schema || 'public') === schema;
  const isChosen = (table: Table): boolean =>
    names.length === 0
      ? inSchema(table)
      : names.some((name) => catalog.matching({ table: name, schema }).includes(table));

  /** With the last entry of each that was known when it was read. */
  const done = new Map<Table, number>();
  if (!piped || (withChildren && !isSingle)) await archive.load(job);
  const known = archive.loaded && names.length > 0 ? new Set(named()) : undefined;
  for await (const entry of archive.walk(job)) {
    const owner = entry.type === 'TABLE DATA' ? catalog.tableOf(entry) : undefined;
    if (!owner) continue;
    if (entry.id > (done.get(owner) ?? Infinity)) throw cameLater(`More rows of ${owner.qualifiedName} come`);
    const line =
      !withChildren || known
        ? [owner]
        : isSingle
          ? [...lineage(owner, ({ parents }) => parents)]
          : holdersOf(owner);
    const table = line.find((candidate) => known?.has(candidate) ?? isChosen(candidate));
    if (!table || done.has(table)) continue;
    if (!known) for (const name of names) if (catalog.matching({ table: name, schema }).length > 1) named();
    // A single export reads on to the end of the script by itself.
    done.set(table, isSingle || withChildren ? Infinity : table.data.at(-1)!.id);
    yield table;
    if (isSingle) break;
  }
  await archive.load(job);
  if (isSingle && done.size > 0 && !done.has(named()[0]!))
    throw cameLater(`Another definition of ${names[0]} comes`);
  // Those with no data of their own: export says why, or reads their children.
  yield* named().filter((table) => !done.has(table));
  if (done.size === 0 && names.length === 0)
    throw new DumpError('not-found', 'There is no table data to export.');
  // In a script, damage anywhere may have been rows of any table.
  if (names.length > 0 && archive.hasToc) return;
  for (const problem of archive.problems)
    job.onNotice?.({
      code: 'damage',
      kind: names.length === 0 ? 'loss' : undefined,
      message: problem.describe(),
    });
}
