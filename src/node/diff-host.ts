import { createHash } from 'node:crypto';
import { MiB } from '../core/base/bytes.ts';
import type { DiffHost } from '../core/features/diff/model.ts';
import type { ByteSource } from '../core/io/source.ts';
import { spool } from './spool.ts';

const ROW_MEMORY = 64 * MiB;

export interface OpenHost extends DiffHost {
  /** Frees the temporary files. The rows of its comparisons cannot be read afterwards. */
  release(): Promise<void>;
}

/** Temporary files are made only if a table's differences do not fit in `memory` bytes. */
export function openDiffHost(memory = ROW_MEMORY): OpenHost {
  const files = new Set<ByteSource>();
  const close = async (file: ByteSource): Promise<void> => void (files.delete(file) && (await file.close()));
  return {
    memory,
    sha256: () => createHash('sha256'),
    async spool(stream) {
      const file = await spool(stream);
      files.add(file);
      return { size: file.size, access: file.access, read: file.read.bind(file), close: () => close(file) };
    },
    release: async () => void (await Promise.all([...files].map(close))),
  };
}
