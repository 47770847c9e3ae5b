import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { firstMatchIn } from '../../src/core/features/search/binary.ts';
import { matchValues } from '../../src/core/features/search/pattern.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { split } from '../support/synthetic.ts';
import { describeWithPostgres } from '../support/tools.ts';

describeWithPostgres('text inside bytea and large objects', () => {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-search-'));
  let pg: Postgres;
  let database: string;
  beforeAll(() => {
    pg = new Postgres();
    database = pg.createDatabase();
    pg.psql(
      database,
      `CREATE DOMAIN blob AS bytea;
       CREATE TABLE files (id int, body blob, parts bytea[]);
       INSERT INTO files VALUES (1, '\\x00ff', NULL), (2, '\\xff'::bytea || 'to Zürich'::bytea, ARRAY['in Zürich'::bytea]);
       SELECT lo_from_bytea(7001, 'elsewhere'), lo_from_bytea(7002, 'from Zürich');`,
    );
  });
  afterAll(() => {
    pg.stop();
    rmSync(folder, { recursive: true });
  });

  function dumped(...args: string[]) {
    const path = join(folder, `dump${args.join('')}`);
    writeFileSync(path, pg.dump(database, ...args));
    return path;
  }
  const BODY = 'public.files.body, row 2: \ufffdto Zürich\n';
  const OBJECT = 'large object 7002: from Zürich\n';

  test.each(['-Fc', '-Ft', '-Fp', '--inserts'])(
    'is found on request in a dump made with %s',
    async (form) => {
      expect(await cli('search', '--binary', '-i', dumped(form), 'zürich')).toMatchObject({
        status: 0,
        stderr: '',
        stdout: `${BODY}public.files.parts, row 2: {in Zürich}\n${OBJECT}`,
      });
    },
  );

  test('is found in a dump without types', async () => {
    expect((await cli('search', '--binary', dumped('-Fc', '-a'), 'Zürich')).stdout).toBe(BODY + OBJECT);
  });

  test('is named as not searched otherwise', async () => {
    const path = dumped('-Fc');
    const { status, stderr } = await cli('search', path, 'Zürich');
    expect(status).toBe(1);
    expect(stderr).toContain('Text inside bytea values and large objects was not searched. --binary');
    expect((await cli('search', '-t', 'files', path, 'Zürich')).stderr).toContain('bytea values was not');
  });

  test('leaves the hex to be found, and counts a cell once', async () => {
    const path = dumped('-Fc');
    expect((await cli('search', '--binary', path, '00ff')).stdout).toBe(
      'public.files.body, row 1: \\x00ff\n',
    );
    const { stdout } = await cli('search', '--binary', '--regex', '-t', 'files', path, '.');
    expect(stdout.match(/body, row 2/g)).toHaveLength(1);
  });
});

test('a match in a very large object is found across a cut, and a cut is no start or end', async () => {
  const bytes = Buffer.alloc(17 * 2 ** 20, 'a');
  bytes.write('needle', 16 * 2 ** 20 - 3);
  bytes.write('<');
  bytes.write('>', bytes.length - 1);
  const matched = async (expression: RegExp) => {
    const stream = ReadableStream.from(split(bytes, 2 ** 20));
    const found = await firstMatchIn(stream, async (values) => matchValues(expression, values));
    return found?.value.slice(found.start, found.end);
  };
  expect(await Promise.all([/needle/, /^a/, /nee$/, /a>$/].map(matched))).toEqual([
    'needle',
    undefined,
    undefined,
    'a>',
  ]);
});

test('a search that finds nothing points out spaces around the text', async () => {
  const path = corpusPath('wrapped/original/shop.dump');
  expect((await cli('search', path, 'Kettle ')).stderr).toContain('The text ends with white space');
  expect((await cli('search', path, 'Customer ')).stderr).toBe('');
});
