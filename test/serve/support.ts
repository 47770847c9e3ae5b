import { execFile } from 'node:child_process';
import pg from 'pg';
import { openPath } from '../../src/node/open.ts';
import { serveDump } from '../../src/node/serve.ts';
import { postgresProgram } from '../support/postgres.ts';

/** Serves a dump from this process. */
export async function startServing(path: string, options = {}) {
  const dump = await openPath(path, { cache: false });
  const stopping = new AbortController();
  let running;
  const url = await new Promise<string>((onListening, reject) => {
    running = serveDump(dump.archive, { ...options, onListening }, { signal: stopping.signal });
    running.catch(reject);
  });
  const clients = [];
  return {
    url,
    async connect(settings = {}) {
      const { port, password, pathname } = new URL(url);
      const database = decodeURIComponent(pathname.slice(1));
      const client = new pg.Client({
        host: '127.0.0.1',
        port,
        user: 'postgres',
        password,
        database,
        ...settings,
      });
      const notices = [];
      client.on('notice', ({ message }) => notices.push(message));
      client.on('error', () => undefined);
      await client.connect();
      clients.push(client);
      /** The first cell, as text. */
      const value = async (text, values?) =>
        (await client.query({ text, values, rowMode: 'array', types: { getTypeParser: () => String } }))
          .rows[0][0];
      return Object.assign(client, { value, notices });
    },
    async stop() {
      await Promise.all(clients.map((client) => client.end()));
      stopping.abort();
      await running;
      await dump.close();
    },
  };
}

/** One of PostgreSQL's clients. It must not block, as the server is in this process. */
export function runClient(name: string, args: string[]) {
  return new Promise<{ stdout: string; stderr: string }>((resolve) => {
    const env = { PATH: process.env.PATH, PGCLIENTENCODING: 'UTF8' };
    execFile(postgresProgram(name), args, { env, maxBuffer: Infinity }, (_, stdout, stderr) =>
      resolve({ stdout, stderr }),
    );
  });
}
