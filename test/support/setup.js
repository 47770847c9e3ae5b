import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { beforeEach } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { workerPool } from '../../src/node/worker-pool.ts';

// Tests import the sources, but a worker needs its built program.
workerPool.program = pathToFileURL(`${DIST}/worker.js`);

// Vitest fails a worker that ignores its messages for a minute, as a long row of synchronous tests would.
beforeEach(() => setImmediate());
