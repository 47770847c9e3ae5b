import type { Archive } from '../../archive/archive.ts';
import type { Dump } from '../../archive/dump.ts';
import type { Entry } from '../../archive/entry.ts';
import { DumpError } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { Table } from '../../catalog/model.ts';
import { compareLargeObjects } from './large-objects.ts';
import {
  AGES,
  both,
  type Age,
  type Comparison,
  type DataDifference,
  type DiffHost,
  type Pair,
} from './model.ts';
import { RowComparer } from './row-comparer.ts';
import { compareSchemas, type SchemaOptions } from './schema.ts';
import { compareSequences } from './sequences.ts';
import { identityOf, sidesOf, type Side } from './sides.ts';
import { gapsOf, hasChanges, ignoredText } from './summary.ts';
import {
  checkIgnored,
  compareMaterializedViews,
  compareTable,
  pairTables,
  type RowOptions,
} from './tables.ts';

export interface CompareOptions extends SchemaOptions, RowOptions {
  only?: 'schema' | 'data';
  /** Only these tables, with their partitions and what belongs to them. */
  tables?: string[];
  schema?: string;
  /** One database of a pg_dumpall file. */
  database?: string;
  /** Tells of each difference in the data as it is found. */
  onDifference?: (difference: DataDifference) => void;
}

/** Which tables and entries the options pick. A name need be in only one of the dumps. */
interface Choice {
  table: (table: Table) => boolean;
  entry: (age: Age, entry: Entry) => boolean;
}

function choose(sides: Pair<Side>, { tables: names = [], schema }: CompareOptions): Choice {
  const inSchema = (object: Entry | Table): boolean => schema === undefined || object.schema === schema;
  if (names.length === 0) {
    const entry: Choice['entry'] = (_, entry) =>
      inSchema(entry) || (entry.type === 'SCHEMA' && entry.name === schema);
    if (schema === undefined || AGES.some((age) => sides[age].entries.some((one) => entry(age, one)))) {
      return { table: inSchema, entry };
    }
    throw new DumpError('not-found', `Neither dump has a schema "${schema}".`);
  }
  const picked = new Set<string>();
  for (const table of names) {
    const found = AGES.flatMap((age) => {
      const side = sides[age];
      return side.catalog
        .matching({ table, schema })
        .flatMap((one) => (side.tables.includes(one) ? { side, one } : []));
    });
    const candidates = [...new Set(found.map(({ one }) => one.qualifiedName))];
    if (candidates.length === 0) throw new DumpError('not-found', `Neither dump has a table "${table}".`);
    if (candidates.length > 1) {
      const hint = 'Give its schema with -n.';
      throw new DumpError('ambiguous', `"${table}" names ${candidates.length} tables.`, { candidates, hint });
    }
    for (const { side, one } of found) {
      for (const part of [one, ...(one.partitioned ? one.descendants : [])])
        picked.add(identityOf(side, part));
    }
  }
  const table = (one: Table | undefined): boolean => !!one && picked.has(identityOf(sides.old, one));
  return { table, entry: (age, entry) => table(sides[age].catalog.tableOf(entry)) };
}

async function compareData(
  sides: Pair<Side>,
  choice: Choice,
  result: Comparison,
  options: CompareOptions,
  host: DiffHost,
  job: Job,
): Promise<void> {
  const sizes = both((age) => sides[age].archive.size);
  const comparer = new RowComparer(host, job, sizes.old && sizes.new && sizes.old + sizes.new);
  const note = (difference: DataDifference): void => {
    if (difference.status !== 'compared' || hasChanges(difference) || ignoredText(difference)) {
      result.data.push(difference);
      options.onDifference?.(difference);
    } else if (difference.kind === 'table') result.equalTables++;
  };

  for (const pair of pairTables(sides, choice.table)) {
    const difference = await compareTable(sides, pair, comparer, options);
    if (difference) note(difference);
    else result.tablesWithoutData++;
  }
  compareMaterializedViews(sides, choice.table).forEach(note);
  if (result.tablesWithoutData > 0) {
    result.notices.push({
      code: 'no-data',
      message: `Neither dump holds the data of ${plural(result.tablesWithoutData, 'table')}.`,
    });
  }

  const others = both((age) =>
    sides[age].entries.filter((entry) => /^(SEQUENCE|BLOB)/.test(entry.type) && choice.entry(age, entry)),
  );
  for (const database of new Set(
    AGES.flatMap((age) => others[age].map((entry) => sides[age].databaseOf(entry))),
  )) {
    const entries = both((age) => others[age].filter((entry) => sides[age].databaseOf(entry) === database));
    (await compareSequences(sides, entries, database, comparer)).forEach(note);
    (await compareLargeObjects(sides, entries, database, comparer)).forEach(note);
  }
}

/** What differs between two dumps. The rows that it gives can be read for as long as the host is open. */
export async function compareDumps(
  archives: Pair<Archive>,
  options: CompareOptions,
  host: DiffHost,
  job: Job,
): Promise<Comparison> {
  for (const age of AGES) await archives[age].load(job);
  const sides = sidesOf(archives, options.database);
  const choice = choose(sides, options);
  checkIgnored(sides, options);
  if (options.where?.length && !options.tables?.length)
    throw new DumpError('usage', 'A condition needs its table.', { hint: 'Name it with -t.' });
  const result: Comparison = { schema: [], data: [], equalTables: 0, tablesWithoutData: 0, notices: [] };
  for (const age of AGES) {
    const [problem] = archives[age].problems;
    if (!problem) continue;
    const message = `The ${age} dump is damaged, so objects that it lacks are not listed. ${problem.describe()}`;
    result.notices.push({ code: 'damaged', kind: 'gap', message });
  }
  if (options.only !== 'data') {
    const [bare, alsoBare] = AGES.filter((age) => !sides[age].hasSchema);
    if (!bare) result.schema = compareSchemas(sides, choice.entry, options);
    else if (alsoBare && !options.only)
      result.notices.push({ code: 'no-schema', message: 'Both dumps hold only data.' });
    else {
      const message = `The ${bare} dump holds only data, so the schemas were not compared.`;
      result.notices.push({ code: 'no-schema', kind: 'gap', message });
    }
  }
  if (options.only !== 'schema') await compareData(sides, choice, result, options, host, job);
  return result;
}

/** Damage that only the checksum of a gzip or zip around a dump shows would pass for changed rows. */
export async function checkWrappers(dumps: Pair<Dump>, comparison: Comparison, job: Job): Promise<void> {
  for (const age of AGES) {
    const [damage] = await dumps[age].checkWrappers(Infinity, job);
    if (!damage) continue;
    const message = `The ${age} dump is damaged. ${damage.describe()}`;
    comparison.notices.push({ code: 'damaged', kind: 'gap', message });
  }
}

/** Whether everything that was asked about could be compared, and is equal. */
export function isEqual(comparison: Comparison): boolean {
  return comparison.schema.length + comparison.data.length + gapsOf(comparison).length === 0;
}
