import { createCipheriv, createDecipheriv } from 'node:crypto';
import type { Extension } from '@electric-sql/pglite';
import { NO_BYTES } from '../../core/base/bytes.ts';
import { cipherAt } from '../spool.ts';

const BLOCK = 16;
// As Emscripten numbers them.
const [O_WRONLY, O_RDWR, O_APPEND] = [1, 2, 1024];
export const FILE_KEY_LENGTH = 64;

type Transfer = (
  stream: object,
  buffer: Int8Array | Uint8Array,
  at: number,
  length: number,
  position: number,
) => number;

/** How Emscripten reads and writes the files of the host. */
interface FileOperations {
  open: (stream: { flags: number }) => void;
  read: Transfer;
  write: Transfer;
}

interface Emscripten {
  FS: { filesystems: { NODEFS: { stream_ops: FileOperations } } };
}

/**
 * Encrypts files without changing their length. A page is written many times, and counter mode alone would show how
 * it changed, so each whole block then goes through the block cipher too, as on an encrypted disk.
 */
export class FileCipher {
  private readonly counterKey: Uint8Array;
  private readonly blockKey: Uint8Array;

  constructor(key: Uint8Array) {
    this.counterKey = key.subarray(0, FILE_KEY_LENGTH / 2);
    this.blockKey = key.subarray(FILE_KEY_LENGTH / 2);
  }

  /** `position` is that of a block. The bytes end with a block, or with the file. */
  encrypt(bytes: Uint8Array, position: number): Uint8Array {
    const stored = cipherAt(this.counterKey, position).update(bytes);
    stored.set(createCipheriv('aes-256-ecb', this.blockKey, null).update(wholeBlocks(stored)));
    return stored;
  }

  decrypt(stored: Uint8Array, position: number): Uint8Array {
    const masked = Buffer.from(stored);
    masked.set(
      createDecipheriv('aes-256-ecb', this.blockKey, null).setAutoPadding(false).update(wholeBlocks(stored)),
    );
    const bytes = cipherAt(this.counterKey, position).update(masked);
    // A file that was made longer has zeros that nobody wrote.
    for (let at = 0; at + BLOCK <= stored.length; at += BLOCK)
      if (stored[at] === 0 && stored.subarray(at, at + BLOCK).every((byte) => byte === 0))
        bytes.fill(0, at, at + BLOCK);
    return bytes;
  }
}

/** Has the server's files decrypted as they are read, and encrypted as they are written. */
export function encryption(cipher: FileCipher): Extension {
  return {
    name: 'encryption',
    setup(_, options: { preRun: unknown[] }) {
      const install = ({ FS }: Emscripten): void => encryptThrough(FS.filesystems.NODEFS.stream_ops, cipher);
      return Promise.resolve({ emscriptenOpts: { ...options, preRun: [...options.preRun, install] } });
    },
  };
}

export function encryptThrough(operations: FileOperations, cipher: FileCipher): void {
  const { open, read, write } = operations;
  // A write reads the blocks at its ends, and goes where it is told.
  operations.open = (stream) => {
    const { flags } = stream;
    stream.flags = (flags & O_WRONLY ? flags ^ O_WRONLY ^ O_RDWR : flags) & ~O_APPEND;
    open(stream);
    stream.flags = flags;
  };
  const blocksAt = (stream: object, start: number, end: number): Uint8Array => {
    const stored = new Uint8Array(Math.ceil((end - start) / BLOCK) * BLOCK);
    return cipher.decrypt(stored.subarray(0, read(stream, stored, 0, stored.length, start)), start);
  };
  operations.read = (stream, buffer, at, length, position) => {
    const lead = position % BLOCK;
    const bytes = blocksAt(stream, position - lead, position + length).subarray(lead, lead + length);
    buffer.set(bytes, at);
    return bytes.length;
  };
  operations.write = (stream, buffer, at, length, position) => {
    const lead = position % BLOCK;
    const start = position - lead;
    // The blocks at either end may hold other bytes too.
    const old = lead > 0 || length % BLOCK > 0 ? blocksAt(stream, start, position + length) : NO_BYTES;
    const bytes = new Uint8Array(Math.max(old.length, lead + length));
    bytes.set(old);
    bytes.set(buffer.subarray(at, at + length), lead);
    const stored = cipher.encrypt(bytes, start);
    for (let done = 0; done < stored.length;)
      done += write(stream, stored, stored.byteOffset + done, stored.length - done, start + done);
    return length;
  };
}

function wholeBlocks(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, bytes.length - (bytes.length % BLOCK));
}
