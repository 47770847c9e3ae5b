import { formatBytes, formatCount } from '../../core/base/format.ts';
import { info } from '../../library/reports.ts';
import type { Info } from '../../library/types.ts';
import { dumpPathOf } from '../../node/open.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION } from '../common-options.ts';
import { alignColumns, toJson } from '../text.ts';
import { announceFullRead, withFile } from '../with-dump.ts';

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Says what the file really is, and how to restore it. It reads no rows of an archive: "verify" does.',
  options: { ...DUMP_OPTIONS, ...JSON_OPTION },
  run: ([path], options, console) =>
    withFile(path!, options, console, async (dump) => {
      if (!dump.archive.loaded) announceFullRead(dump, console);
      const facts = await info(dump, dumpPathOf(path!), console.job);
      await console.output(options.json ? toJson(facts) : asText(facts));
      return facts.problems.length > 0 ? 1 : 0;
    }),
});

function asText(dump: Info): string {
  const facts = [
    ['Format', dump.summary],
    ...dump.wrappers.map(({ member }) => ['Member', member]),
    ['Archive version', dump.archiveVersion],
    dump.databases.length > 0 ? ['Databases', dump.databases.join(', ')] : ['Database', dump.database],
    [
      'Created',
      dump.created &&
        `${dump.created} ${dump.createdZone === 'unknown' ? '(zone unknown)' : dump.createdZone}`,
    ],
    ['Server version', dump.serverVersion],
    ['pg_dump version', dump.dumpVersion],
    ['Encoding', dump.encoding],
    ['Size', dump.size === undefined ? undefined : formatBytes(dump.size)],
    ['Entries', formatCount(dump.entries)],
    ['Data offsets', dump.hasOffsets === undefined ? undefined : dump.hasOffsets ? 'present' : 'missing'],
    ['Oldest pg_restore', dump.oldestPgRestore],
    ['Restore with', dump.restoreCommand],
    ...dump.notices.map(({ message }) => ['Notice', message]),
    ...dump.problems.map((problem) => ['Damage', problem.describe()]),
  ];
  return alignColumns(facts.flatMap(([label, value]) => (value === undefined ? [] : [[`${label}:`, value]])));
}
