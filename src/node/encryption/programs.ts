import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { KiB } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import type { Keys } from '../../core/base/open-options.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { errnoOf } from '../system-error.ts';
import { passphraseFor, wrongPassphrase } from './keys.ts';

const MAX_MESSAGES = 16 * KiB;
/** A signature must not make it fetch a key, and no setting may make it write a file. */
const GPG_OPTIONS = ['--batch', '--status-fd=2', '--no-auto-key-retrieve', '--output=-', '--decrypt'];
const GPG_WITH_PASSPHRASE = ['--pinentry-mode=loopback', '--passphrase-fd=3'];

interface Ending {
  status: number | string;
  /** The end of its standard error. */
  messages: string;
}

/** Feeds a program and gives its output. It is ended if the reader leaves. */
async function* through(child: ChildProcess, input: ByteStream): AsyncGenerator<Uint8Array, Ending> {
  let messages = '';
  let inputFailure: DumpError | undefined;
  const closed = once(child, 'close') as Promise<[number | null, string | null]>;
  closed.catch(() => undefined); // Raised below.
  child
    .stderr!.setEncoding('utf8')
    .on('data', (text: string) => (messages = (messages + text).slice(-MAX_MESSAGES)));
  // A program may stop reading, which is no failure by itself.
  pipeline(input, child.stdin!).catch((error: unknown) => {
    if (error instanceof DumpError) inputFailure = error;
  });
  try {
    yield* child.stdout!;
    const [code, signal] = await closed;
    if (inputFailure) throw inputFailure;
    return { status: code ?? signal!, messages };
  } finally {
    child.kill();
    for (const stream of child.stdio) stream?.destroy();
  }
}

function lastLines(messages: string): string {
  const lines = messages.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.startsWith('[GNUPG:]'));
  return lines.slice(-3).join(' ').slice(0, 400);
}

/** The command is never shown, as it may hold a secret. */
export async function* runCommand(command: string, input: ByteStream): ByteStream {
  const { status, messages } = yield* through(spawn(command, { shell: true, windowsHide: true }), input);
  if (status !== 0)
    throw new DumpError(
      'io',
      `The command that reads the file failed (${status}). ${lastLines(messages)}`.trim(),
    );
}

/** The agent unlocks it if it can. Only where it has no way to ask is a passphrase asked for here. */
export function gpgFilter(keys: Keys): (input: () => ByteStream) => ByteStream {
  let passphrase = typeof keys.passphrase === 'string' ? keys.passphrase : undefined;
  return async function* (input) {
    let ending = yield* runGpg(input(), passphrase);
    if (passphrase === undefined && lacksPassphrase(ending)) {
      passphrase = await passphraseFor('This file is encrypted with gpg', keys);
      ending = yield* runGpg(input(), passphrase);
    }
    const failure = gpgFailure(ending);
    if (failure) throw failure;
  };
}

async function* runGpg(
  input: ByteStream,
  passphrase: string | undefined,
): AsyncGenerator<Uint8Array, Ending> {
  const options = [...(passphrase === undefined ? [] : GPG_WITH_PASSPHRASE), ...GPG_OPTIONS];
  const child = spawn('gpg', options, { stdio: ['pipe', 'pipe', 'pipe', 'pipe'], windowsHide: true });
  (child.stdio[3] as Writable).on('error', () => undefined).end(`${passphrase ?? ''}\n`);
  try {
    return yield* through(child, input);
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') throw error;
    throw new DumpError('unavailable', 'This file is encrypted with gpg, which is not installed.', {
      hint: 'Install GnuPG, and put gpg on the PATH.',
    });
  }
}

function reports({ messages }: Ending, status: string): boolean {
  return new RegExp(`^\\[GNUPG:\\] (?:${status})`, 'm').test(messages);
}

// An error's number is its source times 2^24 plus its code. Code 11 is a bad passphrase, and 17 a missing key.
function gpgErrors({ messages }: Ending): number[] {
  const errors = messages.matchAll(
    /^\[GNUPG:\] ERROR (?:pkdecrypt_failed|symkey_decrypt\S*|get_passphrase) (\d+)/gm,
  );
  return Array.from(errors, ([, number]) => Number(number) & 0xffff);
}

function lacksPassphrase(ending: Ending): boolean {
  if (reports(ending, 'PLAINTEXT|DECRYPTION_KEY|DECRYPTION_OKAY') || gpgErrors(ending).includes(11))
    return false;
  return (
    gpgErrors(ending).some((code) => code !== 17) ||
    (reports(ending, 'NEED_PASSPHRASE_SYM') && reports(ending, 'CANCELED_BY_USER|MISSING_PASSPHRASE'))
  );
}

function gpgFailure(ending: Ending): DumpError | undefined {
  // A signature whose key is not there gives another status, and harms nothing.
  if (reports(ending, 'DECRYPTION_OKAY') && !reports(ending, 'BADSIG|BADMDC|DECRYPTION_FAILED'))
    return undefined;
  if (ending.status === 0) return undefined;
  const said = lastLines(ending.messages);
  const hadKey = reports(ending, 'PLAINTEXT|DECRYPTION_KEY');
  if (!hadKey && (reports(ending, 'BAD_PASSPHRASE') || gpgErrors(ending).includes(11)))
    return wrongPassphrase();
  if (!hadKey && reports(ending, 'NO_SECKEY')) {
    const ids = Array.from(ending.messages.matchAll(/NO_SECKEY (\w+)/g), ([, id]) => id);
    return new DumpError(
      'wrong-key',
      `This file is encrypted with gpg, which has no secret key for it: ${ids.join(', ')}.`,
      {
        hint: 'Import the key with gpg --import.',
      },
    );
  }
  return hadKey || reports(ending, 'DECRYPTION_INFO|NODATA')
    ? new DumpError('checksum', `It was tampered with, or cut short. ${said}`)
    : new DumpError('io', `This file is encrypted with gpg, which failed. ${said}`);
}
