import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, test, expect } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Postgres, postgresProgram } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const read = (path) => readFileSync(corpusPath(path));
const SHOP = read('wrapped/original/shop.sql').toString();

describeWithPostgres('the command that info prints', () => {
  let pg;
  let folder;
  beforeAll(() => {
    pg = new Postgres();
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-restoring-'));
  });
  afterAll(() => {
    pg.stop();
    rmSync(folder, { recursive: true });
  });

  test.runIf(process.platform !== 'win32').each([
    ['messages before the header', read('reported/messages-before-header.sql')],
    ['a tar whose member starts with ./', read('reported/tar-in-tar.tar')],
    ['lone CRs', SHOP.replaceAll('\n', '\r')],
    [
      'text that was saved as Latin-1',
      Buffer.from(SHOP.replace(/[^\0-\xff]/g, '?'), 'latin1'),
      '--encoding=LATIN1',
    ],
  ])('restores %s', async (_, bytes, ...options) => {
    const file = join(folder, 'the dump');
    writeFileSync(file, bytes);
    const database = pg.createDatabase();
    const { restoreCommand } = JSON.parse((await cli('info', file, '--json', ...options)).stdout);
    const script = `dumpscope() { "$NODE" "$CLI" "$@"; }; ${restoreCommand.replace(/(?<=--dbname=)\w+/, database)}`;
    const PATH = dirname(postgresProgram('psql')) + delimiter + process.env.PATH;
    const env = {
      ...pg.env,
      PATH,
      NODE: process.execPath,
      CLI: join(DIST, 'cli.js'),
      DUMPSCOPE_CACHE_DIR: folder,
    };
    expect(spawnSync('sh', ['-c', script], { env }).status).toBe(0);
    expect(pg.psql(database, 'SELECT city, (SELECT count(*) FROM orders) FROM customers WHERE id = 4')).toBe(
      'Zürich|300',
    );
  });
});
