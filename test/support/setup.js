import { setImmediate } from 'node:timers/promises';
import { beforeEach } from 'vitest';

// Vitest fails a worker that ignores its messages for a minute, as a long row of synchronous tests would.
beforeEach(() => setImmediate());
