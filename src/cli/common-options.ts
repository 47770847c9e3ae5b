import { readFileSync } from 'node:fs';
import { DumpError } from '../core/base/errors.ts';
import { unquote } from '../core/base/quoting.ts';
import { systemError } from '../node/system-error.ts';
import type { OptionValues } from './command.ts';

/** For every command that reads a dump. */
export const DUMP_OPTIONS = {
  file: { short: 'f', value: 'OUT', help: 'Write to this file instead of standard output' },
  database: { value: 'NAME', help: 'One database of a pg_dumpall file' },
  member: { value: 'PATH', help: 'One dump of a zip or tar that holds several' },
  encoding: { value: 'NAME', help: 'Read text in this encoding, whatever the dump declares' },
  identity: { value: 'FILE', multiple: true, help: 'Decrypt age with the keys in this file' },
  'passphrase-file': {
    value: 'FILE',
    help: 'Decrypt age or gpg with the first line of this file, instead of asking',
  },
  via: { value: 'COMMAND', help: 'Read the file through this command, which gets it on standard input' },
  'assume-complete': { help: "Take plain SQL that lacks pg_dump's closing line for whole" },
  'as-written': { help: 'Show the values of a script as they are typed, without running it' },
  'no-cache': { help: 'Neither read nor write the index cache' },
} as const;

export const JSON_OPTION = { json: { help: 'Write JSON' } } as const;

/** For every command that takes a condition or a query. */
export const TIME_ZONE_OPTION = {
  timezone: { value: 'ZONE', help: "A time zone such as Europe/Paris, instead of the dump's or UTC" },
} as const;

export const TARGET_VERSION_OPTION = {
  'target-version': { value: 'N', help: 'Leave out what PostgreSQL N refuses, and name it' },
} as const;

/** The major version. People also give it as the server reports it, such as 13.4. */
export function targetVersionOf(options: OptionValues<typeof TARGET_VERSION_OPTION>): number | undefined {
  const given = options['target-version'];
  if (given === undefined) return undefined;
  if (/^[1-9]\d(?:\.\d+)?$/.test(given)) return parseInt(given);
  throw new DumpError('usage', `--target-version takes a version of PostgreSQL from 10 on, not "${given}".`);
}

/** The names in `a,b`. One with a comma in it is in double quotes. */
export function splitColumns(list: string): string[] {
  return list.match(/(?:"[^"]*"|[^,])+/g)?.map((name) => unquote(name.trim(), '"')) ?? [];
}

export function wholeNumber(option: string, value: string): number;
export function wholeNumber(option: string, value: string | undefined): number | undefined;
export function wholeNumber(option: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d{1,15}$/.test(value)) return Number(value);
  throw new DumpError('usage', `--${option} takes a whole number, not "${value}".`);
}

/** A file that an option names. `-` is standard input. */
export function readText(path: string): string {
  try {
    return readFileSync(path === '-' ? 0 : path, 'utf8');
  } catch (error) {
    throw systemError(error, `read ${path}`);
  }
}
