import { afterAll, beforeAll, expect, test } from 'vitest';
import { seeded } from '../codec/samples.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { cliOn, rowsOf, run } from './support.ts';

const SEEDS = Number(process.env.DUMPSCOPE_TEST_SEEDS ?? 25);
const ROWS = 14;

/** The columns of a key: type, and the value for row `n`. A referring column spells it as `refers`, if that is given. */
const KEYS = {
  identity: [{ type: 'int', own: 'GENERATED ALWAYS AS IDENTITY (START 1000)', of: (n) => `${n}` }],
  composite: [
    { type: 'smallint', of: (n) => `${n % 3}` },
    { type: 'text', of: (n) => `E'k\\t"${n}",\\\\('` },
  ],
  citext: [{ type: 'public.citext', of: (n) => `'Name${n}'`, refers: (n) => `'nAME${n}'` }],
  numeric: [{ type: 'numeric', of: (n) => `${n}.50`, refers: (n) => `${n}.5` }],
  partitioned: [{ type: 'bigint', of: (n) => `${n}` }],
  generated: [{ type: 'int', own: 'GENERATED ALWAYS AS (n * 2) STORED', of: (n) => `${n * 2}` }],
  none: [],
};
const RULES = ['CASCADE', 'CASCADE', 'CASCADE', 'SET NULL', 'SET NULL', 'SET DEFAULT', 'NO ACTION'];

/** A schema with rows, an incident, and what happens afterwards. */
function scenario(seed) {
  const below = seeded(Math.imul(seed, 0x9e3779b9));
  const random = () => below(1000) / 1000;
  const pick = (items) => items[below(items.length)];
  const kinds = Object.keys(KEYS);
  const tables = Array.from({ length: 2 + below(4) }, (_, at) => {
    const kind = pick(at === 0 ? kinds.slice(0, -1) : [...kinds, 'none']);
    return { name: `t${at}`, kind, key: KEYS[kind], links: [] };
  });
  const keyed = tables.filter(({ kind }) => kind !== 'none');
  for (const table of tables) {
    for (let count = 1 + below(3); count > 0; count--) {
      const target = pick(keyed);
      const columns = target.key.map((_, at) => `f${count}_${at}`);
      table.links.push({ target, columns, rule: pick(RULES), share: pick([0.15, 0.5, 0.9]) });
    }
  }
  const keyNames = ({ key }) => key.map((_, at) => `k${at}`);
  const refer = ({ target }, n) => target.key.map(({ of, refers = of }) => (n ? refers(n) : 'NULL'));
  const insert = (table, n) => {
    const own = table.kind === 'generated' ? [] : table.key.map(({ of }) => of(n));
    const links = table.links.flatMap((link) => {
      const share = link.rule === 'NO ACTION' ? 0.05 : link.share;
      return refer(link, random() < share ? 1 + below(ROWS) : 0);
    });
    const names = [
      'n',
      'note',
      'doc',
      ...(own.length > 0 ? keyNames(table) : []),
      ...table.links.flatMap(({ columns }) => columns),
    ];
    const values = [
      n,
      pick(['NULL', "''", `E'a\\n\\\\N ${n}'`, "'é''s'"]),
      `'{"n": ${n}}'`,
      ...own,
      ...links,
    ];
    const copies = Array(table.kind === 'none' ? 1 + below(2) : 1).fill(`(${values})`);
    return `INSERT INTO ${table.name} (${names}) OVERRIDING SYSTEM VALUE VALUES ${copies}`;
  };

  const schema = [];
  for (const table of tables) {
    const { name, kind, key, links } = table;
    const columns = [
      'n int, note text, doc json, twice int GENERATED ALWAYS AS (n + n) STORED',
      ...key.map(({ type, own = '' }, at) => `k${at} ${type} ${own}`),
      ...links.flatMap((link) =>
        link.columns.map(
          (column, at) => `${column} ${link.target.key[at].type} DEFAULT ${refer(link, 1)[at]}`,
        ),
      ),
      ...(key.length > 0 ? [`PRIMARY KEY (${keyNames(table)})`] : []),
    ];
    schema.push(
      `CREATE TABLE ${name} (${columns}) ${kind === 'partitioned' ? 'PARTITION BY HASH (k0)' : ''}`,
    );
    for (const part of kind === 'partitioned' ? [0, 1] : [])
      schema.push(
        `CREATE TABLE ${name}_${part} PARTITION OF ${name} FOR VALUES WITH (MODULUS 2, REMAINDER ${part})`,
      );
    for (let n = 1; n <= ROWS; n++) schema.push(insert(table, n));
  }
  for (const { name, links } of tables) {
    for (const { columns, target, rule } of links)
      schema.push(
        `ALTER TABLE ${name} ADD FOREIGN KEY (${columns}) REFERENCES ${target.name} ON DELETE ${rule} ${pick(['', 'DEFERRABLE'])}`,
      );
    schema.push(`CREATE TRIGGER stamp BEFORE INSERT ON ${name} FOR EACH ROW EXECUTE FUNCTION public.stamp()`);
  }

  const updated = pick(keyed);
  const deleted = pick([...keyed, pick(tables)]);
  const where = `n IN (${[2, 2, 2].map((first) => first + below(ROWS - 1))})`;
  const someRow = () => `WHERE n = ${1 + below(ROWS)}`;
  const erases = random() < 0.7;
  const later = [
    ...Array.from({ length: 4 }, () => `UPDATE ${pick(keyed).name} SET note = 'newer' ${someRow()}`),
    ...Array.from({ length: 6 }, (_, at) => insert(pick(tables), 100 + at)),
    ...Array.from({ length: erases ? 6 : 0 }, () => `DELETE FROM ${pick(tables).name} ${someRow()}`),
    // Last, as a link that was changed and then cleared again looks as the incident left it.
    ...Array.from({ length: 6 }, () => {
      const table = pick(keyed);
      const link = pick(table.links);
      return `UPDATE ${table.name} SET (${link.columns}) = ROW(${refer(link, 2 + below(ROWS - 1))}) ${someRow()}`;
    }),
  ];
  return {
    schema: schema.join(';\n'),
    incident: [
      `UPDATE ${updated.name} SET note = 'oops' WHERE n % 4 > 0`,
      `DELETE FROM ${deleted.name} WHERE ${where}`,
    ],
    later,
    undos: [
      ['-t', updated.name, '--columns', 'note', '--if-now', "note = 'oops'"],
      // If nothing else was deleted, it does no harm to name more rows than the DELETE did.
      ['-t', deleted.name, '--deleted', ...(erases || deleted.kind === 'none' ? ['--where', where] : [])],
    ].sort(() => random() - 0.5),
  };
}

const FUNCTIONS = `CREATE EXTENSION citext;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.note = 'stamped'; RETURN NEW; END $$;
-- A change counts only if it finds rows in the first schema, and no key refuses it in any.
CREATE FUNCTION change(statement text, VARIADIC schemas text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE name text; count int;
BEGIN
  FOREACH name IN ARRAY schemas LOOP
    PERFORM set_config('search_path', name || ', public', true);
    EXECUTE statement;
    GET DIAGNOSTICS count = ROW_COUNT;
    EXIT WHEN count = 0;
  END LOOP;
EXCEPTION WHEN foreign_key_violation THEN NULL;
END $$;`;

describeWithPostgres('undo on random schemas', () => {
  let pg;
  beforeAll(() => {
    pg = new Postgres();
    pg.psql('postgres', FUNCTIONS);
  });
  afterAll(() => pg?.stop());

  test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
    'gives the twin without the incident, seed %i',
    async (seed) => {
      const { schema, incident, later, undos } = scenario(seed);
      const create = (name) =>
        `DROP SCHEMA IF EXISTS ${name} CASCADE; CREATE SCHEMA ${name}; SET search_path = ${name}, public;\n${schema};\n`;
      const changes = (statements, schemas) =>
        statements.map((sql) => `SELECT public.change($$${sql}$$, ${schemas});\n`).join('');
      pg.psql('postgres', create('live') + create('twin'));
      const dump = pg.dump('postgres', '-n', 'live', ...[['-Fc'], ['-Fp'], ['-Fp', '--inserts']][seed % 3]);
      pg.psql('postgres', changes(incident, "'live'") + changes(later, "'live', 'twin'"));

      const scripts = [];
      for (const args of undos) {
        const { status, stderr, bytes } = await cliOn(dump, 'undo', ...args, '--no-triggers');
        expect(status, stderr).toBe(0);
        scripts.push(bytes);
      }
      expect(run(pg, 'postgres', Buffer.concat(scripts))).toMatchObject({ status: 0, stderr: '' });
      expect(pg.psql('postgres', rowsOf('live'))).toBe(pg.psql('postgres', rowsOf('twin')));
      const again = run(pg, 'postgres', Buffer.concat(scripts));
      expect([again.status, again.stdout.match(/^[^|]*\|[1-9].*/gm)]).toEqual([0, null]);
    },
  );
});
