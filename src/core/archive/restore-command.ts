import { quoteCommand, type Shell } from '../base/quoting.ts';
import { isUrl } from '../base/url.ts';
import type { Dump, Wrapper } from './dump.ts';

/** The user's own words are not repeated, as they may hold a secret. */
const PLACEHOLDERS: Partial<Record<Wrapper['kind'], string>> = {
  age: '--identity=KEY_FILE',
  command: '--via=COMMAND',
};

/** libpq takes a name with `=` or a URI's prefix for connection settings, which could name another host. */
function dbnameArgument(database: string): string {
  const isSettings = /=|^postgres(ql)?:\/\//.test(database);
  return `--dbname=${isSettings ? `dbname='${database.replace(/['\\]/g, '\\$&')}'` : database}`;
}

/** The command that restores the dump into an empty database, or for pg_dumpall, an empty server. */
export function restoreCommand({ archive, wrappers }: Dump, path: string, shell: Shell): string {
  const command = (...words: string[]): string => quoteCommand(words, shell);
  const file = path.startsWith('-') && path !== '-' ? `./${path}` : path;
  const isPlain = !archive.hasToc;
  const isCluster = archive.entries.some((entry) => entry.database !== undefined);
  const connects = isPlain && (isCluster || archive.entries.some((entry) => entry.type === 'DATABASE'));
  const target = dbnameArgument(connects ? 'postgres' : (archive.header.database ?? 'mydb'));
  // A cluster's script creates the superuser that already exists, so it cannot stop at the first error.
  const psql = ['psql', '--no-psqlrc', ...(isCluster ? [] : ['--set=ON_ERROR_STOP=on']), target];
  const restorer = isPlain ? psql : ['pg_restore', target];
  const noticed = (code: string): boolean => archive.notices.some((notice) => notice.code === code);
  // psql would stop at these. Salvaging would also pass over damage, which has to be the user's choice.
  const hasMessages = noticed('messages') && archive.problems.length === 0;
  const encoding =
    isPlain && !wrappers.some(({ kind }) => kind === 'utf-16' || kind === 'code-page')
      ? archive.context.encoding
      : undefined;
  const isRewritten = hasMessages || noticed('byte-order-mark') || encoding !== undefined;
  const needsUs = isUrl(path) || isRewritten || noticed('line-ends');
  if (wrappers.length === 0 && !needsUs)
    return command(...restorer, ...(file === '-' ? [] : [isPlain ? `--file=${file}` : file]));

  // PowerShell's pipes carry text, and would ruin the bytes.
  const filters =
    shell === 'posix' && !needsUs && !archive.hasDataFiles
      ? wrappers.map((wrapper, depth) => filterFor(wrapper, depth === 0 ? file : '-'))
      : [];
  if (filters.length > 0 && filters.every((filter) => filter !== undefined)) {
    return [...filters, restorer].map((words) => command(...words)).join(' | ');
  }
  const members = wrappers.flatMap(({ member }) => member ?? []);
  const options = [
    ...(members.length > 0 ? [`--member=${members.join('/')}`] : []),
    ...(encoding === undefined ? [] : [`--encoding=${encoding}`]),
    ...(hasMessages ? ['--salvage'] : []),
    ...wrappers.flatMap(({ kind }) => PLACEHOLDERS[kind] ?? []),
    // A script that is written anew makes its database only on request.
    ...(connects && !isCluster && isRewritten ? ['--create'] : []),
  ];
  const script = ['dumpscope', 'sql', ...options, file];
  return shell === 'posix'
    ? `${command(...script)} | ${command(...psql)}`
    : `${command(...script, '-f', 'restore.sql')}; if ($?) { ${command(...psql, '--file=restore.sql')} }`;
}

/** The stock program that takes a wrapper off, if there is one. */
function filterFor({ kind, length = 0, ...names }: Wrapper, file: string): string[] | undefined {
  const member = names.storedName ?? names.member ?? '';
  const input = file === '-' ? [] : [file];
  // unzip reads names as patterns and options.
  const isPlainName = /^[^-*?[\\][^*?[\\]*$/.test(member);
  if (['gzip', 'lz4', 'zstd', 'xz', 'bzip2'].includes(kind)) return [kind, '-dc', ...input];
  if (kind === 'gpg') return [kind, '--decrypt', ...input];
  if (kind === 'prefix') return ['tail', '-c', `+${length + 1}`, ...input];
  if (kind === 'tar' && isPlainName)
    return ['tar', '-xOf', file.includes(':') && !file.startsWith('/') ? `./${file}` : file, member];
  return kind === 'zip' && isPlainName && file !== '-' ? ['unzip', '-p', file, member] : undefined;
}
