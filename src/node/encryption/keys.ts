import { readFile } from 'node:fs/promises';
import { DumpError } from '../../core/base/errors.ts';
import type { Keys } from '../../core/base/open-options.ts';
import { cannot } from '../system-error.ts';

export async function readKeyFile(path: string): Promise<Buffer> {
  // A key that was given in place of its file must not be shown.
  if (/AGE-SECRET-KEY-/i.test(path))
    throw new DumpError('usage', 'Name the file that holds the key, not the key.');
  return readFile(path).catch(cannot(`read ${path}`));
}

/** `subject` is what it unlocks. */
export async function passphraseFor(subject: string, { passphrase }: Keys): Promise<string> {
  const given = typeof passphrase === 'function' ? await passphrase() : passphrase;
  if (given !== undefined) return given;
  throw new DumpError('no-key', `${subject}, and needs a passphrase.`, {
    needs: 'passphrase',
    hint: 'Name a file that holds it with --passphrase-file.',
  });
}

export function wrongPassphrase(): DumpError {
  return new DumpError('wrong-key', 'The passphrase is wrong.', { needs: 'passphrase' });
}
