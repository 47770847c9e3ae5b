import { createHash } from 'node:crypto';
import { MiB } from '../../core/base/bytes.ts';
import type { DiffHost } from '../../core/features/diff/model.ts';
import type { DuckDb } from '../../core/features/query/duckdb.ts';
import { pairInDatabase } from './stored-changes.ts';

const ROW_MEMORY = 64 * MiB;

export interface OpenHost extends DiffHost {
  /** Takes the rows that it stored out of the database, which others may still be using. */
  release(): Promise<void>;
}

/** The database is asked for only if a table's differences do not fit in `memory` bytes. */
export function openDiffHost(database: () => Promise<DuckDb>, memory = ROW_MEMORY): OpenHost {
  const results: string[] = [];
  return {
    memory,
    sha256: () => createHash('sha256'),
    async pairOnDisk(batches, width, job) {
      const opened = await database();
      const result = opened.newName();
      results.push(result);
      return pairInDatabase(opened, result, batches, width, job);
    },
    async release() {
      for (const table of results.splice(0)) await (await database()).run(`DROP TABLE IF EXISTS ${table}`);
    },
  };
}
