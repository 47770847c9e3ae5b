import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { rowsOf, run } from './support.ts';

const DUMP = corpusPath('saas/saas.dump');
const PHONES = ['-t', 'users', '--columns', 'phone', '--if-now', "phone = '000'"];
const TENANT = ['-t', 'tenants', '--where', 'id = 3', '--deleted'];
const SEQUENCES =
  "SELECT schemaname, sequencename, last_value FROM pg_sequences WHERE schemaname <> 'audit' ORDER BY 1, 2;\n";
const OBJECTS = 'SELECT oid, lomowner::regrole, lo_get(oid) FROM pg_largeobject_metadata ORDER BY 1;\n';

describeWithPostgres('undoing the saas incident', () => {
  let pg;
  const script = (name) => readFileSync(corpusPath(`saas/${name}.sql`), 'utf8');
  const copyOf = (template, name) => (pg.run('createdb', ['-T', template, name]), name);
  const state = (database) =>
    pg.psql(database, rowsOf('public,billing', ['updated_at']) + SEQUENCES + OBJECTS);
  const everything = (database) => pg.dump(database, '--restrict-key=x').toString();
  const undo = async (database, ...args) => run(pg, database, (await cli('undo', DUMP, ...args)).bytes);

  beforeAll(() => {
    pg = new Postgres();
    pg.psql('postgres', 'CREATE ROLE app_owner; CREATE ROLE app_user;');
    pg.run('pg_restore', ['-e', '-d', pg.createDatabase('twin'), DUMP]);
    pg.psql(copyOf('twin', 'damaged'), script('incident') + script('later'));
    pg.psql('twin', script('later'));
  });
  afterAll(() => pg?.stop());

  test('leaves every table as in a twin that never had it, and nothing to do for a second run', async () => {
    const live = copyOf('damaged', 'live');
    pg.psql(live, 'SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = 900003;');
    const audited = pg.psql(live, 'SELECT count(*) FROM audit.log');

    const phones = await undo(live, ...PHONES, '--no-triggers');
    expect(phones).toMatchObject({ status: 0, stderr: '', report: { 'public.users': [218, 22, 0] } });
    const tenant = await undo(live, ...TENANT, '--no-triggers');
    expect(tenant).toMatchObject({ status: 0, stderr: '' });
    expect(tenant.report).toMatchObject({
      'public.tenants': [3, 0, 0],
      'public.users': [20, 0, 0],
      'public.support_tickets': [3, 0, 0],
      'large objects': [1, 1, 0],
    });
    expect(state(live)).toBe(state('twin'));
    expect(pg.psql(live, 'SELECT count(*) FROM audit.log')).toBe(audited);
    expect(pg.dump(live, '-s', '--restrict-key=x')).toEqual(pg.dump('twin', '-s', '--restrict-key=x'));

    pg.psql(live, 'DELETE FROM users WHERE id = 15');
    const before = everything(live);
    for (const args of [PHONES, TENANT]) {
      const { status, report } = await undo(live, ...args);
      expect([status, Object.values(report).filter(([back]) => back > 0)]).toEqual([0, []]);
    }
    expect(everything(live)).toBe(before);
  });

  test('reports the same in a dry run, and changes nothing', async () => {
    const before = everything('damaged');
    const { status, report } = await undo('damaged', ...TENANT, '--no-triggers', '--dry-run');
    expect([status, report['public.tasks']]).toEqual([0, [100, 0, 0]]);
    expect(everything('damaged')).toBe(before);
  });

  test('names the triggers that will fire, and warns without a guard', async () => {
    expect((await cli('undo', DUMP, ...TENANT)).stderr).toMatch(
      /will fire.*count_tasks on public.tasks, audit on public.tenants/,
    );
    expect((await cli('undo', DUMP, ...TENANT, '--no-triggers')).stderr).not.toContain('fire');
    const { stderr } = await cli('undo', DUMP, '-t', 'users', '--columns', 'phone');
    expect(stderr).toMatch(/Newer values are overwritten.*--if-now[^]*touch on public.users/);
  });

  test.each([
    [['--deleted'], 2, 'Name the table'],
    [['-t', 'users'], 2, 'either --columns'],
    [['-t', 'users', '--deleted', '--if-now', 'true'], 2, 'goes with --columns'],
    [['-t', 'users', '--columns', 'full_name'], 2, 'generated column'],
    [['-t', 'tenants', '--columns', 'id'], 2, 'GENERATED ALWAYS'],
    [['-t', 'users', '--columns', 'phone', '--if-now', "phone = '000"], 2, 'not one condition'],
    [['-t', 'users', '--columns', 'phone', '--if-now', 'false) OR (true'], 2, 'not one condition'],
    [['-t', 'users', '--deleted', '--where', 'id = 0'], 1, 'No row of users matches'],
  ])('writes no script for %j', async (args, status, message) => {
    expect(await cli('undo', DUMP, ...args)).toMatchObject({
      status,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
