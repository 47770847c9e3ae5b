import { DumpError } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { identityForm } from '../../rows/equality.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { placeholderNames } from '../../rows/parser.ts';
import { readRaw, rowColumns, withColumns } from '../../rows/read.ts';
import { withPartitionParents } from '../../script/family.ts';
import { createFilter, type FilterOptions } from '../filter/filter.ts';
import {
  AGES,
  both,
  opposite,
  type Age,
  type DataDifference,
  type DataSubject,
  type Pair,
  type UncomparedRows,
} from './model.ts';
import { unreadable, type RowComparer } from './row-comparer.ts';
import { identityOf, sharedEncoding, type Side } from './sides.ts';

export type TablePair = Partial<Pair<Table>>;

/** Which differences between rows count. A row's do if it passes `where` in either dump. */
export interface RowOptions extends FilterOptions {
  /** As `column`, for every table that has it, or as `table.column` or `schema.table.column`. */
  ignoreColumns?: readonly string[];
}

function isIgnored(table: Table, column: string, ignored: readonly string[] = []): boolean {
  if (ignored.length === 0) return false;
  const prefixes = withPartitionParents(table).flatMap(({ schema, name }) => [
    `${name}.`,
    `${schema || 'public'}.${name}.`,
  ]);
  return ['', ...prefixes].some((prefix) => ignored.includes(prefix + column));
}

export function checkIgnored(sides: Pair<Side>, { ignoreColumns = [] }: RowOptions): void {
  const tables = AGES.flatMap((age) => sides[age].tables);
  const unknown = ignoreColumns.find(
    (wanted) =>
      !tables.some((table) =>
        table.columns.some(({ name }) => wanted.endsWith(name) && isIgnored(table, name, [wanted])),
      ),
  );
  if (unknown !== undefined) throw new DumpError('not-found', `Neither dump has a column "${unknown}".`);
}

function holdsRows(table: Table): boolean {
  return table.data.length > 0 || (table.kind === 'table' && !table.partitioned);
}

function subjectOf(side: Side, table: Table): DataSubject {
  return {
    kind: 'table',
    database: side.databaseOf(table),
    schema: table.schema || 'public',
    name: table.name,
  };
}

/** Tables by name, in the old dump's order: that of its data too, so it is read from front to back. */
export function pairTables(sides: Pair<Side>, chosen: (table: Table) => boolean): TablePair[] {
  const pairs = new Map<string, TablePair>();
  for (const age of AGES) {
    const side = sides[age];
    const withData = side.entries.flatMap(
      (entry) => (entry.type === 'TABLE DATA' && side.catalog.tableOf(entry)) || [],
    );
    for (const table of new Set([...withData, ...side.tables])) {
      const identity = identityOf(side, table);
      if (chosen(table)) pairs.set(identity, { ...pairs.get(identity), [age]: table });
    }
  }
  return [...pairs.values()].filter((pair) => Object.values(pair).some(holdsRows));
}

/** Whether the rows have no names for their columns, as INSERT statements without a table's definition do. */
export function isUnnamed(columns: readonly Column[]): boolean {
  const placeholders = placeholderNames(columns.length);
  return columns.length > 0 && columns.every(({ name, type }, at) => !type && name === placeholders[at]);
}

/** The primary key before a unique one, and one that both dumps declare before one that only one does. */
function chooseKey(tables: Pair<Table>, columns: readonly Column[], disregarded: string[]): number[] {
  const names = columns.map(({ name }) => (disregarded.includes(name) ? undefined : name));
  const keys = both((age) =>
    tables[age].keys
      .map((key) => key.columns.map((name) => names.indexOf(name)))
      .filter((positions) => !positions.includes(-1)),
  );
  const isShared = (key: number[]): boolean =>
    AGES.every((age) => keys[age].some((other) => other.every((at) => key.includes(at))));
  const rank = (key: number[]): number =>
    (isShared(key) ? 0 : 2) + (key.every((at) => columns[at]!.notNull) ? 0 : 1);
  return [...keys.old, ...keys.new].sort((a, b) => rank(a) - rank(b))[0] ?? [];
}

async function oneSided(
  sides: Pair<Side>,
  pair: TablePair,
  age: Age,
  subject: DataSubject,
  job: Job,
): Promise<UncomparedRows> {
  const side = opposite(age);
  if (sides[side].incomplete) {
    return { ...subject, status: 'damaged', side, reason: `Not in what can be read of the ${side} dump.` };
  }
  const other = pair[side];
  if (other && !holdsRows(other)) {
    const kind = other.partitioned ? 'partitioned table' : other.kind;
    return { ...subject, status: 'incomparable', side, reason: `In the ${side} dump it is a ${kind}.` };
  }
  if (other || !sides[side].hasSchema) {
    return { ...subject, status: 'absent', side, reason: `The ${side} dump does not hold its data.` };
  }
  let rows = 0;
  try {
    for await (const { count } of readRaw(sides[age].archive, pair[age]!, job)) rows += count;
  } catch (error) {
    if (spoilsOneTable(error)) return unreadable(subject, age, error);
    throw error;
  }
  const reason = `Only in the ${age} dump, with ${plural(rows, 'row')}.`;
  return { ...subject, status: age === 'new' ? 'added' : 'removed', side: age, reason, rowCount: rows };
}

/** Nothing, if neither dump holds data of the table. */
export async function compareTable(
  sides: Pair<Side>,
  pair: TablePair,
  comparer: RowComparer,
  options: RowOptions,
): Promise<DataDifference | undefined> {
  const [first, second] = AGES.filter((age) => pair[age]?.data.length);
  if (!first) return undefined;
  const subject = subjectOf(sides[first], pair[first]!);
  const jobs = comparer.jobsFor(subject);
  if (!second) return oneSided(sides, pair, first, subject, jobs[first]);

  const tables = pair as Pair<Table>;
  const stored: Pair<readonly Column[]> = { old: [], new: [] };
  for (const age of AGES) {
    try {
      stored[age] = await rowColumns(sides[age].archive, tables[age], { signal: jobs[age].signal });
    } catch (error) {
      if (spoilsOneTable(error)) return unreadable(subject, age, error);
      throw error;
    }
  }
  // Values without names are in the order of the table, which the other dump can tell.
  const named = both((age) => {
    const other = stored[opposite(age)];
    const borrows = isUnnamed(stored[age]) && !tables[age].definition && other.length === stored[age].length;
    return borrows ? other : stored[age];
  });
  const has = (age: Age, name: string): Column | undefined =>
    named[age].find((column) => column.name === name);
  const columns = named.old.flatMap((column) => {
    const other = has('new', column.name);
    return other ? (column.type ? column : other) : [];
  });
  const counts = (name: string): boolean =>
    !AGES.some((age) => isIgnored(tables[age], name, options.ignoreColumns));
  const disregarded = columns.flatMap(({ name }) => (counts(name) ? [] : name));
  const ignored = both((age) =>
    named[age].flatMap(({ name }) => (has(opposite(age), name) || !counts(name) ? [] : name)),
  );
  if (columns.length === 0 && AGES.every((age) => ignored[age].length > 0)) {
    return { ...subject, status: 'incomparable', reason: 'Its rows have no column in common.' };
  }
  const normalizers = columns.map(({ name }) => {
    if (disregarded.includes(name)) return () => '';
    const typed = both((age) => ({
      catalog: sides[age].catalog,
      type: has(age, name)!.type,
      scope: tables[age],
    }));
    return identityForm(typed.old, typed.new);
  });
  const lossless = sharedEncoding(sides);
  const filterOf = (age: Age): Promise<RowFilter | undefined> =>
    createFilter(sides[age].archive, tables[age], columns, options, comparer.job);
  const [oldFilter, newFilter] = [await filterOf('old'), await filterOf('new')];
  return comparer.compare({
    subject,
    lossless,
    tables,
    columns,
    ignored,
    normalizers,
    disregarded,
    filters: oldFilter && newFilter && { old: oldFilter, new: newFilter },
    key: chooseKey(tables, columns, disregarded),
    async *read(age, job) {
      const reading = { ...job, lossless, keepsNothing: true };
      for await (const batch of readRaw(sides[age].archive, tables[age], reading)) {
        yield withColumns(named[age] === stored[age] ? batch : { ...batch, columns: named[age] }, columns);
      }
    },
  });
}

/** A dump holds no rows of a materialized view, only whether a restore fills it. In the order of the new dump's REFRESHes. */
export function compareMaterializedViews(
  sides: Pair<Side>,
  chosen: (view: Table) => boolean,
): UncomparedRows[] {
  const isSchemaOnly = ({ hasData, tables }: Side): boolean => !hasData && tables.some(holdsRows);
  if (AGES.some((age) => sides[age].incomplete || isSchemaOnly(sides[age]))) return [];
  const states = both((age) => {
    const side = sides[age];
    const byName = new Map<string, { view: Table; populated: boolean }>();
    for (const entry of side.entries.filter(({ type }) => type.startsWith('MATERIALIZED VIEW'))) {
      const identity = identityOf(side, entry);
      const view = byName.get(identity)?.view ?? side.catalog.tableOf(entry);
      byName.delete(identity);
      const populated = !/\bWITH\s+NO\s+DATA\s*;/i.test(entry.text('sql'));
      if (view?.definition && chosen(view)) byName.set(identity, { view, populated });
    }
    return byName;
  });
  return [...states.new].flatMap(([identity, { view, populated }]): UncomparedRows[] => {
    if (states.old.get(identity)?.populated !== !populated) return [];
    const side = populated ? 'old' : 'new';
    const reason = `Not populated in the ${side} dump, as after REFRESH … WITH NO DATA.`;
    return [{ ...subjectOf(sides.new, view), status: 'unpopulated', side, reason }];
  });
}
