import { NEAR_THE_END, type Dump } from '../core/archive/dump.ts';
import type { SourcedDump, SourceOptions } from '../core/archive/source.ts';
import { DumpError, isDamage } from '../core/base/errors.ts';
import { describeFullRead, describeTransfer } from '../core/base/url.ts';
import type { OpenOptions } from '../library/types.ts';
import { dumpPathOf, openPath, STANDARD_INPUT } from '../node/open.ts';
import type { Console, OptionValues } from './command.ts';
import { wholeNumber, type DUMP_OPTIONS } from './common-options.ts';

/** Opens a dump for the length of `use`, and passes on its notices. A wrapper's checksum can still undo a success. */
export async function withDump<T>(
  path: string,
  options: OptionValues<typeof DUMP_OPTIONS> & SourceOptions & { memory?: string },
  console: Console,
  use: (dump: SourcedDump) => Promise<T>,
): Promise<T> {
  const memory = wholeNumber('memory', options.memory);
  const dump = await openPath(
    path,
    { ...(await openOptionsOf(path, options)), rereads: options.rereads, memory },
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

/** As `withDump`, for a command that is about the file itself, and so runs no script. */
export const withFile: typeof withDump = (path, options, console, use) =>
  withDump(path, { ...options, 'as-written': true }, console, use);

/** `path` names the dump if a passphrase has to be asked for. */
export async function openOptionsOf(
  path: string,
  options: OptionValues<typeof DUMP_OPTIONS>,
): Promise<OpenOptions> {
  const { member, database, encoding, via, 'passphrase-file': file } = options;
  const prompts = (): Promise<typeof import('./passphrase.ts')> => import('./passphrase.ts');
  let asked: Promise<string | undefined> | undefined;
  const ask = (): Promise<string | undefined> =>
    (asked ??= prompts().then(({ askPassphrase }) => askPassphrase(dumpPathOf(path))));
  return {
    member,
    database,
    encoding,
    via,
    identities: options.identity,
    passphrase: file === undefined ? ask : await (await prompts()).readPassphrase(file),
    assumeComplete: options['assume-complete'],
    asWritten: options['as-written'],
    cache: !options['no-cache'],
  };
}

/** For a command that must go back in the dump, for this reason. */
export function refuseStandardInput(path: string, reason: string): void {
  if (path === STANDARD_INPUT)
    throw new DumpError('not-seekable', reason, { hint: 'Save it to a file first.' });
}

/**
 * Handles the failure of work that comes before any output. Damage is then an answer, as it is for the commands
 * that meet it while they write.
 */
export function reportDamage(error: unknown, console: Console, outcome: string): undefined {
  if (!isDamage(error)) throw error;
  console.warn(`error: ${error.describe()} [${error.code}]`);
  console.warn(outcome);
}

/** For a command that reads all of a dump, which a URL makes slow and may make costly. */
export function announceFullRead({ transfer }: Dump, console: Console): void {
  if (transfer) console.warn(`This reads ${describeFullRead(transfer)} from the server.`);
}
