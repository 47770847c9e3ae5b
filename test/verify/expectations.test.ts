import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { parseStringPromise } from 'xml2js';
import { ROOT } from '../../scripts/lib/paths.js';
import { open } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';

const HOUR = 3_600_000;
const SHOP = corpusPath('wrapped/original/shop.dump');
const folder = mkdtempSync(join(tmpdir(), 'dumpscope-expectations-'));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
function save(content: string | Uint8Array, hoursOld = 0) {
  const path = join(folder, `file-${files++}`);
  writeFileSync(path, content);
  const time = new Date(Date.now() - hoursOld * HOUR);
  utimesSync(path, time, time);
  return path;
}

/** A script with so many rows in each table. Null leaves a table's data out. */
const script = (tables: Record<string, number | null>) =>
  Object.entries(tables)
    .map(([name, rows]) => {
      const data = `COPY ${name} (n) FROM stdin;\n${'1\n'.repeat(rows ?? 0)}\\.\n`;
      return `CREATE TABLE ${name} (n integer);\n${rows === null ? '' : data}`;
    })
    .join('');

async function checks(...args: string[]) {
  const { status, stdout } = await cli('verify', '--json', ...args);
  const report = JSON.parse(stdout);
  expect(status).toBe(report.verdict === 'sound' ? 0 : 1);
  return report.checks.map(({ status, subject, message }) =>
    [status, subject, message].filter(Boolean).join(': '),
  );
}

describe('--against', () => {
  const yesterday = save(script({ kept: 100, grown: 5, trimmed: 100, cut: 1000, dropped: 0, excluded: 7 }));
  const tonight = save(script({ kept: 100, grown: 9, trimmed: 95, cut: 949, excluded: null, added: 1 }));

  it('names what vanished or shrank, from a dump and from its report alike', async () => {
    const report = (await cli('verify', '--json', yesterday)).stdout;
    for (const earlier of [yesterday, save(report), save(`\ufeff${report.replaceAll('\n', '\r\n')}`)]) {
      expect(await checks(tonight, '--against', earlier, '--max-shrink', '5%')).toEqual(
        [
          'passed: trimmed: It shrank from 100 to 95 rows, by 5%. The limit is 5%.',
          'failed: cut: It shrank from 1,000 to 949 rows, by 5.1%. The limit is 5%.',
          'failed: dropped: It has vanished. It had 0 rows.',
          'failed: excluded: It shrank from 7 to 0 rows, by 100%. The limit is 5%.',
        ].map((line) => line.replace(': ', ': public.')),
      );
    }
  });

  it('allows no loss unless told, and passes a dump against itself', async () => {
    expect((await checks(tonight, '--against', yesterday))[0]).toMatch(/^failed: public.trimmed/);
    expect(await checks(SHOP, '--against', SHOP)).toEqual([
      'passed: Of 3 tables, none has vanished or shrunk.',
    ]);
  });

  it('counts large objects, and takes any format', async () => {
    const [archive, plain] = [corpusPath('archives/pg18-gzip.dump'), corpusPath('plain/pg18.sql.gz')];
    expect(await checks(archive, '--against', plain)).toEqual([expect.stringMatching(/^passed/)]);
    expect(await checks(corpusPath('archives/pg18-schema-only.dump'), '--against', archive)).toContainEqual(
      expect.stringMatching(/^failed: large objects: It shrank from \d+ to 0,/),
    );
  });

  it('compares one database of a cluster with a report of all', async () => {
    const cluster = corpusPath('plain/pg18-dumpall.sql');
    const report = (await cli('verify', '--json', cluster)).stdout;
    const { database } = JSON.parse(report).tables.at(-1);
    expect(await checks(cluster, '--database', database, '--against', save(report))).toEqual([
      expect.stringMatching(/^passed/),
    ]);
  });

  it('says when the earlier dump is of little use', async () => {
    expect(await checks(SHOP, '--against', corpusPath('archives/nothing.dump'))).toEqual([
      'untried: The earlier dump holds no data to compare with.',
    ]);
    const cut = corpusPath('damaged/cut-in-data-gzip.dump');
    expect((await checks(SHOP, '--against', cut)).at(-1)).toMatch(/^untried: The earlier dump is not whole/);
  });

  it.each([
    ['{"verdict":"sound","tab', 'cut short'],
    [Buffer.from('\ufeff{"verdict":"sound"}', 'utf16le'), 'not JSON in UTF-8'],
    ['[{"name":"t","rows":1}]', 'not a report'],
    ['{"verdict":"unreadable","tables":[]}', 'could not be read'],
    ['', 'empty'],
  ])('refuses a bad report, and gives no verdict: %#', async (content, cause) => {
    const { status, stdout, stderr } = await cli('verify', SHOP, '--json', '--against', save(content));
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(new RegExp(`--against.*${cause}`));
  });

  it('may replace the earlier report, but never the earlier dump', async () => {
    const earlier = join(folder, 'earlier.dump');
    copyFileSync(SHOP, earlier);
    expect((await cli('verify', SHOP, '--against', earlier, '-f', earlier)).status).toBe(2);
    expect(readFileSync(earlier)).toEqual(readFileSync(SHOP));
    const report = save((await cli('verify', '--json', SHOP)).stdout);
    expect((await cli('verify', SHOP, '--json', '--against', report, '-f', report)).status).toBe(0);
    expect(JSON.parse(readFileSync(report, 'utf8')).checks).toHaveLength(1);
  });

  it('takes an earlier result in the library', async () => {
    const [earlier, later] = await Promise.all(
      [yesterday, tonight].map((path) => open(path, { cache: false })),
    );
    const { verdict, checks } = await later.verify({ against: await earlier.verify(), maxShrink: '100%' });
    await Promise.all([earlier.close(), later.close()]);
    expect(verdict).toBe('failed');
    expect(checks.filter(({ status }) => status === 'failed')).toMatchObject([{ subject: 'public.dropped' }]);
  });
});

describe('--max-age', () => {
  /** The shop, as pg_dump would have dated it so long ago where clocks are `offset` hours ahead of UTC. */
  function dated(hoursOld: number, offset: number) {
    const bytes = readFileSync(SHOP);
    const at = new Date(Date.now() + (offset - hoursOld) * HOUR);
    const fields = [
      at.getUTCSeconds(),
      at.getUTCMinutes(),
      at.getUTCHours(),
      at.getUTCDate(),
      at.getUTCMonth(),
      at.getUTCFullYear() - 1900,
    ];
    fields.forEach((value, index) => bytes.writeUInt32LE(value, 13 + index * 5));
    return bytes;
  }
  const age = async (path: string, ...args: string[]) => (await checks(path, '--max-age', ...args))[0];
  const localOffset = -new Date().getTimezoneOffset() / 60;

  it('passes a new archive from any zone, and fails an old one', async () => {
    for (const offset of [-11, 0, 9, 14]) {
      expect(await age(save(dated(0, offset)), '26h')).toMatch(/^passed/);
      expect(await age(save(dated(60, offset)), '1d2h')).toMatch(/^failed: The dump is too old/);
    }
  });

  it('does not pass a copy of an archive that only looks young enough', async () => {
    const tokyo = save(dated(30, 9));
    expect(await age(tokyo, '26h')).toMatch(
      /^failed: The dump may be too old. It is 9h to 35h old.*--dump-timezone/,
    );
    expect(await age(tokyo, '26h', '--dump-timezone', 'Asia/Tokyo')).toMatch(
      /^failed: .* too old. It is 30h old/,
    );
    expect(await age(tokyo, '31h', '--dump-timezone', 'Asia/Tokyo')).toMatch(/^passed/);
  });

  it("narrows the age by the file's time", async () => {
    expect(await age(save(dated(0.5, localOffset), 0.5), '1h')).toMatch(/^passed: The dump is 30m old/);
    expect(await age(save(dated(30, 9), 30), '26h')).toMatch(/^failed: The dump is too old/);
    expect(await age(save(dated(0, 0), 240), '26h')).toMatch(/^failed: The dump is too old. It is 10d old/);
  });

  it("takes the date of a script, or else its file's", async () => {
    const sql = script({ t: 1 });
    expect(await age(save(sql, 2), '3h')).toMatch(/^passed: The dump is 2h old, by the time of its file/);
    expect(await age(save(sql, 4), '3h')).toMatch(/^failed/);
    const clock = new Date(Date.now() - HOUR).toISOString().replace(/T(.{8}).*/, ' $1');
    expect(await age(save(`-- Started on ${clock} +03\n${sql}`), '3h')).toMatch(/^failed: .* It is 4h old/);
  });

  it('never passes an unknown age', async () => {
    expect(await age(save(dated(-48, 0)), '26h')).toMatch(/^failed/);
    expect(await age(save(script({ t: 1 }), -5), '26h')).toMatch(/^failed: The dump's age is unknown/);
    const args = [join(ROOT, 'dist/cli.js'), 'verify', '-', '--max-age', '26h'];
    expect(() => execFileSync(process.execPath, args, { input: script({ t: 1 }) })).toThrow(
      expect.objectContaining({ status: 1 }),
    );
  });

  it('has info say that the zone is unknown', async () => {
    expect(JSON.parse((await cli('info', '--json', SHOP)).stdout).createdZone).toBe('unknown');
    const verbose = corpusPath('plain/pg18-create-verbose.sql');
    expect((await cli('info', verbose)).stdout).toMatch(/^Created: +[\d-]+ [\d:]+ UTC$/m);
  });
});

describe('--require-rows', () => {
  it('counts partitions, and fails all that has no rows or is not one table', async () => {
    const names = ['app.events', 'no_rows', 'team_sizes', 'people', 'nowhere'];
    const args = names.flatMap((name) => ['--require-rows', name]);
    expect(await checks(corpusPath('archives/pg18-gzip.dump'), ...args)).toEqual([
      expect.stringMatching(/^passed: app.events: It has [1-9]/),
      'failed: public.no_rows: It has 0 rows.',
      'failed: app.team_sizes: It has 0 rows. It is a view.',
      'failed: people: It names app.people and public.people. Choose one with its schema.',
      'failed: nowhere: The dump has no such table.',
    ]);
  });

  it('is not needed for a note that a dump has no rows', async () => {
    for (const path of [corpusPath('archives/nothing.dump'), save(script({ t: 0 }))]) {
      const { status, stdout } = await cli('verify', path);
      expect([status, stdout]).toEqual([0, expect.stringContaining('Note: The dump holds no rows at all.')]);
    }
  });
});

describe('the reports', () => {
  const path = save(script({ '"<a&b>\x01"': 1, empty: 0 }));

  it('end on the failures, as text, and are silent about a good night with -q', async () => {
    const { stdout } = await cli('verify', path, '--require-rows', 'empty', '--max-age', '1h');
    expect(stdout.split('\n').slice(-4)).toEqual([
      expect.stringMatching(/^Passed --max-age: /),
      'Failed --require-rows: public.empty: It has 0 rows.',
      'Failed. The file is whole, but it fails 1 check.',
      '',
    ]);
    expect(await cli('verify', '-q', path, '--max-age', '1h')).toMatchObject({ status: 0, stdout: '' });
  });

  it('are well-formed as JUnit XML, whatever the dump', async () => {
    const suite = async (...args: string[]) => {
      const { status, stdout } = await cli('verify', '--junit', ...args);
      return { status, ...(await parseStringPromise(stdout)).testsuites.testsuite[0] };
    };
    const failed = await suite(path, '--require-rows', 'empty');
    expect(failed).toMatchObject({ status: 1, $: { tests: '4', failures: '1', errors: '0' } });
    expect(failed.testcase.map(({ $ }) => $.name)).toContainEqual(expect.stringContaining('<a&b>'));
    expect(failed.testcase.at(-1).failure[0].$.message).toBe('It has 0 rows.');
    const cut = await suite(corpusPath('damaged/cut-in-data-gzip.dump'), '--trial-restore');
    expect(cut).toMatchObject({ status: 1, $: { failures: '3', skipped: '1' } });
    expect(await suite(save('nothing'))).toMatchObject({ status: 2, $: { errors: '1' } });
  });

  it.each([
    '--max-shrink=5%',
    '--max-age=26',
    '--max-age=1h --dump-timezone=Mars',
    '--against=x --max-shrink=5',
    '--junit',
  ])('are not written for %s', async (options) => {
    const { status, stdout, stderr } = await cli('verify', '--json', path, ...options.split(' '));
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining('[usage]')]);
  });
});
