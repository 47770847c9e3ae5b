import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { openQueries } from './support.ts';

const own = (name) => join(import.meta.dirname, 'questions', name);
const lines = (path) => readFileSync(path, 'utf8').trim().split('\n');

describeWithPostgres("a server's answers, errors included", () => {
  let server: Postgres;
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-answers-'));
  beforeAll(() => void (server = new Postgres()));
  afterAll(() => {
    server.stop();
    rmSync(folder, { recursive: true });
  });

  /** `prepare` gives a dump, and the database of the real server that holds the same. */
  function agrees(questions: string, prepare: () => { path: string; database: string }) {
    let database: string;
    let dump: Awaited<ReturnType<typeof openQueries>>;
    beforeAll(async () => {
      const prepared = prepare();
      ({ database } = prepared);
      dump = await openQueries(prepared.path);
    });
    afterAll(() => dump.close());

    it.each(lines(questions))('%s', async (sql) => {
      let theirs;
      try {
        theirs = `${server.psql(database, `COPY (${sql}) TO STDOUT (FORMAT csv, HEADER)`)}\n`;
      } catch (error) {
        theirs = /ERROR: +(.*)/.exec(error.message)![1];
      }
      const ours = await dump.answer(sql).then(
        ({ csv }) => csv,
        ({ message }) => message,
      );
      expect(ours).toBe(theirs);
    });
  }

  describe('saas', () =>
    agrees(corpusPath('saas/questions.txt'), () => {
      const path = corpusPath('saas/saas.dump');
      server.psql('postgres', 'CREATE ROLE app_owner; CREATE ROLE app_user');
      server.run('pg_restore', ['--exit-on-error', '--create', '-d', 'postgres', path]);
      return { path, database: 'saas' };
    }));

  describe('bookshop', () =>
    agrees(own('bookshop.txt'), () => ({ path: SAMPLE, database: server.restore(SAMPLE, '--no-owner') })));

  describe('kitchen', () =>
    agrees(own('kitchen.txt'), () => ({
      path: corpusPath('archives/pg18-gzip.dump'),
      database: server.restoreKitchen(),
    })));

  describe('clinic', () =>
    agrees(own('clinic.txt'), () => {
      server.run('createdb', ['-T', 'template0', '--locale-provider=icu', '--icu-locale=de-DE', 'clinic']);
      server.psql('clinic', readFileSync(own('clinic.sql')));
      const path = join(folder, 'clinic.dump');
      server.dump('clinic', '-Fc', '-f', path);
      return { path, database: 'clinic' };
    }));
});
