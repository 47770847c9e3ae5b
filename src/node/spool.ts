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

/** Copies a stream to a file that has lost its name before it gets a byte, so that even a kill leaves nothing. */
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
      await writeToDescriptor(file.fd, whileThereIsRoom(stream, directory, reserve), {});
      const stamp = new FileStamp('the temporary copy', await file.stat({ bigint: true }));
      return new FileSource(stamp, file.fd, { release });
    } catch (error) {
      await release();
      throw error;
    }
  } catch (error) {
    throw systemError(error, `write a temporary copy in ${directory}`);
  }
}

/** Passes on a stream that is being copied into `directory`, and fails before that fills its disk. */
export async function* whileThereIsRoom(
  stream: ByteStream,
  directory: string,
  reserve = RESERVE,
): ByteStream {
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
