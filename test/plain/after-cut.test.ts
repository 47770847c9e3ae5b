import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeScript } from '../../src/core/script/script.ts';
import { drain } from '../support/corpus.ts';
import { loadPlain } from '../support/plain.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

describeWithPostgres('salvage of a plain dump that is cut', () => {
  let pg, dump;
  beforeAll(() => {
    pg = new Postgres();
    pg.psql('postgres', 'CREATE DATABASE whole; CREATE DATABASE salvaged;');
    pg.psql(
      'whole',
      `CREATE TABLE a (id serial);
       CREATE TABLE "b's" ("Id" bigint GENERATED ALWAYS AS IDENTITY (INCREMENT -1));
       CREATE TABLE c (id serial) PARTITION BY HASH (id);
       CREATE TABLE c1 PARTITION OF c FOR VALUES WITH (MODULUS 1, REMAINDER 0);
       CREATE TABLE empty (id serial);
       CREATE TABLE z (id serial PRIMARY KEY, note text);
       INSERT INTO a SELECT FROM generate_series(1, 5);
       INSERT INTO "b's" SELECT FROM generate_series(1, 3);
       INSERT INTO c SELECT FROM generate_series(1, 7);
       INSERT INTO z (note) VALUES ('one'), ('two'), ('cut here');
       SELECT lo_from_bytea(0, 'x');`,
    );
    dump = pg.dump('whole');
  });
  afterAll(() => pg.stop());

  async function salvage(before) {
    const notices = [];
    const archive = await loadPlain(dump.subarray(0, dump.indexOf(before)));
    const script = await drain(
      writeScript(archive, { salvage: true }, { onNotice: ({ code }) => notices.push(code) }),
    );
    return { script, notices };
  }

  test('sets the sequences from the rows, and reports them and the large objects', async () => {
    const { script, notices } = await salvage('cut here');
    pg.psql('salvaged', script);
    const inserts = ['a', `"b's"`, 'c', 'empty', 'z'].map(
      (table) => `INSERT INTO ${table} DEFAULT VALUES RETURNING *;`,
    );
    expect(pg.psql('salvaged', inserts.join('\n')).match(/^-?\d+/gm)).toEqual(['6', '-4', '8', '1', '3']);
    expect(notices).toEqual(expect.arrayContaining(['lost-sequences', 'lost-large-objects']));
  });

  test('reports neither when the cut comes after them', async () => {
    expect((await salvage('database dump complete')).notices).toEqual(['salvaged']);
  });
});
