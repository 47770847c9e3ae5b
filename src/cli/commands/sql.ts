import { defineCommand } from '../command.ts';
import { CONFLICTS, RESTORE_OPTIONS } from '../restore-options.ts';
import { runRestore } from '../restore.ts';

export const command = defineCommand({
  arguments: ['[FILE]'],
  description: 'Writes the dump, or a part of it, as the SQL script that "pg_restore -f -" would write.',
  options: RESTORE_OPTIONS,
  conflicts: CONFLICTS,
  run: ([path = '-'], flags, console) => runRestore(path, { ...flags, 'as-written': true }, console),
});
