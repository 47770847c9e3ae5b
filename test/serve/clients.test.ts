import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import pg from 'pg';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { corpusPath } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { runClient, startServing } from './support.ts';

const SAAS = corpusPath('saas/saas.dump');

describeWithPostgres("PostgreSQL's own clients", () => {
  let server: Postgres;
  let served;
  beforeAll(async () => {
    server = new Postgres();
    server.psql('postgres', 'CREATE ROLE app_owner; CREATE ROLE app_user');
    server.run('pg_restore', ['--exit-on-error', '--create', '-d', 'postgres', SAAS]);
    served = await startServing(SAAS);
  });
  afterAll(async () => {
    server.stop();
    await served.stop();
  });
  const psql = (...commands) =>
    runClient('psql', ['-X', served.url, ...commands.flatMap((one) => ['-c', one])]);

  it.each([
    '\\dt',
    '\\d tasks',
    '\\d+ events',
    '\\d users',
    '\\dv',
    '\\df billing.*',
    '\\dT+ plan',
    '\\copy (SELECT * FROM billing.invoices ORDER BY id) TO STDOUT CSV HEADER',
    '\\copy users TO STDOUT',
    'SELECT 1 AS one; SELECT count(*) FROM open_tasks',
    'BEGIN; DECLARE c CURSOR FOR SELECT id FROM projects ORDER BY 1 DESC; MOVE 11 IN c; FETCH 2 FROM c; COMMIT',
    'PREPARE q (int) AS SELECT name FROM tenants WHERE id = $1; EXECUTE q (2); DEALLOCATE q',
    "SET timezone = 'Asia/Tokyo'; SHOW timezone; RESET timezone; SELECT min(created_at) FROM tenants",
    '\\lo_export 900001 /dev/null',
  ])('shows what a server shows for %s', async (command) => {
    const env = ['-X', '-d', 'dbname=saas client_encoding=UTF8', '-c', command];
    expect(await psql(command)).toEqual({ stdout: server.run('psql', env).toString(), stderr: '' });
  });

  it('points at an error in the second statement of a line', async () => {
    const { stderr } = await psql("SELECT 'é'; SELECT nope FROM users");
    expect(stderr).toContain(`LINE 1: SELECT 'é'; SELECT nope FROM users\n${' '.repeat(27)}^`);
  });

  it("says that sizes are not the dumped server's", async () => {
    expect((await psql('\\dt+')).stderr).toContain("the embedded server's own");
  });

  it('lets pg_dump read a table', async () => {
    const args = ['--restrict-key=k', '-t', 'billing.lines'];
    const body = (text) => text.slice(text.indexOf('CREATE TABLE'));
    const { stdout, stderr } = await runClient('pg_dump', [...args, served.url]);
    expect(stderr).not.toContain('error');
    expect(body(stdout)).toBe(body(server.dump('saas', ...args).toString()));
  });
});

it('prints its URL first, serves until it is stopped, and leaves no rows behind', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-serve-'));
  const args = [join(DIST, 'cli.js'), 'serve', SAAS, '--port', '0', '--no-cache'];
  const child = spawn(process.execPath, args, { env: { ...process.env, TMPDIR: folder } });
  const ended = once(child, 'exit');
  try {
    const [url] = await once(createInterface(child.stdout), 'line');
    expect(url).toMatch(/^postgresql:\/\/postgres:[0-9a-f]{32}@127\.0\.0\.1:\d+\/saas$/);
    const client = new pg.Client(url);
    await client.connect();
    const { rows } = await client.query('SELECT id, roles FROM users WHERE email = $1', [
      'USER5@example.com',
    ]);
    expect(rows).toEqual([{ id: '5', roles: ['admin', 'member'] }]);
    await client.end();
  } finally {
    child.kill('SIGINT');
    await ended;
  }
  expect(readdirSync(folder)).toEqual([]);
  rmSync(folder, { recursive: true });
});
