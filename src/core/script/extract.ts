import type { Archive } from '../archive/archive.ts';
import { entryById, type Entry } from '../archive/entry.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { closureNotices, closureOf, describeKey, type Closure } from './closure.ts';
import { creatingSchemas } from './edits.ts';
import { isDatabase, isLargeObjectEntry } from './entry-types.ts';
import { withFamilies } from './family.ts';
import { withSearchPaths } from './load-time.ts';
import { mayHoldObject, oidColumns, oidsIn } from './oid-columns.ts';
import type { ScriptOptions } from './options.ts';
import { writeScript } from './script.ts';
import { select } from './selection.ts';
import type { Reach, Widening } from './settings.ts';
import { asCopy } from './table-copy.ts';

/** A choice as people make it in a tree. With neither `ids` nor `schemas`, it is the whole archive. */
export interface Extraction
  extends
    Widening,
    Pick<
      ScriptOptions,
      | 'utf8'
      | 'noOwner'
      | 'noPrivileges'
      | 'salvage'
      | 'restrictKey'
      | 'targetVersion'
      | 'renamedSchemas'
      | 'excludedExtensions'
      | 'excludedTableData'
    > {
  /** Each comes with what lies beneath it: a table with its partitions, rows, indexes, triggers and so on. */
  ids?: readonly number[];
  schemas?: readonly string[];
  /** In a pg_dumpall file, the database that is meant. */
  database?: string;
  /** Both, unless given. */
  content?: 'definition' | 'data' | 'both';
}

export async function* extractSql(archive: Archive, extraction: Extraction, job: Job = {}): ByteStream {
  yield* writeScript(archive, await optionsFor(archive, extraction, job), job);
}

/** The foreign keys that `withDependencies` leaves out, and the tables that `withReferenced` adds to keep them. */
export async function omittedKeys(
  archive: Archive,
  extraction: Extraction,
  job: Job = {},
): Promise<{ keys: string[]; tables: string[] }> {
  await archive.load(job);
  const picked = pick(archive, extraction);
  const closure = closureOf(archive, picked, { withChildren: extraction.withChildren });
  const present = new Set(closure.tables);
  const added = closureOf(archive, picked, { ...extraction, withReferenced: true }).tables.filter(
    (table) => !present.has(table),
  );
  return {
    keys: closure.omittedKeys.map(describeKey),
    tables: added
      .filter((table) => !table.isPartition || !added.includes(table.parents[0]!))
      .map((table) => table.qualifiedName),
  };
}

/** The tables that inherit from the chosen ones, and that only `withChildren` brings. */
export async function omittedChildren(
  archive: Archive,
  extraction: Extraction,
  job: Job = {},
): Promise<string[]> {
  await archive.load(job);
  return closureOf(archive, pick(archive, extraction)).omittedChildren.map((table) => table.qualifiedName);
}

/** Says an extraction in pg_restore's terms. */
export async function optionsFor(
  archive: Archive,
  extraction: Extraction,
  job: Job = {},
): Promise<ScriptOptions> {
  const {
    ids,
    schemas,
    content = 'both',
    withDependencies,
    withReferenced,
    withChildren,
    as,
    ...shared
  } = extraction;
  const options: ScriptOptions = {
    ...shared,
    noSchema: content === 'data',
    noData: content === 'definition',
    noStatistics: content !== 'both',
  };
  if (!ids && !schemas) return options;

  await archive.load(job);
  if (as !== undefined) return asCopy(archive, { ...options, list: ids }, { as, withChildren }, job);
  const picked = pick(archive, extraction);
  const create = picked.some(({ type }) => isDatabase(type));
  if (withDependencies || withReferenced || withChildren)
    return (await standalone(archive, picked, { ...options, create }, extraction, job)).options;
  const family = withFamilies(archive, picked);
  return {
    ...options,
    create,
    list: archive.entries.filter((entry) => family.has(entry)).map(({ id }) => id),
  };
}

/** Options for a script that loads into an empty database. */
async function standalone(
  archive: Archive,
  picked: readonly Entry[],
  options: ScriptOptions,
  reach: Reach,
  job: Job,
): Promise<{ options: ScriptOptions; closure: Closure }> {
  const closure = closureOf(archive, picked, reach);
  for (const notice of closureNotices(closure, options)) job.onNotice?.(notice);
  const { entries, tables } = closure;
  const home = entries.filter(({ hasData }) => hasData).at(-1)?.database;
  const objects = options.noData
    ? []
    : archive.entries.filter((entry) => entry.database === home && isLargeObjectEntry(entry));
  const holders =
    objects.length > 0 && !entries.some((entry) => isLargeObjectEntry(entry))
      ? tables.filter((table) => oidColumns(archive, { table, columns: table.columns }).length > 0)
      : [];
  // The rows of a pipe cannot be read ahead for their OIDs, so all objects come.
  const largeObjects =
    holders.length > 0 && !archive.isReadOnce ? await oidsIn(archive, holders, job) : undefined;
  const named =
    holders.length > 0 ? objects.filter((entry) => !largeObjects || mayHoldObject(entry, largeObjects)) : [];
  const afterData = entries.findLastIndex(({ hasData }) => hasData) + 1;
  const list = [...entries.slice(0, afterData), ...named, ...entries.slice(afterData)];
  const edits = [...(options.edits ?? []), withSearchPaths(archive, closure.runAtLoad, job)];
  const renamed = options.renamedSchemas ?? {};
  edits.push(creatingSchemas((schema) => !Object.hasOwn(renamed, schema)));
  return { options: { ...options, list: list.map(({ id }) => id), largeObjects, edits }, closure };
}

/** Widens what pg_restore's filters choose to all that it needs. The options that leave things out still apply. */
export async function widened(
  archive: Archive,
  options: ScriptOptions,
  widening: Widening,
  job: Job = {},
): Promise<ScriptOptions> {
  const { as, withDependencies, withReferenced, withChildren } = widening;
  if (as !== undefined) return asCopy(archive, options, { as, withChildren }, job);
  if (!withDependencies && !withReferenced && !withChildren) return options;
  await archive.load(job);
  const { list, schemas, excludedSchemas, tables, indexes, functions, triggers, ...rest } = options;
  const names = { schemas, excludedSchemas, tables, indexes, functions, triggers };
  if (!list && !Object.values(names).some((filter) => filter?.length)) return options;

  const picked = select(archive, { ...names, list, strictNames: true }).map(({ entry }) => entry);
  const { closure, options: wide } = await standalone(archive, picked, rest, widening, job);
  if (closure.omittedChildren.length > 0 && !options.noData)
    job.onNotice?.({ code: 'with-children', message: 'To bring child tables, add --with-children.' });
  if (closure.omittedKeys.some(({ target }) => target) && !options.noSchema) {
    const message = 'To keep foreign keys, bring the tables that they refer to with --with-referenced.';
    job.onNotice?.({ code: 'with-referenced', message });
  }
  return wide;
}

function pick(archive: Archive, { ids = [], schemas = [], database, content }: Extraction): Entry[] {
  const byId = ids.map((id) => {
    const entry = entryById(archive, id);
    // Rows have no definition but their table's.
    const wantsTable = content === 'definition' && entry.type === 'TABLE DATA';
    return (wantsTable ? catalogOf(archive).tableOf(entry)?.definition : undefined) ?? entry;
  });
  const inSchemas = (entry: Entry): boolean =>
    (database === undefined || entry.database === database) &&
    schemas.includes(entry.type === 'SCHEMA' ? entry.name : entry.schema);
  return schemas.length > 0 ? [...byId, ...archive.entries.filter(inSchemas)] : byId;
}
