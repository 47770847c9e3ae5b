import { DumpError } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { problemOf, verify } from '../../library/reports.ts';
import type { Verification } from '../../library/types.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION, withDump } from '../common-options.ts';
import { alignColumns, toJson } from '../text.ts';

const VERDICTS = { sound: 'Sound', damaged: 'Damaged', unfinished: 'Still being written' };

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Reads all of the dump, and gives a verdict for it and for each table.\nExit status: 0 sound, 1 damaged or still being written, 2 unreadable.',
  options: {
    quiet: { short: 'q', help: 'Say nothing if the dump is sound' },
    ...DUMP_OPTIONS,
    ...JSON_OPTION,
  },
  async run([path], options, console) {
    let verification: Verification;
    try {
      verification = await withDump(path!, options, console, (dump) => verify(dump, console.job));
    } catch (error) {
      if (!options.json || !(error instanceof DumpError) || error.code === 'cancelled') throw error;
      await console.output(
        toJson({ verdict: 'unreadable', checksummed: false, problems: [problemOf(error)], tables: [] }),
      );
      return 2;
    }
    const sound = verification.verdict === 'sound';
    if (!sound || !options.quiet)
      await console.output(options.json ? toJson(verification) : asText(verification));
    return sound ? 0 : 1;
  },
});

function asText({ verdict, summary, problems, notes, tables, largeObjects }: Verification): string {
  const rows = [
    ...tables.map(({ status, rows, database, schema, name }) => [
      status,
      formatCount(rows),
      [database, schema, name].filter(Boolean).join('.'),
    ]),
    ...largeObjects.map(({ status, rows, name }) => [status, formatCount(rows), `large objects ${name}`]),
  ];
  const lines = [
    ...problems.map((problem) => `${verdict === 'unfinished' ? 'So far' : 'Damage'}: ${problem.describe()}`),
    ...notes.map(({ message }) => `Note: ${message}`),
    `${VERDICTS[verdict]}. ${summary}`,
  ];
  const table = rows.length > 0 ? `${alignColumns([['Status', 'Rows', 'Table'], ...rows], [1])}\n` : '';
  return table + lines.map((line) => `${printable(line)}\n`).join('');
}
