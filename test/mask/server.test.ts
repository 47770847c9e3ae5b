import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { allRows, FOREIGN_KEYS } from '../subset/support.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { pgRestore, Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { masking, SAAS, SAAS_RULES, SAAS_SUBSET } from './support.ts';

const { folder, path, save, mask } = masking();

const CLINIC_RULES = `version: 1
columns:
  patients.mail: email
  patients.code: hash
  patients.nick: first_name
  patients.phone: phone
  patients.aliases: email
  patients.uid: hash
  patients.number: noise
  patients.born: date_shift
  patients.seen: { date_shift: 5 }
  patients.weight: noise
  patients.address: ip
  patients.diagnosis: erase
  patients.tags: erase
  patients.vip: { constant: false }
  patients.details: { paths: { $.kin[*].email: email } }
  patients.scan: erase
  Front Desk.Visit Log.note: scrub
  Visit Log.copies: scrub
  Visit Log.extra: scrub
`;

describeWithPostgres('safe copies in a real server', () => {
  let pg;
  beforeAll(() => {
    pg = new Postgres();
    pg.psql('postgres', 'CREATE ROLE app_owner; CREATE ROLE app_user');
  }, 120_000);
  afterAll(() => pg.stop());

  async function restored(dump, rules, ...args) {
    const { status, stderr } = await mask(dump, rules, '-f', path('copy.dump'));
    expect(status, stderr).toBe(0);
    return {
      database: pg.restore(path('copy.dump'), ...args),
      stderr,
      text: pgRestore('-f-', path('copy.dump')).toString(),
    };
  }

  function loaded(script) {
    const database = pg.createDatabase();
    pg.psql(database, script);
    return database;
  }

  function survivors(originals, text) {
    const lower = text.toLowerCase();
    return originals.split('\n').filter((value) => value && lower.includes(value.toLowerCase()));
  }

  describe('of saas', () => {
    let live, originals;
    beforeAll(() => {
      live = pg.restore(SAAS);
      originals = pg.psql(
        live,
        'SELECT email FROM users UNION SELECT phone FROM users UNION SELECT token FROM api_tokens',
      );
    }, 120_000);

    test('the whole keeps all but the masked values, and joins through free text', async () => {
      const { database, text } = await restored(SAAS, SAAS_RULES, '-j2');
      const untouched = `SELECT md5(string_agg(t::text, '' ORDER BY id)) FROM tasks t; SELECT * FROM billing.mrr ORDER BY 1;
        SELECT id, first_name, phone IS NULL, profile #- '{address,street}' FROM users ORDER BY id; SELECT count(*) FROM open_tasks;
        SELECT c.id, u.id FROM comments c JOIN users u ON c.body ILIKE '% ' || u.email || '%' ORDER BY 1; ${FOREIGN_KEYS}
        SELECT last_value FROM users_id_seq; SELECT count(*) FROM pg_largeobject_metadata`;
      expect(pg.psql(database, untouched)).toBe(pg.psql(live, untouched));
      expect(survivors(originals, text)).toEqual([]);
      expect(text).not.toContain('Main St');
      expect(pg.psql(database, 'SELECT sum(length(lo_get(content))) FROM attachments')).toBe('0');
      expect((await cli('info', path('copy.dump'))).stdout).not.toMatch(/no offsets/i);
    });

    test('the subset has its tenants, their undeclared relations, and all views', async () => {
      const { database, text } = await restored(SAAS, SAAS_RULES.replace('erase', 'keep') + SAAS_SUBSET);
      const own = `SELECT count(*) FROM open_tasks WHERE tenant_id IN (3, 4); SELECT count(*) FROM schema_migrations;
        SELECT a.id FROM api_tokens a JOIN users u ON u.id = user_id WHERE tenant_id IN (3, 4) ORDER BY 1;
        SELECT c.id FROM comments c JOIN tasks t ON t.id = commentable_id WHERE tenant_id IN (3, 4) ORDER BY 1;
        SELECT lo_get(content) FROM attachments JOIN tasks t ON t.id = task_id WHERE tenant_id IN (3, 4) ORDER BY 1; ${FOREIGN_KEYS}`;
      expect(pg.psql(database, own)).toBe(pg.psql(live, own));
      // Tenant 1 referred tenant 3, which in turn referred 5 and 8.
      const rest =
        'SELECT array_agg(id ORDER BY id) FROM tenants; SELECT count(*) FROM comments; SELECT count(*) FROM pg_largeobject_metadata';
      expect(pg.psql(database, rest)).toBe('{1,3,4}\n100\n4');
      expect(survivors(originals, text)).toEqual([]);
    });

    test('SQL gives the same database as the archive', async () => {
      const { database } = await restored(SAAS, SAAS_RULES + SAAS_SUBSET);
      await mask(SAAS, SAAS_RULES + SAAS_SUBSET, '-f', path('copy.sql'));
      expect(pg.psql(loaded(readFileSync(path('copy.sql'))), allRows())).toBe(pg.psql(database, allRows()));
    });

    test('subset has the same powers as flags', async () => {
      const flags = [
        'subset',
        SAAS,
        '-t',
        'tenants',
        '--where',
        'id = 3',
        '--no-follow',
        'tenants.referred_by',
        '--whole',
        'feature_flags',
      ];
      const keys = [
        '--key',
        'api_tokens.user_id=users.id',
        '--key',
        "comments.commentable_id=tasks.id when commentable_type = 'Task' and id < 100",
      ];
      const database = loaded((await cli(...flags, ...keys, '--full-schema')).bytes);
      const counts = [
        'tenant_features',
        'feature_flags',
        'schema_migrations',
        'api_tokens',
        'comments',
        'pg_largeobject_metadata',
      ];
      expect(pg.psql(database, `SELECT ${counts.map((name) => `(SELECT count(*) FROM ${name})`)}`)).toBe(
        '1|2|0|20|9|2',
      );

      const objects = 'SELECT oid, lo_get(oid) FROM pg_largeobject_metadata ORDER BY 1';
      const before = pg.psql(database, objects);
      expect(pg.psql(loaded((await cli(...flags, '-b')).bytes), objects)).toBe(before);
      pg.psql(database, 'SELECT lo_unlink(900003)');
      pg.psql(database, (await cli(...flags, '-b', '--data-only')).bytes);
      expect(pg.psql(database, objects)).toBe(before);
    });
  });

  describe('of a clinic', () => {
    let live, dump;
    beforeAll(() => {
      live = loaded(readFileSync(join(import.meta.dirname, 'clinic.sql')));
      dump = save('clinic.dump', pg.dump(live, '-Fc', '--statistics'));
    }, 120_000);

    test('every mask fits its column, and keys, NULLs and joins stay', async () => {
      const { database, text, stderr } = await restored(dump, CLINIC_RULES);
      const shape = `SELECT count(*), count(phone), count(aliases[2]), max(details #>> '{kin,0,age}') FROM patients; ${FOREIGN_KEYS}
        SELECT count(*) FROM "Front Desk"."Visit Log" v JOIN patients p ON mail = "Patient Mail" AND (p.uid, p.code) = (v.uid, v.code)
        WHERE note = E'Call\\t' || phone || E' or\\n' || lower(mail) || ' \\o/' AND copies[1] ILIKE 'to "' || mail || '"'
          AND extra -> mail::text ->> 0 = details #>> '{kin,0,email}'`;
      expect(pg.psql(database, shape)).toBe(pg.psql(live, shape));
      expect(
        pg.psql(
          database,
          'SELECT DISTINCT diagnosis, tags, vip, scan IS NULL, address << $$10/8$$ FROM patients',
        ),
      ).toBe('|{}|f|t|t');
      const originals = pg.psql(
        live,
        'SELECT unnest(ARRAY[mail, phone, aliases[1], uid::text]) FROM patients',
      );
      expect(
        survivors(`${originals}\nmapping-secret\nfeed-secret\npg_restore_attribute_stats`, text),
      ).toEqual([]);
      expect(stderr).toContain('The constraint is_born may refuse the masked values of public.patients.born');
    });

    test('a subset is the same from any form of the dump, with the large objects that it names', async () => {
      const rules = `${CLINIC_RULES.replace('  patients.number: noise\n', '')}subset:
  start: { table: patients, where: number < 4 }
  keys: { from: letters.patient_number, to: patients.number, when: kind = 'patient' }`;
      const question = `${allRows()} SELECT oid, lo_get(oid), obj_description(oid, 'pg_largeobject') FROM pg_largeobject_metadata`;
      const expected = pg.psql((await restored(dump, rules)).database, question);
      expect(expected).toMatch(/\n70002\|\\x6c65747465722032\|second$/);
      expect(expected).not.toMatch(/7000[134]/);
      for (const args of [
        ['-Fp', '--inserts', '-E', 'LATIN1'],
        ['-Ft', '--load-via-partition-root'],
      ]) {
        const { database } = await restored(save('other', pg.dump(live, ...args)), rules);
        expect(pg.psql(database, question), args.join(' ')).toBe(expected);
      }
    });

    test('originals are found wherever they hide, and each place can be accepted', async () => {
      const database =
        loaded(`CREATE TABLE people (mail text); INSERT INTO people VALUES ('Élodie@site.test');
        CREATE TYPE pair AS (a int, b text);
        CREATE TABLE spots (plain text, bytes bytea, list text[], doc json, link text, pair pair, words tsvector, fine text);
        INSERT INTO spots SELECT E'a\\nÉLODIE@SITE.TEST', convert_to(mail, 'UTF8'), ARRAY[mail], '"\\u00c9lodie@site.test"',
          '/?to=%C3%89lodie%40site.test', (1, mail)::pair, array_to_tsvector(ARRAY[mail]), 'lodie@site.test' FROM people, generate_series(1, 2);
        SELECT lo_from_bytea(0, convert_to(repeat('x', 16380) || mail, 'UTF8')) FROM people;
        CREATE VIEW boss AS SELECT * FROM people WHERE mail = 'élodie@site.test'`);
      const leaky = save('leaky.dump', pg.dump(database, '-Fc'));
      const rules = 'version: 1\ncolumns:\n  people.mail: email\n';
      const columns = ['plain', 'bytes', 'list', 'doc', 'link', 'pair', 'words'];
      for (const args of [['-f', path('out.dump')], ['-f', path('out.sql')], []]) {
        const { status, stdout, stderr } = await mask(leaky, rules, ...args);
        expect([status, stdout, readdirSync(folder).filter((name) => name.includes('out.'))]).toEqual([
          1,
          '',
          [],
        ]);
        expect(stderr.match(/(?<=^dumpscope: {3}).*/gm)).toEqual([
          'the definition of VIEW public.boss: 1 value',
          ...columns.map((name) => `public.spots.${name}: 2 values`),
          'large objects: 1 object',
        ]);
        expect(stderr).not.toMatch(/lodie/i);
      }
      const accepted = `${rules}${columns.map((name) => `  spots.${name}: keep\n`).join('')}largeObjects: accept\ndefinitions: accept`;
      expect((await mask(leaky, accepted, '-f', path('out.dump'))).status).toBe(0);
      expect(existsSync(path('out.dump'))).toBe(true);
    });
  });

  test.each([[[]], [['--no-owner']]])(
    'a copy of a dump that creates public restores with %j',
    async (args) => {
      const dump = corpusPath('archives/pg10-gzip.dump');
      expect(pgRestore('-l', '-C', dump).toString()).toContain('SCHEMA - public');
      await restored(dump, 'version: 1', ...args);
    },
  );

  test('a copy of a dump that creates PL/pgSQL restores', async () => {
    const dump = save('old.sql', 'CREATE PROCEDURAL LANGUAGE plpgsql;\nCREATE TABLE t (a text);\n');
    expect((await restored(dump, 'version: 1')).text).toContain('LANGUAGE plpgsql');
  });

  test.each(['archives/pg18-dir-zstd', 'archives/pg12.tar', 'plain/pg18.sql.gz', 'archives/enc-eucjp.dump'])(
    '%s restores as it was without rules, and restores with the suggested ones',
    async (name) => {
      const dump = corpusPath(name);
      const expected = pg.psql(loaded((await cli('sql', dump)).bytes), allRows());
      expect(pg.psql((await restored(dump, 'version: 1')).database, allRows()) === expected).toBe(true);
      await restored(dump, (await cli('mask', dump, '--suggest')).stdout);
    },
  );
});
