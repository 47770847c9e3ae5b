import { afterAll } from 'vitest';
import { openDiffHost } from '../../src/node/diff/host.ts';
import { openDuckDb } from '../../src/node/duckdb/database.ts';

let database;
afterAll(async () => (await database)?.close());

/** With little `memory`, small tables take the path of large ones. */
export const testHost = (memory?: number) => openDiffHost(() => (database ??= openDuckDb()), memory);
