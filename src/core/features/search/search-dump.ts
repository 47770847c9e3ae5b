import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { DumpError } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { lineage } from '../../catalog/relations.ts';
import { isOnlyBadRows } from '../../rows/bad-rows.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { RowScan } from '../../rows/scan.ts';
import { maskSecrets } from '../../sql/secrets.ts';
import { byteaDecoders, firstMatchIn } from './binary.ts';
import { matchingCells, type CellHit } from './cells.ts';
import { compilePattern, matchValues, type Match, type Matcher, type SearchQuery } from './pattern.ts';
import { createPrefilter, type Prefilter } from './prefilter.ts';

export interface SearchOptions {
  /** Picks the tables whose rows are searched. Without it, no rows are. */
  tables?: (table: Table) => boolean;
  /** Picks the entries whose names and SQL are searched. Without it, none are. */
  definitions?: (entry: Entry) => boolean;
  /** Whether the large objects belong to what is searched. */
  largeObjects?: boolean;
  /** Looks for text inside `bytea` values and large objects too. */
  binary?: boolean;
  matcher?: Matcher;
}

export type Finding =
  | { kind: 'cells'; table: Table; hits: CellHit[] }
  /** `value` is the entry's SQL, or its name where only that matches. */
  | { kind: 'definition'; entry: Entry; value: string; start: number; end: number }
  /** The first match in an object. `value` is its text, or a part of that. */
  | { kind: 'largeObject'; entry: Entry; oid: number; value: string; start: number; end: number }
  /** Comes last, and names what only `binary` would have searched. */
  | { kind: 'skipped'; what: string }
  /** Without a table, the damage is to large objects or the list of entries. */
  | { kind: 'damage'; table?: Table; error: DumpError };

interface SearchRun extends SearchOptions {
  archive: Archive;
  prefilter: Prefilter | undefined;
  match: (values: string[]) => Promise<Match[]>;
  job: Job;
  skipped: Set<'bytea values' | 'large objects'>;
}

/** How far the search of a table has come. Its rows can lie in several places of a script. */
interface TableSearch {
  table: Table;
  rows: number;
  ended: boolean;
}

const ENTRIES_AT_ONCE = 500;

/** Searches in one forward pass, so it works on a pipe. Damage is a finding, and the search goes on after it. */
export async function* searchDump(
  archive: Archive,
  query: SearchQuery,
  options: SearchOptions,
  job: Job = {},
): AsyncGenerator<Finding> {
  const pattern = compilePattern(query);
  const { matcher = matchValues } = options;
  const match = async (values: string[]): Promise<Match[]> => {
    await yieldToForeground(job);
    return matcher(pattern.expression, values);
  };
  const search: SearchRun = {
    ...options,
    archive,
    prefilter: createPrefilter(pattern),
    match,
    job,
    skipped: new Set(),
  };

  // Where all entries are known, their definitions come first: they are quick, and rows may take hours.
  const definitionsFirst = archive.loaded;
  if (definitionsFirst) yield* searchDefinitions(search);
  if (options.tables) yield* searchData(search, options.tables);
  else await archive.load(job);
  if (!definitionsFirst) yield* searchDefinitions(search);
  for (const error of archive.problems) yield { kind: 'damage', error };
  if (search.skipped.size > 0) yield { kind: 'skipped', what: [...search.skipped].sort().join(' and ') };
}

async function* searchDefinitions({ archive, definitions, match, job }: SearchRun): AsyncGenerator<Finding> {
  const wanted = definitions ? archive.entries.filter((entry) => !entry.hasData && definitions(entry)) : [];
  for (let done = 0; done < wanted.length; done += ENTRIES_AT_ONCE) {
    job.onProgress?.({ task: 'Searching definitions', done, total: wanted.length, unit: 'entries' });
    const entries = wanted.slice(done, done + ENTRIES_AT_ONCE);
    const values = entries.flatMap((entry) => [
      maskSecrets(entry.text('sql'), entry.standardStrings),
      entry.name,
    ]);
    let last: Entry | undefined;
    for (const { index, start, end } of await match(values)) {
      const entry = entries[index >> 1]!;
      if (entry !== last) yield { kind: 'definition', entry, value: values[index]!, start, end };
      last = entry;
    }
  }
}

async function* searchData(search: SearchRun, wanted: (table: Table) => boolean): AsyncGenerator<Finding> {
  const { archive, job } = search;
  const searched = new Map<Table, TableSearch>();
  let before = 0;
  for await (const entry of archive.walk({ ...job, onProgress: undefined })) {
    const table = entry.type === 'TABLE DATA' ? catalogOf(archive).tableOf(entry) : undefined;
    if (table ? !wanted(table) : !(entry.type === 'BLOBS' && search.largeObjects)) continue;
    const state = table && (searched.get(table) ?? { table, rows: 0, ended: false });
    if (state) searched.set(state.table, state);
    if (state?.ended) continue;
    await yieldToForeground(job);
    const task = `Searching ${table?.qualifiedName ?? 'large objects'}`;
    let read = 0;
    const onProgress = ({ done }: { done: number }): void =>
      job.onProgress?.({ task, done: before + (read = done), total: archive.size });
    onProgress({ done: 0 });
    try {
      if (state) yield* searchRows(search, entry, state, { ...job, onProgress });
      else if (search.binary) yield* searchLargeObjects(search, entry, { ...job, onProgress: undefined });
      else search.skipped.add('large objects');
    } catch (error) {
      if (!spoilsOneTable(error)) throw error;
      if (state) state.ended = !isOnlyBadRows(error);
      yield { kind: 'damage', table, error };
    }
    before += archive.knownExtent(entry)?.length ?? read;
  }
}

async function* searchRows(
  search: SearchRun,
  entry: Entry,
  state: TableSearch,
  job: Job,
): AsyncGenerator<Finding> {
  const { archive, binary, prefilter, match } = search;
  const { table } = state;
  const scan = new RowScan(archive, entry, { ...job, ahead: true, keepsNothing: true, skipsBadRows: true });
  for await (const batch of scan.batches()) {
    const decoders = byteaDecoders(archive, table, batch);
    if (decoders && !binary) search.skipped.add('bytea values');
    const numbered = { ...batch, firstRow: state.rows };
    for await (const hits of matchingCells(numbered, prefilter, match, binary ? decoders : undefined))
      yield { kind: 'cells', table, hits };
    state.rows += batch.count;
  }
}

async function* searchLargeObjects(
  { archive, match }: SearchRun,
  entry: Entry,
  job: Job,
): AsyncGenerator<Finding> {
  for await (const { oid, data } of archive.largeObjects(entry, job)) {
    try {
      const found = await firstMatchIn(data.bytes(job), match);
      if (found) yield { kind: 'largeObject', entry, oid, ...found };
    } catch (error) {
      if (!spoilsOneTable(error)) throw error;
      yield { kind: 'damage', error };
    }
  }
}

/** Part of a dump, by names as users type them. With neither field, all of it. */
export interface Scope {
  /** As `name` or `schema.name`. Each comes with its partitions and children. */
  tables?: readonly string[];
  schema?: string;
}

/** A plain dump on a pipe shows its tables only as it goes, so call this again after the search. */
export function checkScope(archive: Archive, { tables = [], schema }: Scope): void {
  if (archive.loaded) for (const table of tables) catalogOf(archive).find({ table, schema });
}

/** The options that search all that lies in a scope. */
export function searchWithin(archive: Archive, scope: Scope): SearchOptions {
  const { tables: names, schema } = scope;
  checkScope(archive, scope);
  const inSchema = (table: Table): boolean => schema === undefined || (table.schema || 'public') === schema;
  const named = (table: Table): boolean =>
    inSchema(table) &&
    names!.some((name) => name === table.name || name === `${table.schema || 'public'}.${table.name}`);
  const wanted = (table: Table): boolean =>
    names ? [...lineage(table, ({ parents }) => parents)].some(named) : inSchema(table);
  return {
    tables: wanted,
    largeObjects: !names && schema === undefined,
    definitions(entry) {
      const table = names && catalogOf(archive).tableOf(entry);
      return table ? wanted(table) : !names && (schema ?? entry.schema) === entry.schema;
    },
  };
}
