import type { Archive } from '../../core/archive/archive.ts';
import { DumpError } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/format.ts';
import { quoteArgument } from '../../core/base/quoting.ts';
import { formatKeyRule, suggestKeys } from '../../core/features/subset/added-keys.ts';
import { dataScript } from '../../core/features/subset/data-script.ts';
import { findNamedSubset } from '../../core/features/subset/named.ts';
import { schemaScript } from '../../core/features/subset/schema-script.ts';
import {
  lacksLargeObjects,
  loadWhole,
  type Subset,
  type TableCount,
} from '../../core/features/subset/subset.ts';
import { LOCAL_SHELL } from '../../node/host.ts';
import { defineCommand, type Console, type ExitStatus, type OptionValues } from '../command.ts';
import { DUMP_OPTIONS, TARGET_VERSION_OPTION, targetVersionOf, TIME_ZONE_OPTION } from '../common-options.ts';
import { alignColumns, toJson } from '../text.ts';
import { refuseStandardInput, reportDamage, withDump } from '../with-dump.ts';

const OPTIONS = {
  table: {
    short: 't',
    value: 'TABLE',
    multiple: true,
    help: 'A table to start from, as name or schema.name; may be repeated',
  },
  schema: { short: 'n', value: 'SCHEMA', help: 'Its schema' },
  where: {
    value: 'COND',
    multiple: true,
    help: 'An SQL condition for the rows to start from, such as "id in (7, 148)"',
  },
  ...TIME_ZONE_OPTION,
  'with-children': { help: 'Start from the rows of tables that inherit from it, too' },
  whole: {
    value: 'TABLE',
    multiple: true,
    help: 'Take all rows of this table too, such as a list of migrations',
  },
  key: {
    value: 'FROM=TO',
    multiple: true,
    help: 'Follow a key that is not declared: "a.b_id=b.id", or "a.b_id=b.id when COND"',
  },
  'no-follow': {
    value: 'COLUMN',
    multiple: true,
    help: 'Take no row for referring to another through table.column',
  },
  suggest: { help: 'Write only a --key for each column that looks like an undeclared key' },
  'full-schema': { help: 'Write every object of the dump, with the other tables empty; implies -b' },
  'large-objects': { short: 'b', help: 'Take the large objects that the rows name' },
  'data-only': { short: 'a', help: 'Write INSERTs that skip existing rows, and no schema' },
  'no-owner': { short: 'O', help: 'Leave out the owners of objects' },
  'no-privileges': { short: 'x', help: 'Leave out GRANT and REVOKE' },
  'no-tablespaces': { help: 'Leave out tablespaces' },
  ...TARGET_VERSION_OPTION,
  'restrict-key': { value: 'KEY', help: 'The key for \\restrict, instead of a random one' },
  'dry-run': { help: 'Write only the number of rows of each table' },
  json: { help: 'The same, as JSON' },
  ...DUMP_OPTIONS,
} as const;

const NOTHING_WRITTEN = 'Nothing was written: in a damaged dump, related rows could be missing or wrong.';

type Options = OptionValues<typeof OPTIONS>;

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Writes the chosen rows, the rows that refer to them, and the rows that all those need, as SQL that loads.\nIn "-t A --where X -t B", X is for A alone. In "-t A -t B --where X", it is for both.',
  options: OPTIONS,
  conflicts: [['full-schema', 'data-only']],
  async run([path], options, console, order) {
    if (options.suggest) return withDump(path!, options, console, ({ archive }) => suggest(archive, console));

    if (!options.table && !options.whole)
      throw new DumpError('usage', 'Name the table to start from with -t.');
    refuseStandardInput(path!, 'Following keys goes back and forth in the dump.');
    const conditions = conditionsByTable(options, order);
    const withChildren = options['with-children'];
    const named = {
      starts: (options.table ?? []).map((table, at) => ({ table, where: conditions[at], withChildren })),
      schema: options.schema,
      keys: options.key,
      whole: options.whole,
      noFollow: options['no-follow'],
      largeObjects: options['large-objects'] ?? options['full-schema'],
      filter: { timeZone: options.timezone },
    };
    return withDump(path!, options, console, async ({ archive }) => {
      const subset = await findNamedSubset(archive, named, console.job).catch((error) =>
        reportDamage(error, console, NOTHING_WRITTEN),
      );
      return subset ? write(subset, options, console) : 1;
    });
  },
});

async function suggest(archive: Archive, console: Console): Promise<ExitStatus> {
  await loadWhole(archive, console.job);
  const keys = await suggestKeys(archive, console.job);
  await console.output(
    keys.map((key) => `--key ${quoteArgument(formatKeyRule(key), LOCAL_SHELL)}\n`).join(''),
  );
  return 0;
}

/** A condition belongs to the table before it, unless none stands between two tables: then it is for all. */
function conditionsByTable({ table: tables = [], where = [] }: Options, order: string[]): string[][] {
  let latest = -1;
  const owners = order.flatMap((name) => {
    if (name === 'table') latest++;
    return name === 'where' ? latest : [];
  });
  const shared = owners.every((owner) => owner < 0 || owner === tables.length - 1);
  return tables.map((_, table) => where.filter((_, at) => shared || owners[at]! < 0 || owners[at] === table));
}

async function write(subset: Subset, options: Options, console: Console): Promise<ExitStatus> {
  const { counts } = subset;
  const found = options.table ? counts.some(({ chosen }) => chosen > 0) : true;
  const countsOnly = options.json || options['dry-run'];
  const { job } = console;
  if (options.json) await console.output(toJson(counts.map(countJson)));
  else if (found && countsOnly) await console.output(countTable(counts));
  else if (found) for (const line of countTable(counts).trimEnd().split('\n')) console.warn(line);
  if (!found) console.warn(`No row of ${options.table!.join(' or ')} matches.`);
  subset.notices.forEach(job.onNotice);
  if (lacksLargeObjects(subset))
    console.warn('The rows may name large objects, which --large-objects takes too.');
  if (!found || countsOnly) return found ? 0 : 1;

  const settings = {
    fullSchema: options['full-schema'],
    noOwner: options['no-owner'],
    noPrivileges: options['no-privileges'],
    noTablespaces: options['no-tablespaces'],
    targetVersion: targetVersionOf(options),
    utf8: console.isTerminal,
    restrictKey: options['restrict-key'],
  };
  await console.output(
    options['data-only']
      ? dataScript(subset, { ...job, asText: console.isTerminal })
      : schemaScript(subset, settings, job),
  );
  return 0;
}

function countJson({ table: { database, schema, name }, ...count }: TableCount): object {
  const { rows, chosen, referring, needed } = count;
  return { database, schema, name, rows, chosen, referring, needed };
}

function countTable(counts: readonly TableCount[]): string {
  const fields = ['rows', 'chosen', 'referring', 'needed'] as const;
  const line = (name: string, group: readonly TableCount[]): string[] => [
    name,
    ...fields.map((field) => formatCount(group.reduce((sum, count) => sum + count[field], 0))),
  ];
  const lines = counts.map((count) => line(count.table.qualifiedName, [count]));
  return alignColumns(
    [['Table', 'Rows', 'Chosen', 'Referring', 'Needed'], ...lines, line('Total', counts)],
    [1, 2, 3, 4],
  );
}
