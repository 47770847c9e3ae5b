import type { Dump } from '../../core/archive/dump.ts';
import { DumpError } from '../../core/base/errors.ts';
import { formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { withoutSecrets } from '../../core/base/url.ts';
import { isEqual, type CompareOptions } from '../../core/features/diff/compare.ts';
import { AGES, type Age, type Comparison } from '../../core/features/diff/model.ts';
import { changeScript } from '../../core/features/diff/script.ts';
import { gapsOf, hasChanges, ignoredText, subjectName, totalsOf } from '../../core/features/diff/summary.ts';
import { isAnnotation, isPrivilege } from '../../core/script/entry-types.ts';
import { differencesOf, withComparison } from '../../library/diff.ts';
import { withSeekable } from '../../node/diff/seekable.ts';
import { defineCommand, type ExitStatus } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION, withDump } from '../common-options.ts';
import { alignColumns, toJson } from '../text.ts';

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
  },
  run(paths, options, console) {
    for (const [a, b] of [
      ['schema-only', 'data-only'],
      ['schema-only', 'sql'],
      ['sql', 'json'],
    ] as const) {
      if (options[a] && options[b]) throw new DumpError('usage', `--${a} and --${b} do not go together.`);
    }
    if (paths.every((path) => path === '-'))
      throw new DumpError('usage', 'Only one dump can come from standard input.');
    const { job } = console;
    const settings: CompareOptions = {
      only: options['schema-only'] ? 'schema' : options['data-only'] ? 'data' : undefined,
      tables: options.table,
      schema: options.schema,
      ignoreOwners: options['no-owner'],
      ignorePrivileges: options['no-privileges'],
    };

    function withSide(age: Age, use: (dump: Dump) => Promise<ExitStatus>): Promise<ExitStatus> {
      const path = paths[AGES.indexOf(age)]!;
      return withSeekable(path, job, (file) => {
        const own = {
          ...options,
          database: options[`${age}-database`] ?? options.database,
          member: options[`${age}-member`] ?? options.member,
          encoding: options[`${age}-encoding`] ?? options.encoding,
          'no-cache': options['no-cache'] || file !== path,
        };
        return withDump(
          file,
          own,
          { ...console, warn: (message) => console.warn(`${withoutSecrets(path)}: ${message}`) },
          use,
        );
      });
    }

    function compare(before: Dump, after: Dump): Promise<ExitStatus> {
      const archives = { old: before.archive, new: after.archive };
      return withComparison({ old: before, new: after }, { ...settings, ...job }, async (comparison) => {
        if (options.sql)
          await console.output(
            changeScript(archives, comparison, {}, { ...job, asText: console.isTerminal }),
          );
        else if (options.json)
          await console.output(toJson({ ...differencesOf(comparison), equal: undefined }));
        else await console.output(asText(comparison, settings));
        return isEqual(comparison) ? 0 : 1;
      }).catch((error: unknown) => {
        const hint = 'Pick one with --database, or for one dump with --old-database or --new-database.';
        throw error instanceof DumpError && error.code === 'ambiguous' ? error.within({ hint }) : error;
      });
    }

    return withSide('old', (before) => withSide('new', (after) => compare(before, after)));
  },
});

function asText(comparison: Comparison, { only }: CompareOptions): string {
  const { schema, data } = comparison;
  const objects = schema.map((object) => {
    // The name of a comment or grant has its schema in it.
    const name = subjectName(
      isAnnotation(object.type) || isPrivilege(object.type) ? { ...object, schema: '' } : object,
    );
    return [object.change, object.type, object.only ? `${name} (${object.only})` : name];
  });
  const compared = data.filter((rows) => rows.status === 'compared').filter(hasChanges);
  const counts = compared.map((rows) => [
    ...[rows.changes.added, rows.changes.removed, rows.changes.changed].map(formatCount),
    subjectName(rows),
    rows.key.map((at) => rows.columns[at]!.name).join(', ') || 'whole rows',
  ]);
  const notes = data.flatMap((rows) => {
    const note = rows.status === 'compared' ? ignoredText(rows) : rows.reason;
    return note ? `${subjectName(rows)}: ${note}` : [];
  });
  const { differing, equal, open } = totalsOf(comparison);
  const totals = [
    only !== 'data' && plural(schema.length, 'schema change'),
    only !== 'schema' &&
      `rows differ in ${plural(differing, 'table')} and are equal in ${formatCount(equal)}`,
    open > 0 && `${plural(open, 'table')} not fully compared`,
  ];
  const verdict = isEqual(comparison)
    ? `No differences${only === 'schema' ? '' : open > 0 && equal === 0 ? ' in the schemas' : ` in ${plural(equal, 'table')}`}.`
    : `In all: ${totals.filter(Boolean).join('; ')}.`;
  const lines = (texts: string[]): string => texts.map((text) => `${printable(text)}\n`).join('');
  const parts = [
    objects.length > 0 && alignColumns([['Change', 'Type', 'Object'], ...objects]),
    counts.length > 0 &&
      alignColumns([['Added', 'Removed', 'Changed', 'Table', 'Matched by'], ...counts], [0, 1, 2]),
    lines([...notes, ...gapsOf(comparison)]),
    lines([verdict]),
  ];
  return parts.filter(Boolean).join('\n');
}
