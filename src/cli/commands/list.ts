import { defineCommand, type OptionSpec } from '../command.ts';
import { CONFLICTS, RESTORE_OPTIONS, SCRIPT_OPTIONS } from '../restore-options.ts';
import { runRestore } from '../restore.ts';

const unlisted = Object.fromEntries(
  Object.entries<OptionSpec>(SCRIPT_OPTIONS).map(([name, spec]) => [name, { ...spec, help: undefined }]),
);

export const command = defineCommand({
  arguments: ['[FILE]'],
  description: 'Lists the entries of the dump, as "pg_restore -l" would. "sql -L" takes the list back.',
  options: { ...RESTORE_OPTIONS, ...unlisted },
  conflicts: CONFLICTS,
  run: ([path = '-'], flags, console) =>
    runRestore(path, { ...flags, list: true, 'as-written': true }, console),
});
