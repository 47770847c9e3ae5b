import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { corpusPath } from '../support/corpus.ts';
import { startServing } from './support.ts';

const codeOf = (pending) =>
  pending.then(
    () => 'no error',
    ({ code }) => code,
  );

describe('clients of one dump', () => {
  let served, one, other;
  beforeAll(async () => {
    served = await startServing(corpusPath('saas/saas.dump'));
    [one, other] = await Promise.all([
      served.connect(),
      served.connect({ options: '-c search_path=billing' }),
    ]);
  });
  afterAll(() => served.stop());

  /** Sends raw bytes, and gives all that comes back until the server hangs up. */
  async function exchange(bytes) {
    const socket = connect(Number(new URL(served.url).port), '127.0.0.1');
    socket.write(bytes);
    const pieces = [];
    socket.on('data', (piece) => pieces.push(piece));
    await once(socket, 'close');
    return Buffer.concat(pieces).toString();
  }

  it('need the password, and a database that the dump has', async () => {
    expect(await codeOf(served.connect({ password: 'guess' }))).toBe('28P01');
    expect(await codeOf(served.connect({ database: 'another' }))).toBe('3D000');
    expect(await (await served.connect({ database: 'postgres' })).value('SELECT current_database()')).toBe(
      'saas',
    );
    expect(await exchange('GET / HTTP/1.1\r\n\r\n')).toContain('08P01');
  });

  it('keep their settings, statements and cursors while tables load and others work', async () => {
    await one.query("SET timezone = 'Asia/Tokyo'; SELECT set_config('app.tenant', '3', false)");
    await one.query(
      "BEGIN; SET LOCAL app.tenant = '4'; DECLARE ids CURSOR FOR SELECT id FROM tenants ORDER BY id",
    );
    expect(await one.value('FETCH ids')).toBe('1');
    const named = (client, text, id) => client.query({ name: 'same', text, values: [id] });
    const [first, second] = [
      'SELECT $1::int + 1 AS n',
      'SELECT count(*)::int AS n FROM invoices WHERE number = $1',
    ];
    for (let round = 0; round < 2; round++) {
      expect((await named(one, first, 1)).rows).toEqual([{ n: 2 }]);
      expect((await named(other, second, 1)).rows).toEqual([{ n: 12 }]);
    }
    expect(await other.value('SHOW timezone')).toBe('America/New_York');
    expect(await other.value('SELECT count(*) FROM pg_cursors WHERE name = $1', ['ids'])).toBe('0');
    expect(
      await one.value("SELECT count(*) FROM tasks WHERE tenant_id = current_setting('app.tenant')::int"),
    ).toBe('100');
    expect(await one.value('FETCH ids')).toBe('2');
    expect(await one.value('SHOW app.tenant')).toBe('4');
    await one.query('COMMIT');
    await other.query('SELECT');
    expect([await one.value('SHOW app.tenant'), await one.value('SHOW timezone')]).toEqual([
      '3',
      'Asia/Tokyo',
    ]);
    await one.query('DISCARD ALL');
    expect(await one.value('SHOW timezone')).toBe('America/New_York');
  });

  it('keep a cursor that outlives its transaction, unless its rows would change', async () => {
    await one.query('DECLARE kept CURSOR WITH HOLD FOR SELECT generate_series(1, 9)');
    for (const expected of ['1', '2', '3']) {
      expect(await one.value('FETCH kept')).toBe(expected);
      await other.query('SELECT');
    }
    await one.query(
      'CLOSE kept; BEGIN; DECLARE dice CURSOR FOR SELECT random() FROM generate_series(1, 9); FETCH dice',
    );
    await other.query('SELECT');
    expect(await codeOf(one.query('FETCH dice'))).toBe('40001');
    await one.query('ROLLBACK');
  });

  it('get a result in parts, with another client in between', async () => {
    const paged = one.query({ text: 'SELECT id FROM comments ORDER BY id', rows: 70 });
    for (let turn = 0; turn < 5; turn++) await other.query('SELECT');
    expect((await paged).rows.map(({ id }) => Number(id))).toEqual(
      Array.from({ length: 600 }, (_, at) => at + 1),
    );
  });

  it('see a transaction fail, and recover at a savepoint', async () => {
    await one.query("BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL work_mem = '5MB'; SAVEPOINT before");
    expect(await codeOf(one.query('SELECT 1 / 0'))).toBe('22012');
    await other.query('SELECT');
    expect(await codeOf(one.query('SELECT 1'))).toBe('25P02');
    await one.query('ROLLBACK TO before');
    expect(await one.value('SHOW work_mem')).toBe('5MB');
    await one.query('COMMIT');
    expect(await one.value('SHOW work_mem')).not.toBe('5MB');
  });

  it.each([
    'DELETE FROM feature_flags',
    'COMMIT; DELETE FROM feature_flags',
    'SET default_transaction_read_only = off; COMMIT; DELETE FROM feature_flags',
    'BEGIN READ WRITE; SET TRANSACTION READ WRITE; DELETE FROM feature_flags',
    "SELECT set_config('transaction_read_only', 'off', true)",
    'DO $$BEGIN COMMIT; DELETE FROM feature_flags; END$$',
    'WITH gone AS (DELETE FROM feature_flags RETURNING *) SELECT * FROM gone',
    'CREATE TEMP TABLE feature_flags (key text)',
    "PREPARE TRANSACTION 'x'; DELETE FROM feature_flags",
    "SELECT setval('users_id_seq', 1)",
    'SELECT lo_unlink(900001)',
    "ALTER SYSTEM SET search_path = ''",
    "COPY feature_flags TO 'postgresql.auto.conf'",
  ])('cannot change anything with %s', async (sql) => {
    expect(await codeOf(one.query(sql))).not.toBe('no error');
    expect(await codeOf(one.query('DELETE FROM feature_flags'))).toMatch(/^25/);
    await one.query('ROLLBACK');
    const state = '(SELECT count(*) FROM public.feature_flags), last_value, lo_get(900001) IS NULL';
    expect(await other.value(`SELECT (${state})::text FROM public.users_id_seq`)).toBe('(2,240,f)');
  });

  it('cannot change the order of rows, or the role of another', async () => {
    await one.query(
      'SET enable_seqscan = on; CLUSTER feature_flags USING feature_flags_pkey; SET ROLE app_user',
    );
    await one.query('SET SESSION AUTHORIZATION app_user');
    expect(await other.value('SELECT current_user || key FROM public.feature_flags')).toBe('postgresnew_ui');
    expect(await one.value('SELECT current_user')).toBe('app_user');
    await one.query('RESET SESSION AUTHORIZATION');
  });

  it('can cancel a query, or set it a time limit, and go on', async () => {
    const endless = 'DO $$BEGIN LOOP END LOOP; END$$';
    await one.query("SET application_name = 'kept'");
    const outcome = codeOf(one.query(endless));
    const request = Buffer.alloc(16);
    [16, 80877102, one.processID, one.secretKey].forEach((value, at) => request.writeInt32BE(value, at * 4));
    // A request that comes before the query has begun stops nothing.
    let code;
    void outcome.then((found) => (code = found));
    await expect.poll(() => exchange(request).then(() => code), { timeout: 100_000 }).toBe('57014');
    expect(await one.value('SHOW application_name')).toBe('kept');
    await other.query('SET statement_timeout = 100');
    await expect(other.query(endless)).rejects.toThrow('statement timeout');
    expect(await one.value('SELECT count(*) FROM tasks')).toBe('1200');
  });
});

it('refuses a damaged table, and serves the others', async () => {
  const served = await startServing(corpusPath('damaged/cut-in-data-gzip.dump'));
  const client = await served.connect();
  expect(await codeOf(client.query('SELECT count(*) FROM orders'))).toBe('XX001');
  expect(await codeOf(client.query('SELECT * FROM orders WHERE id = $1', [1]))).toBe('XX001');
  expect(Number(await client.value('SELECT count(*) FROM customers'))).toBeGreaterThan(0);
  await served.stop();
});

it('serves each database of a pg_dumpall file by its name', async () => {
  const served = await startServing(corpusPath('plain/pg18-dumpall.sql'));
  expect(await (await served.connect({ database: 'shop' })).value('SELECT count(*) FROM orders')).toBe('300');
  await served.stop();
});
