import type { Dump } from '../../core/archive/dump.ts';
import { toUtf8 } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import { isUrl, withoutSecrets } from '../../core/base/url.ts';
import { isEqual } from '../../core/features/diff/compare.ts';
import { AGES, type Age } from '../../core/features/diff/model.ts';
import { changeScript } from '../../core/features/diff/script.ts';
import { encodeAll } from '../../core/rows/lossless.ts';
import { withComparison } from '../../library/diff.ts';
import type { DiffOptions } from '../../library/types.ts';
import { defineCommand, type ExitStatus } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION, splitColumns, TIME_ZONE_OPTION } from '../common-options.ts';
import { diffJson, diffText } from '../diff-output.ts';
import { withDump } from '../with-dump.ts';

export const command = defineCommand({
  arguments: ['OLD', 'NEW'],
  description:
    'Lists the objects and counts the rows that differ between two dumps of any format.\nExit status: 0 equal, 1 different or not fully compared, 2 unreadable.',
  options: {
    'schema-only': { short: 's', help: 'Compare only the schemas' },
    'data-only': { short: 'a', help: 'Compare only rows, sequence values and large objects' },
    table: { short: 't', value: 'TABLE', multiple: true, help: 'Only this table, as name or schema.name' },
    schema: { short: 'n', value: 'SCHEMA', help: 'Only this schema' },
    'no-owner': { short: 'O', help: 'Ignore owners' },
    'no-privileges': { short: 'x', help: 'Ignore privileges' },
    rows: { help: 'Show the values of the rows that differ' },
    where: {
      value: 'COND',
      multiple: true,
      help: 'With -t: only rows that meet this SQL condition in either dump',
    },
    ...TIME_ZONE_OPTION,
    'ignore-column': {
      value: 'NAME',
      multiple: true,
      help: 'Changes in this column, or table.column, do not count',
    },
    sql: { help: 'Write the statements that turn the old data into the new' },
    ...JSON_OPTION,
    // Accepted for scripts that pass it: a comparison stays under its own, lower limit.
    memory: { value: 'MIB' },
    ...DUMP_OPTIONS,
    'old-database': { value: 'NAME', help: 'As --database, for OLD alone' },
    'new-database': { value: 'NAME', help: 'As --database, for NEW alone' },
    'old-member': { value: 'PATH', help: 'As --member, for OLD alone' },
    'new-member': { value: 'PATH', help: 'As --member, for NEW alone' },
    'old-encoding': { value: 'NAME', help: 'As --encoding, for OLD alone' },
    'new-encoding': { value: 'NAME', help: 'As --encoding, for NEW alone' },
    'old-via': { value: 'COMMAND', help: 'As --via, for OLD alone' },
    'new-via': { value: 'COMMAND', help: 'As --via, for NEW alone' },
  },
  conflicts: [
    ['schema-only', 'data-only'],
    ['schema-only', 'sql'],
    ['schema-only', 'rows'],
    ['schema-only', 'where'],
    ['sql', 'rows'],
    ['sql', 'json'],
  ],
  run(paths, options, console) {
    if (paths.every((path) => path === '-'))
      throw new DumpError('usage', 'Only one dump can come from standard input.');
    const { job } = console;
    const settings: DiffOptions = {
      only: options['schema-only'] ? 'schema' : options['data-only'] ? 'data' : undefined,
      tables: options.table,
      schema: options.schema,
      where: options.where,
      timeZone: options.timezone,
      ignoreColumns: options['ignore-column']?.flatMap(splitColumns),
      ignoreOwners: options['no-owner'],
      ignorePrivileges: options['no-privileges'],
    };

    function withSide(age: Age, use: (dump: Dump) => Promise<ExitStatus>): Promise<ExitStatus> {
      const path = paths[AGES.indexOf(age)]!;
      const own = {
        ...options,
        database: options[`${age}-database`] ?? options.database,
        member: options[`${age}-member`] ?? options.member,
        encoding: options[`${age}-encoding`] ?? options.encoding,
        via: options[`${age}-via`] ?? options.via,
        // Tables are read in the other dump's order, which a pipe cannot follow.
        rereads: !isUrl(path),
      };
      const warn = (message: string): void => console.warn(`${withoutSecrets(path)}: ${message}`);
      return withDump(path, own, { ...console, warn }, use);
    }

    function compare(before: Dump, after: Dump): Promise<ExitStatus> {
      const archives = { old: before.archive, new: after.archive };
      return withComparison({ old: before, new: after }, { ...settings, ...job }, async (comparison) => {
        if (options.sql)
          await console.output(
            changeScript(archives, comparison, {}, { ...job, asText: console.isTerminal }),
          );
        else {
          const write = options.json ? diffJson : diffText;
          await console.output(
            encodeAll(write(comparison, { ...settings, rows: options.rows }, job), { encode: toUtf8 }),
          );
        }
        return isEqual(comparison) ? 0 : 1;
      }).catch((error: unknown) => {
        const hint = 'Pick one with --database, or for one dump with --old-database or --new-database.';
        throw error instanceof DumpError && error.code === 'ambiguous' ? error.within({ hint }) : error;
      });
    }

    return withSide('old', (before) => withSide('new', (after) => compare(before, after)));
  },
});
