import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { closureNotices, closureOf, describeKey } from './dependencies.ts';
import { isDatabase } from './entry-types.ts';
import { withFamilies } from './family.ts';
import type { ScriptOptions } from './options.ts';
import { writeScript } from './script.ts';
import { entryById, select } from './selection.ts';

/** A choice as people make it in a tree. With neither `ids` nor `schemas`, it is the whole archive. */
export interface Extraction extends Pick<
  ScriptOptions,
  'utf8' | 'noOwner' | 'noPrivileges' | 'salvage' | 'restrictKey'
> {
  /** Each comes with what lies beneath it: a table with its partitions, rows, indexes, triggers and so on. */
  ids?: readonly number[];
  schemas?: readonly string[];
  /** In a pg_dumpall file, the database that is meant. */
  database?: string;
  /** Both, unless given. */
  content?: 'definition' | 'data' | 'both';
  /** Adds all that is needed to load into an empty database, and leaves out foreign keys that could not hold. */
  withDependencies?: boolean;
  /** The same, but brings the tables that the foreign keys refer to. */
  withReferenced?: boolean;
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
  const closure = closureOf(archive, picked);
  const present = new Set(closure.tables);
  const added = closureOf(archive, picked, true).tables.filter((table) => !present.has(table));
  return {
    keys: closure.omittedKeys.map(describeKey),
    tables: added
      .filter((table) => !table.isPartition || !added.includes(table.parents[0]!))
      .map((table) => table.qualifiedName),
  };
}

/** Says an extraction in pg_restore's terms. */
export async function optionsFor(
  archive: Archive,
  extraction: Extraction,
  job: Job = {},
): Promise<ScriptOptions> {
  const { ids, schemas, content = 'both', withDependencies, withReferenced, ...shared } = extraction;
  const options: ScriptOptions = {
    ...shared,
    noSchema: content === 'data',
    noData: content === 'definition',
    noStatistics: content !== 'both',
  };
  if (!ids && !schemas) return options;

  await archive.load(job);
  const picked = pick(archive, extraction);
  let entries: Entry[];
  if (withDependencies || withReferenced) {
    const closure = closureOf(archive, picked, withReferenced);
    for (const notice of closureNotices(closure, options)) job.onNotice?.(notice);
    entries = closure.entries;
  } else {
    const family = withFamilies(archive, picked);
    entries = archive.entries.filter((entry) => family.has(entry));
  }
  return {
    ...options,
    list: entries.map(({ id }) => id),
    create: entries.some(({ type }) => isDatabase(type)),
  };
}

/** Widens what pg_restore's filters choose to all that it needs. The options that leave things out still apply. */
export async function addDependencies(
  archive: Archive,
  options: ScriptOptions,
  withReferenced: boolean,
  job: Job = {},
): Promise<ScriptOptions> {
  await archive.load(job);
  const { list, schemas, excludedSchemas, tables, indexes, functions, triggers, ...rest } = options;
  const names = { schemas, excludedSchemas, tables, indexes, functions, triggers };
  if (!list && !Object.values(names).some((filter) => filter?.length)) return options;

  const picked = select(archive, { ...names, list, strictNames: true }).map(({ entry }) => entry);
  const closure = closureOf(archive, picked, withReferenced);
  for (const notice of closureNotices(closure, options)) job.onNotice?.(notice);
  if (closure.omittedKeys.some(({ target }) => target) && !options.noSchema) {
    const message = 'To keep foreign keys, bring the tables that they refer to with --with-referenced.';
    job.onNotice?.({ code: 'with-referenced', message });
  }
  return { ...rest, list: closure.entries.map(({ id }) => id) };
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
