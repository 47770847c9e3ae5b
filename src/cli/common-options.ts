import { NEAR_THE_END } from '../core/archive/dump.ts';
import type { SourcedDump, SourceOptions } from '../core/archive/source.ts';
import { DumpError } from '../core/base/errors.ts';
import { describeTransfer } from '../core/base/url.ts';
import type { Keys } from '../node/encryption/keys.ts';
import { dumpPathOf, openPath } from '../node/open.ts';
import type { Console, OptionValues } from './command.ts';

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

/** Opens a dump for the length of `use`, and passes on its notices. A wrapper's checksum can still undo a success. */
export async function withDump<T>(
  path: string,
  options: OptionValues<typeof DUMP_OPTIONS> & SourceOptions & { memory?: string },
  console: Console,
  use: (dump: SourcedDump) => Promise<T>,
): Promise<T> {
  const { member, database, encoding, rereads } = options;
  const choice = {
    member,
    database,
    encoding,
    assumeComplete: options['assume-complete'],
    asWritten: options['as-written'],
  };
  const memory = options.memory === undefined ? undefined : wholeNumber('memory', options.memory);
  const dump = await openPath(
    path,
    { ...choice, ...(await keysOf(path, options)), rereads, memory, cache: !options['no-cache'] },
    console.job,
  );
  // That a server has no ranges is worth hearing before the download, not after it.
  const early = dump.transfer ? [...dump.notices] : [];
  for (const notice of early) console.warn(notice.message);
  try {
    const result = await use(dump);
    const [damage] = result === 0 ? await dump.checkWrappers(NEAR_THE_END, console.job) : [];
    if (damage?.code === 'checksum') throw damage;
    if ((await dump.freshness.state()) === 'changed')
      console.warn(
        'The dump was moved or replaced meanwhile. This is about the one that was there at the start.',
      );
    return result;
  } finally {
    if ((await dump.freshness.state()) === 'growing')
      console.warn('The dump is still being written. This is about the part that was there at the start.');
    // A plain dump finds its notices as it is read.
    for (const notice of [...dump.notices, ...dump.archive.notices])
      if (!early.includes(notice)) console.warn(notice.message);
    await dump.close();
    if (dump.transfer) console.warn(`Fetched ${describeTransfer(dump.transfer)}.`);
  }
}

/** `path` names the dump if a passphrase has to be asked for. */
export async function keysOf(path: string, options: OptionValues<typeof DUMP_OPTIONS>): Promise<Keys> {
  const { identity: identities, 'passphrase-file': file, via } = options;
  const prompts = (): Promise<typeof import('./passphrase.ts')> => import('./passphrase.ts');
  let asked: Promise<string | undefined> | undefined;
  const ask = (): Promise<string | undefined> =>
    (asked ??= prompts().then(({ askPassphrase }) => askPassphrase(dumpPathOf(path))));
  return {
    identities,
    via,
    passphrase: file === undefined ? ask : await (await prompts()).readPassphrase(file),
  };
}

/** As `withDump`, for a command that is about the file itself, and so runs no script. */
export const withFile: typeof withDump = (path, options, console, use) =>
  withDump(path, { ...options, 'as-written': true }, console, use);

export function wholeNumber(option: string, value: string): number {
  if (!/^\d{1,15}$/.test(value))
    throw new DumpError('usage', `--${option} takes a whole number, not "${value}".`);
  return Number(value);
}
