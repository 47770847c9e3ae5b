import { expect, test } from 'vitest';
import { TOOLS } from '../../scripts/lib/tools.js';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres13 } from '../support/tools.ts';
import { cliOn, rowsOf, run } from './support.ts';

const SCHEMA = `
  CREATE TABLE users (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, boss int REFERENCES users ON DELETE SET NULL, email text UNIQUE, photo oid);
  CREATE TABLE events (who int REFERENCES users ON DELETE CASCADE, kind text) PARTITION BY LIST (kind);
  CREATE TABLE events_rest PARTITION OF events DEFAULT;
  INSERT INTO users (boss, email, photo) VALUES (NULL, 'a', lo_from_bytea(0, 'x')), (1, E'b\\013', NULL);
  INSERT INTO events VALUES (1, 'x'), (1, 'x'), (2, 'y');
  CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.kind = upper(NEW.kind); RETURN NEW; END';
  CREATE TRIGGER shout BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION shout();`;

describeWithPostgres13('undo for an older server', () => {
  test('runs on PostgreSQL 13', async () => {
    const pg = new Postgres({}, TOOLS.postgres13);
    try {
      pg.psql('postgres', SCHEMA);
      const [dump, original] = [pg.dump('postgres', '-Fc'), pg.psql('postgres', rowsOf('public'))];
      pg.psql(
        'postgres',
        'SELECT lo_unlink(photo) FROM users; DELETE FROM users WHERE id = 1; UPDATE users SET email = NULL;',
      );
      for (const args of [['--deleted'], ['--columns', 'email', '--if-now', 'email IS NULL']]) {
        const { bytes } = await cliOn(
          dump,
          'undo',
          '-t',
          'users',
          ...args,
          '--no-triggers',
          '--target-version',
          '13',
        );
        expect(run(pg, 'postgres', bytes)).toMatchObject({ status: 0, stderr: '' });
      }
      expect(pg.psql('postgres', rowsOf('public'))).toBe(original);
      expect(pg.psql('postgres', 'SELECT lo_get(photo) FROM users WHERE id = 1')).toBe('\\x78');
    } finally {
      pg.stop();
    }
  });
});
