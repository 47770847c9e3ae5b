import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { exportRows, type ExportOptions } from '../../core/features/export/export.ts';
import { exportLargeObject } from '../../core/features/export/large-object.ts';
import { fileNamer, tablesToExport } from '../../core/features/export/plan.ts';
import { exportParquet } from '../../core/features/export/parquet.ts';
import { duckDbOf } from '../../node/duckdb/database.ts';
import { dumpPathOf } from '../../node/open.ts';
import { checkTarget, writeFileAtomically } from '../../node/output.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, splitColumns, TIME_ZONE_OPTION, wholeNumber } from '../common-options.ts';
import { FILE_FORMATS, MEMORY_OPTION, refuseParquet, spillOptionsOf } from '../database-options.ts';
import { withDump } from '../with-dump.ts';

const ROW_OPTIONS = ['table', 'format', 'columns', 'where', 'offset', 'limit', 'directory'] as const;

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Writes the rows of a table, or with --directory, those of many tables into a file each.\nWith --large-object, it writes the bytes of one.',
  options: {
    table: { short: 't', value: 'TABLE', multiple: true, help: 'The table, as name or schema.name' },
    schema: { short: 'n', value: 'SCHEMA', help: 'Its schema' },
    format: { value: 'FORMAT', choices: FILE_FORMATS, help: `${FILE_FORMATS.join(', ')}; csv unless given` },
    columns: { value: 'A,B', help: 'Only these columns, in this order' },
    where: {
      value: 'COND',
      multiple: true,
      help: 'Only rows that pass an SQL condition, such as "total >= 100 and paid"',
    },
    ...TIME_ZONE_OPTION,
    offset: { value: 'N', help: 'Skip this many rows' },
    limit: { value: 'N', help: 'Stop after this many rows' },
    'with-children': { help: 'Add the rows of partitions and child tables' },
    'large-object': { value: 'OID', help: 'Write the bytes of this large object, and no table' },
    salvage: { help: 'Keep the rows that come before damage' },
    directory: {
      value: 'DIR',
      help: 'Write each table that -t or -n picks, or every table, into this folder',
    },
    overwrite: { help: 'Replace files that are in that folder already' },
    ...MEMORY_OPTION,
    ...DUMP_OPTIONS,
  },
  conflicts: ROW_OPTIONS.map((name) => ['large-object', name] as const),
  async run([path], options, console) {
    const { directory, table: names = [], 'large-object': object } = options;
    if (object !== undefined) {
      if (console.isTerminal)
        throw new DumpError('usage', 'A large object may be binary: give a file with -f.');
      const oid = wholeNumber('large-object', object);
      return withDump(path!, options, console, async ({ archive }) => {
        await console.output(exportLargeObject(archive, oid, !!options.salvage, console.job));
        return 0 as const;
      });
    }
    if (directory === undefined ? names.length !== 1 : options.file !== undefined) {
      throw new DumpError(
        'usage',
        'Name one table with -t, or a folder for several with --directory and no -f.',
      );
    }
    const { format = 'csv' } = options;
    const asText = console.isTerminal && directory === undefined;
    refuseParquet(format, asText);
    const settings: ExportOptions = {
      columns: options.columns ? splitColumns(options.columns) : undefined,
      where: options.where,
      timeZone: options.timezone,
      offset: wholeNumber('offset', options.offset),
      limit: wholeNumber('limit', options.limit),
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
    const { schema, 'with-children': withChildren } = options;
    const choice = { names, schema, withChildren, isSingle: directory === undefined, piped: path === '-' };
    const spill = spillOptionsOf(options);

    return withDump(path!, options, console, async ({ archive }) => {
      for await (const table of tablesToExport(archive, choice, job)) {
        const rows =
          format === 'parquet'
            ? exportParquet(await duckDbOf(archive, spill), archive, table, settings, job)
            : exportRows(archive, table, { ...settings, format }, { ...job, asText });
        if (directory === undefined) {
          if (!(await console.output(rows))) break;
        } else {
          checkTarget(directory, { ...target, overwrite: true });
          await mkdir(directory, { recursive: true });
          await writeFileAtomically(join(directory, fileName(table)), rows, target);
        }
      }
      return 0 as const;
    });
  },
});
