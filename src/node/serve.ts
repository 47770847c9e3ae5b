import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { Archive } from '../core/archive/archive.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { DumpServer } from '../core/features/serve/server.ts';
import { errnoOf, systemError } from './system-error.ts';

const LOOPBACK = '127.0.0.1';
const MAX_CONNECTIONS = 100;
const LOGIN_TIMEOUT_MS = 60_000;

export interface ServeOptions {
  /** 0, the default, picks a free one. */
  port?: number;
  timeZone?: string;
  /** The URL has the password in it. */
  onListening(url: string): void | Promise<void>;
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Until the job is stopped, offers a dump as a read-only database to clients on this machine that know its random password. */
export async function serveDump(archive: Archive, options: ServeOptions, job: Job): Promise<void> {
  const { port = 0, timeZone } = options;
  await archive.load(job);
  const password = randomBytes(16).toString('hex');
  const acceptsPassword = (given: string): boolean => timingSafeEqual(digest(given), digest(password));
  const server = new DumpServer(archive, { timeZone, acceptsPassword });

  const sockets = new Set<Socket>();
  const listener = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    void converse(server, socket).finally(() => sockets.delete(socket));
  });
  listener.maxConnections = MAX_CONNECTIONS;

  try {
    await once(listener.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
      if (errnoOf(error) !== 'EADDRINUSE') throw systemError(error, `listen on port ${port}`);
      throw new DumpError('io', `Port ${port} is in use.`, { hint: '--port 0 picks a free one.' });
    });
    await server.start(job);
    const address = `${LOOPBACK}:${(listener.address() as AddressInfo).port}`;
    const database = encodeURIComponent(server.databaseNames[0]!);
    await options.onListening(`postgresql://postgres:${password}@${address}/${database}`);
    if (!job.signal!.aborted) await once(job.signal!, 'abort');
  } finally {
    listener.close();
    for (const socket of sockets) socket.destroy();
    await server.close();
  }
}

async function converse(server: DumpServer, socket: Socket): Promise<void> {
  const gone = new AbortController();
  socket.once('close', () => gone.abort());
  const timer = setTimeout(() => socket.destroy(), LOGIN_TIMEOUT_MS);
  const input = socket.iterator({ destroyOnReturn: false });
  const output = server.serve({ input, signal: gone.signal, onLogin: () => clearTimeout(timer) });
  // A client that breaks off is no fault of ours.
  await pipeline(output, socket).catch(() => undefined);
  clearTimeout(timer);
  socket.destroy();
}
