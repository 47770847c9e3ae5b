import { afterAll, beforeAll, expect, it } from 'vitest';
import { Postgres } from './postgres.ts';
import { describeWithPostgres } from './tools.ts';

describeWithPostgres('the test server', () => {
  let server: Postgres;
  beforeAll(() => void (server = new Postgres()));
  afterAll(() => server.stop());

  it('restores the kitchen archive and dumps it again', () => {
    const database = server.restoreKitchen();
    expect(server.psql(database, 'SELECT count(*) FROM public.big_cell')).toBe('2');
    expect(server.dump(database, '-Fc', '-s').toString('latin1', 0, 5)).toBe('PGDMP');
  });

  it('reports a failed statement', () => {
    expect(() => server.psql('postgres', 'SELECT 1 / 0')).toThrow('division by zero');
  });
});
