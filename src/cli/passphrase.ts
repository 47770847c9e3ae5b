import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isatty, ReadStream } from 'node:tty';
import { fromUtf8 } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import { printable } from '../core/base/printable.ts';
import { readKeyFile } from '../node/encryption/keys.ts';

const STANDARD_ERROR = 2;

export async function readPassphrase(path: string): Promise<string> {
  return fromUtf8(await readKeyFile(path)).split(/\r?\n/, 1)[0]!;
}

/** Asks on the terminal itself, since standard input may be the dump. Gives nothing where nobody is there to answer. */
export async function askPassphrase(name: string): Promise<string | undefined> {
  const input = isatty(STANDARD_ERROR) ? openTerminal() : undefined;
  if (!input) return undefined;
  // Without an output, it shows nothing of what is typed.
  const lines = createInterface({ input, terminal: true });
  process.stderr.write(`Passphrase for ${printable(name)}: `);
  try {
    return await new Promise((resolve, reject) => {
      lines
        .once('line', resolve)
        .once('close', () => reject(new DumpError('cancelled', 'No passphrase was given.')));
    });
  } finally {
    lines.close();
    input.destroy();
    process.stderr.write('\n');
  }
}

function openTerminal(): ReadStream | undefined {
  try {
    return new ReadStream(openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r+'));
  } catch {
    return undefined;
  }
}
