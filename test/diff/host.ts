import { afterAll } from 'vitest';
import { openDiffHost } from '../../src/node/diff-host.ts';

const hosts = [];
afterAll(() => Promise.all(hosts.map((host) => host.release())));

/** With little `memory`, small tables take the path of large ones. */
export const testHost = (memory?: number) => hosts[hosts.push(openDiffHost(memory)) - 1];
