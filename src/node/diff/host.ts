import { createHash } from 'node:crypto';
import { MiB } from '../../core/base/bytes.ts';
import { throwIfCancelled } from '../../core/base/job.ts';
import type { DiffHost } from '../../core/features/diff/model.ts';
import type { Database } from '../../core/features/query/database.ts';
import { settleInDatabase } from './stored-changes.ts';

const ROW_MEMORY = 64 * MiB;
/** In MiB. With the rows held outside it and two decoders, a comparison stays under 1 GiB. */
const DATABASE_MEMORY = 320;

export interface OpenHost extends DiffHost {
  /** Removes the rows that went to the disk. */
  close(): Promise<void>;
}

/** DuckDB is loaded only if a table's differences do not fit in `memory` bytes. */
export function openDiffHost(memory = ROW_MEMORY): OpenHost {
  let database: Promise<Database> | undefined;
  const closing = new AbortController();
  return {
    memory,
    sha256: () => createHash('sha256'),
    async settleOnDisk(batches, width, job) {
      throwIfCancelled(closing);
      database ??= import('../duckdb/database.ts').then(({ openDatabase }) =>
        openDatabase({ memory: DATABASE_MEMORY }),
      );
      return settleInDatabase(await database, batches, width, job);
    },
    async close() {
      closing.abort();
      await (await database?.catch(() => undefined))?.close();
    },
  };
}
