import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Archive } from '../../core/archive/archive.ts';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { lineage } from '../../core/catalog/relations.ts';
import { exportRows, type ExportOptions } from '../../core/features/export/export.ts';
import { fileNamer } from '../../core/features/export/file-names.ts';
import { parseCondition, unquote } from '../../core/rows/filter.ts';
import { exportParquet } from '../../node/duckdb/export-parquet.ts';
import { dumpPathOf } from '../../node/open.ts';
import { checkTarget, writeFileAtomically } from '../../node/output.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, wholeNumber, withDump } from '../common-options.ts';
import { FILE_FORMATS, MEMORY_OPTION, parseFileFormat, withDatabase } from '../database-options.ts';
import { forTerminal } from '../text.ts';

interface Choice {
  table?: string[];
  schema?: string;
  'with-children'?: boolean;
  directory?: string;
}

export const command = defineCommand({
  arguments: ['FILE'],
  description: 'Writes the rows of a table, or with --directory, those of many tables into a file each.',
  options: {
    table: { short: 't', value: 'TABLE', multiple: true, help: 'The table, as name or schema.name' },
    schema: { short: 'n', value: 'SCHEMA', help: 'Its schema' },
    format: { value: 'FORMAT', help: `${FILE_FORMATS}; csv unless given` },
    columns: { value: 'A,B', help: 'Only these columns, in this order' },
    where: {
      value: 'COND',
      multiple: true,
      help: 'Only rows that pass, such as "total >= 100"; repeat for AND',
    },
    offset: { value: 'N', help: 'Skip this many rows' },
    limit: { value: 'N', help: 'Stop after this many rows' },
    'with-children': { help: 'Add the rows of partitions and child tables' },
    salvage: { help: 'Keep the rows that come before damage' },
    directory: {
      value: 'DIR',
      help: 'Write each table that -t or -n picks, or every table, into this folder',
    },
    overwrite: { help: 'Replace files that are in that folder already' },
    ...MEMORY_OPTION,
    ...DUMP_OPTIONS,
  },
  async run([path], options, console) {
    const { directory, table: names = [] } = options;
    if (directory === undefined ? names.length !== 1 : options.file !== undefined) {
      throw new DumpError(
        'usage',
        'Name one table with -t, or a folder for several with --directory and no -f.',
      );
    }
    const format = parseFileFormat(options.format ?? 'csv', console.isTerminal && directory === undefined);
    const settings: Omit<ExportOptions, 'format'> = {
      columns: options.columns?.match(/(?:"[^"]*"|[^,])+/g)?.map((name) => unquote(name.trim(), '"')),
      where: options.where?.map(parseCondition),
      offset: options.offset === undefined ? undefined : wholeNumber('offset', options.offset),
      limit: options.limit === undefined ? undefined : wholeNumber('limit', options.limit),
      withChildren: options['with-children'],
      salvage: options.salvage,
      knownRowsOnly: directory !== undefined,
    };
    const job: Job = {
      ...console.job,
      // The dump's own notices tell of undecoded bytes.
      onNotice: (notice) => notice.code !== 'undecoded' && console.job.onNotice(notice),
    };
    const target = { ...job, sources: [dumpPathOf(path!)], overwrite: options.overwrite ?? false };
    const fileName = fileNamer(format);

    return withDatabase(options, (database) =>
      withDump(path!, options, console, async ({ archive }) => {
        for await (const table of chosenTables(archive, options, path === '-', job)) {
          const rows =
            format === 'parquet'
              ? exportParquet(await database(), archive, table, settings, job)
              : exportRows(archive, table, { ...settings, format }, job);
          if (directory === undefined) await console.output(console.isTerminal ? forTerminal(rows) : rows);
          else {
            await checkTarget(directory, { ...target, overwrite: true });
            await mkdir(directory, { recursive: true });
            await writeFileAtomically(join(directory, fileName(table)), rows, target);
          }
        }
        const lostTables = names.length === 0 ? archive.problems : [];
        // In a script, damage anywhere may have been rows of any table.
        for (const problem of archive.header.format === 'plain' ? archive.problems : lostTables)
          console.warn(problem.describe());
        return lostTables.length > 0 ? 1 : 0;
      }),
    );
  },
});

function cameLater(what: string): DumpError {
  return new DumpError('not-seekable', `${what} later in this script, which the output does not reflect.`, {
    hint: 'Save the dump to a file first.',
  });
}

/** In file order, and from a pipe as they go by, so that one pass is enough. */
async function* chosenTables(
  archive: Archive,
  choice: Choice,
  piped: boolean,
  job: Job,
): AsyncGenerator<Table> {
  const { table: names = [], schema } = choice;
  const catalog = catalogOf(archive);
  const named = (): Table[] => names.map((table) => catalog.find({ table, schema }));
  const inSchema = (table: Table): boolean => schema === undefined || (table.schema || 'public') === schema;
  const isChosen = (table: Table): boolean =>
    names.length === 0
      ? inSchema(table)
      : names.some((name) => catalog.matching({ table: name, schema }).includes(table));

  /** With the last entry of each that was known when it was read. */
  const done = new Map<Table, number>();
  const isSingle = choice.directory === undefined;
  if (!piped || (choice['with-children'] && !isSingle)) await archive.load(job);
  const known = archive.loaded && names.length > 0 ? new Set(named()) : undefined;
  for await (const entry of archive.walk(job)) {
    const owner = entry.type === 'TABLE DATA' ? catalog.tableOf(entry) : undefined;
    if (!owner) continue;
    if (entry.id > (done.get(owner) ?? Infinity)) throw cameLater(`More rows of ${owner.qualifiedName} come`);
    const line =
      !known && isSingle && choice['with-children'] ? [...lineage(owner, ({ parents }) => parents)] : [owner];
    const table = line.find((candidate) => known?.has(candidate) ?? isChosen(candidate));
    if (!table || done.has(table)) continue;
    if (!known) for (const name of names) if (catalog.matching({ table: name, schema }).length > 1) named();
    // A single export reads on to the end of the script by itself.
    done.set(table, isSingle ? Infinity : table.data.at(-1)!.id);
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
}
