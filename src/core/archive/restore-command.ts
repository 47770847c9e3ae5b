import { quoteCommand, type Shell } from '../base/quoting.ts';
import type { Dump } from './open.ts';

/** The command that restores the dump into an empty database. */
export function restoreCommand({ archive }: Dump, path: string, shell: Shell): string {
  const file = path.startsWith('-') ? `./${path}` : path;
  const target = `--dbname=${archive.header.database ?? 'mydb'}`;
  return quoteCommand(
    archive.header.format === 'plain' ? ['psql', target, `--file=${file}`] : ['pg_restore', target, file],
    shell,
  );
}
