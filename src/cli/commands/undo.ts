import { DumpError } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/format.ts';
import { ROLES, type Undo } from '../../core/features/undo/model.ts';
import { previewUndo, undoScript } from '../../core/features/undo/script.ts';
import { findUndo } from '../../library/undo.ts';
import { defineCommand, type Console, type ExitStatus, type OptionValues } from '../command.ts';
import {
  DUMP_OPTIONS,
  splitColumns,
  TARGET_VERSION_OPTION,
  targetVersionOf,
  TIME_ZONE_OPTION,
} from '../common-options.ts';
import { alignColumns } from '../text.ts';
import { refuseStandardInput, reportDamage, withDump } from '../with-dump.ts';

const OPTIONS = {
  table: { short: 't', value: 'TABLE', help: 'The table that the UPDATE or DELETE named' },
  schema: { short: 'n', value: 'SCHEMA', help: 'Its schema' },
  where: { value: 'COND', multiple: true, help: 'An SQL condition for the rows, as the dump has them' },
  ...TIME_ZONE_OPTION,
  columns: { value: 'A,B', multiple: true, help: 'Undo an UPDATE: put back these columns' },
  'if-now': { value: 'COND', multiple: true, help: 'Only where the live row meets this SQL condition' },
  deleted: { help: 'Undo a DELETE: put back the rows, all that cascaded, and cleared links' },
  'no-triggers': { help: "Keep triggers from firing; run the script as the tables' owner" },
  'dry-run': { help: 'Write a script that reports, and then rolls back' },
  'allow-drift': { help: 'Go on even if the live schema differs from that of the dump' },
  ...TARGET_VERSION_OPTION,
  ...DUMP_OPTIONS,
} as const;

type Options = OptionValues<typeof OPTIONS>;

/** What the command line can do about a notice. */
const ADVICE: Record<string, string> = {
  overwrites: ' Give one with --if-now.',
  triggers: ' --no-triggers keeps them from it.',
};

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Writes one transaction that undoes an UPDATE or a DELETE in a live database, and keeps what happened since.\nRun it with psql -v ON_ERROR_STOP=1. It reports the rows put back, skipped and in conflict.',
  options: OPTIONS,
  run([path], options, console) {
    if (options.table === undefined) throw new DumpError('usage', 'Name the table with -t.');
    if (!options.deleted === !options.columns)
      throw new DumpError(
        'usage',
        'Give either --columns, to undo an UPDATE, or --deleted, to undo a DELETE.',
      );
    // The script suits every version from 10 on.
    targetVersionOf(options);
    refuseStandardInput(path!, 'An undo needs the keys, which come after the rows in a dump.');
    return withDump(path!, options, console, async ({ archive }) => {
      const { schema, where, timezone: timeZone, 'if-now': ifNow } = options;
      const incident = { schema, where, timeZone, ifNow, columns: options.columns?.flatMap(splitColumns) };
      const undo = await findUndo(archive, options.table!, { ...incident, ...console.job }).catch((error) =>
        reportDamage(
          error,
          console,
          'Nothing was written: in a damaged dump, rows could be missing or wrong.',
        ),
      );
      return undo ? write(undo, options, console) : 1;
    });
  },
});

async function write(undo: Undo, options: Options, console: Console): Promise<ExitStatus> {
  if (undo.sources.length === 0) {
    console.warn(`No row of ${options.table} matches.`);
    return 1;
  }
  const settings = {
    dryRun: options['dry-run'],
    noTriggers: options['no-triggers'],
    allowDrift: options['allow-drift'],
  };
  const { counts, notices } = previewUndo(undo, settings);
  const width = undo.change.kind === 'deleted' ? 4 : 2;
  const lines = [
    ['Table', 'Chosen', 'Cascaded', 'Linked'],
    ...counts.map((count) => [count.table.qualifiedName, ...ROLES.map((role) => formatCount(count[role]))]),
  ].map((cells) => cells.slice(0, width));
  for (const line of alignColumns(lines, [1, 2, 3]).trimEnd().split('\n')) console.warn(line);
  for (const notice of notices)
    console.job.onNotice({ ...notice, message: notice.message + (ADVICE[notice.code] ?? '') });
  await console.output(undoScript(undo, settings, { ...console.job, asText: console.isTerminal }));
  return 0;
}
