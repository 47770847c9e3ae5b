import { createCipheriv, randomBytes } from 'node:crypto';
import { mkdtemp, open, rm, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import { formatBytes } from '../core/base/format.ts';
import type { ByteStream } from '../core/base/streams.ts';
import type { ByteSource } from '../core/io/source.ts';
import { FileSource } from './file-source.ts';
import { FileStamp } from './file-stamp.ts';
import { writeToDescriptor } from './output.ts';
import { systemError } from './system-error.ts';

/** Left free for everything else on the machine. */
const RESERVE = 256 * MiB;
const CHECK_EVERY = 64 * MiB;
const AES_BLOCK = 16;

/**
 * Copies a stream to a temporary file. The file is unlinked before anything is written to it, and encrypted with a
 * key that is only in memory, so no row reaches the disk as it is, and even a kill leaves nothing.
 */
export async function spool(
  stream: ByteStream,
  directory = tmpdir(),
  reserve = RESERVE,
): Promise<ByteSource> {
  try {
    const folder = await mkdtemp(join(directory, 'dumpscope-'));
    const remove = (): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => undefined);
    const file = await open(join(folder, 'spool'), 'wx+', 0o600).finally(remove);
    const release = (): Promise<void> => file.close().finally(remove);
    try {
      const key = randomBytes(32);
      await writeToDescriptor(file.fd, encrypted(whileThereIsRoom(stream, directory, reserve), key), {});
      const stamp = new FileStamp('the temporary copy', await file.stat({ bigint: true }));
      return decrypted(new FileSource(stamp, file.fd, { release }), key);
    } catch (error) {
      await release();
      throw error;
    }
  } catch (error) {
    throw systemError(error, `write a temporary copy in ${directory}`);
  }
}

/** Counter mode can start anywhere, and decrypts as it encrypts. */
export function cipherAt(key: Uint8Array, offset: number): ReturnType<typeof createCipheriv> {
  const counter = Buffer.alloc(AES_BLOCK);
  counter.writeBigUInt64BE(BigInt(Math.floor(offset / AES_BLOCK)), 8);
  const cipher = createCipheriv('aes-256-ctr', key, counter);
  cipher.update(Buffer.alloc(offset % AES_BLOCK));
  return cipher;
}

export async function* encrypted(stream: ByteStream, key: Uint8Array): ByteStream {
  const cipher = cipherAt(key, 0);
  for await (const piece of stream) yield cipher.update(piece);
}

function decrypted(file: ByteSource, key: Uint8Array): ByteSource {
  return {
    size: file.size,
    access: 'random',
    async read(into, offset, signal) {
      const length = await file.read(into, offset, signal);
      into.set(cipherAt(key, offset).update(into.subarray(0, length)));
      return length;
    },
    close: () => file.close(),
  };
}

/** Passes on a stream that is being copied into `directory`, and fails before that fills its disk. */
async function* whileThereIsRoom(stream: ByteStream, directory: string, reserve: number): ByteStream {
  let unchecked = Infinity;
  for await (const piece of stream) {
    if (unchecked >= CHECK_EVERY) {
      const { bavail, bsize } = await statfs(directory);
      if (bavail * bsize < reserve + CHECK_EVERY) {
        const message = `This input needs a temporary copy, but ${directory} has only ${formatBytes(bavail * bsize)} free.`;
        throw new DumpError('limit', message, { hint: 'Save the input to a file, and open that.' });
      }
      unchecked = 0;
    }
    unchecked += piece.length;
    yield piece;
  }
}
