import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { quoteCommand, type Shell } from '../base/quoting.ts';
import { collect } from '../base/streams.ts';
import { optionsFor, type Extraction } from './extract.ts';
import { writeListing } from './listing.ts';
import type { ScriptOptions } from './options.ts';
import { NAME_FLAGS, nameKindOf, select } from './selection.ts';
import type { NameFilters } from './settings.ts';

/** Beyond this a command is no longer one to read, and nears what Windows can run. */
const MAX_FLAGS = 2000;

export interface CommandTarget {
  /** Of the dump. */
  path: string;
  shell: Shell;
  /** What the command calls its list, if it needs one. */
  listPath?: string;
}

export interface RestoreCommand {
  command: string;
  /** Set when flags cannot say the choice exactly. The command needs it saved as `listPath`. */
  list?: Uint8Array;
}

/** The pg_restore command that writes the same script as `extractSql`. */
export async function restoreCommand(
  archive: Archive,
  extraction: Extraction,
  { path, shell, listPath = 'restore.list' }: CommandTarget,
): Promise<RestoreCommand> {
  const options = await archiveOptions(archive, extraction);
  const names = options.list ? nameFlags(archive, options, shell) : [];
  const switches = {
    '--create': options.create,
    '--data-only': options.noSchema,
    '--schema-only': options.noData,
    '--no-owner': options.noOwner,
    '--no-privileges': options.noPrivileges,
  };
  const words = [
    ...Object.entries(switches).flatMap(([flag, on]) => (on ? flag : [])),
    ...(names ?? ['-L', listPath]),
    ...['-f', '-', path.startsWith('-') ? `./${path}` : path],
  ];
  const command = quoteCommand(['pg_restore', ...words], shell);
  return names ? { command } : { command, list: await listOf(archive, options) };
}

/** A file for `pg_restore -L` that chooses the entries of an extraction. */
export async function restoreList(
  archive: Archive,
  extraction: Extraction,
  job: Job = {},
): Promise<Uint8Array> {
  return listOf(archive, await archiveOptions(archive, extraction, job));
}

function listOf(archive: Archive, options: ScriptOptions): Promise<Uint8Array> {
  return collect(writeListing(archive, options), Infinity, 'The list');
}

async function archiveOptions(
  archive: Archive,
  extraction: Extraction,
  job: Job = {},
): Promise<ScriptOptions> {
  if (archive.hasToc) return optionsFor(archive, extraction, job);
  throw new DumpError('unsupported', 'pg_restore does not read plain SQL dumps.', {
    hint: 'Extract the SQL, and run it with psql.',
  });
}

/** Tries the filters that could mean the list, shortest first, and keeps one only if it chooses just the same. */
function nameFlags(archive: Archive, options: ScriptOptions, shell: Shell): string[] | undefined {
  const chosenBy = (filters: NameFilters | undefined): Entry[] =>
    select(archive, filters ? { ...options, ...filters, list: undefined } : options).map(
      ({ entry }) => entry,
    );
  const wanted = chosenBy(undefined);
  const distinct = (names: string[]): string[] => [...new Set(names)].filter(Boolean);
  const schemas = distinct(wanted.map((entry) => entry.schema));
  const objects: NameFilters = {};
  for (const kind of ['tables', 'indexes', 'functions', 'triggers'] as const) {
    objects[kind] = distinct(
      wanted.filter((entry) => nameKindOf(entry.type) === kind).map(({ name }) => name),
    );
  }

  for (const filters of [{}, { schemas }, { schemas, ...objects }] as NameFilters[]) {
    const flags = (Object.keys(filters) as (keyof NameFilters)[]).flatMap((kind) =>
      filters[kind]!.flatMap((name) => [NAME_FLAGS[kind], name]),
    );
    if (flags.join(' ').length > MAX_FLAGS || !flags.every((flag) => survives(flag, archive, shell)))
      continue;
    const chosen = chosenBy(filters);
    if (chosen.length === wanted.length && chosen.every((entry, at) => entry === wanted[at])) return flags;
  }
  return undefined;
}

/** Whether pg_restore gets the very bytes that the dump holds, after a clipboard, a terminal and a shell. */
function survives(name: string, archive: Archive, shell: Shell): boolean {
  // Windows PowerShell passes on quotes, a final backslash and all but ASCII in ways of its own.
  if (shell === 'powershell') return /^[ -~]*$/.test(name) && !/"|\\$/.test(name);
  return archive.encoding.name === 'UTF8' ? !/[\p{C}\ufffd]/u.test(name) : /^[ -~]*$/.test(name);
}
