import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { maskSecrets } from '../../archive/plain/secrets.ts';
import type { DumpError } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { isOnlyBadRows } from '../../rows/bad-rows.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { RowScan } from '../../rows/scan.ts';
import { matchingCells, type CellHit } from './cells.ts';
import { compilePattern, matchValues, type Match, type Matcher, type SearchQuery } from './pattern.ts';
import { createPrefilter, type Prefilter } from './prefilter.ts';

export interface SearchOptions {
  /** Picks the tables whose rows are searched. Without it, no rows are. */
  tables?: (table: Table) => boolean;
  /** Picks the entries whose names and SQL are searched. Without it, none are. */
  definitions?: (entry: Entry) => boolean;
  /** After this many matching cells, the rest of a table is skipped. */
  limitPerTable?: number;
  matcher?: Matcher;
}

export type Finding =
  /** `more` says that the table has matches past the limit. */
  | { kind: 'cells'; table: Table; hits: CellHit[]; more: boolean }
  /** `value` is the entry's SQL, or its name where only that matches. */
  | { kind: 'definition'; entry: Entry; value: string; start: number; end: number }
  /** Without a table, the damage is to the list of entries. */
  | { kind: 'damage'; table?: Table; error: DumpError };

interface Search extends SearchOptions {
  archive: Archive;
  prefilter: Prefilter | undefined;
  match: (values: string[]) => Promise<Match[]>;
  job: Job;
}

/** How far the search of a table has come. Its rows can lie in several places of a script. */
interface TableSearch {
  table: Table;
  rows: number;
  hits: number;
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
  const search: Search = { ...options, archive, prefilter: createPrefilter(pattern), match, job };

  // Where all entries are known, their definitions come first: they are quick, and rows may take hours.
  const definitionsFirst = archive.loaded;
  if (definitionsFirst) yield* searchDefinitions(search);
  if (options.tables) yield* searchRows(search, options.tables);
  else await archive.load(job);
  if (!definitionsFirst) yield* searchDefinitions(search);
  for (const error of archive.problems) yield { kind: 'damage', error };
}

async function* searchDefinitions({ archive, definitions, match, job }: Search): AsyncGenerator<Finding> {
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

async function* searchRows(search: Search, wanted: (table: Table) => boolean): AsyncGenerator<Finding> {
  const { archive, job } = search;
  const searched = new Map<Table, TableSearch>();
  let before = 0;
  for await (const entry of archive.walk({ ...job, onProgress: undefined })) {
    const table = entry.type === 'TABLE DATA' ? catalogOf(archive).tableOf(entry) : undefined;
    if (!table || !wanted(table)) continue;
    const state = searched.get(table) ?? { table, rows: 0, hits: 0, ended: false };
    searched.set(table, state);
    if (state.ended) continue;
    await yieldToForeground(job);
    const task = `Searching ${table.qualifiedName}`;
    let read = 0;
    const onProgress = ({ done }: { done: number }): void =>
      job.onProgress?.({ task, done: before + (read = done), total: archive.size });
    onProgress({ done: 0 });
    try {
      yield* searchEntry(search, entry, state, { ...job, onProgress });
    } catch (error) {
      if (!spoilsOneTable(error)) throw error;
      state.ended = !isOnlyBadRows(error);
      yield { kind: 'damage', table, error };
    }
    before += archive.knownExtent(entry)?.length ?? read;
  }
}

async function* searchEntry(
  search: Search,
  entry: Entry,
  state: TableSearch,
  job: Job,
): AsyncGenerator<Finding> {
  for await (const batch of new RowScan(search.archive, entry, {
    ...job,
    ahead: true,
    keepsNothing: true,
    skipsBadRows: true,
  }).batches()) {
    for await (const hits of matchingCells(
      { ...batch, firstRow: state.rows },
      search.prefilter,
      search.match,
    )) {
      const room = (search.limitPerTable ?? Infinity) - state.hits;
      const more = hits.length > room;
      yield { kind: 'cells', table: state.table, hits: more ? hits.slice(0, room) : hits, more };
      state.ended = more;
      if (more) return;
      state.hits += hits.length;
    }
    state.rows += batch.count;
  }
}
