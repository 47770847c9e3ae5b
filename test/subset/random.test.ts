import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { allRows, loadAndAsk, runAsClerk, subsetOf } from './support.ts';

/** The type of a key and how it spells its nth value; then the same for a column that refers to it. */
const KINDS = [
  ['int', (n) => n, 'bigint', (n) => n],
  ['bigint', (n) => n * 10, 'smallint', (n) => n * 10],
  ['numeric(8,2)', (n) => n * 10, 'int', (n) => n * 10],
  ['numeric', (n) => `${n}.50`, 'numeric', (n) => `${n}.5`],
  ['float8', (n) => `${n}e20`, 'numeric', (n) => `${n}e20`],
  ['real', (n) => `${n}.1`, 'numeric(8,3)', (n) => `${n}.1`],
  ['char(6)', (n) => `c${n}`, 'varchar(9)', (n) => `c${n} `],
  ['text', (n) => `t${n}`, 'char(8)', (n) => `t${n}`],
  ['public.citext', (n) => `Name${n}`, 'public.citext', (n) => `nAME${n}`],
  ['timestamp', (n) => `20${10 + n}-01-01`, 'date', (n) => `20${10 + n}-01-01`],
  ['text', (n) => `a long key with\ta tab, \\N, ''é'' and\n${n}`, 'text', (n) => KINDS[10][1](n)],
  ['text', (n) => ' '.repeat(n), 'varchar', (n) => ' '.repeat(n)],
];
const FORMATS = [['-Fc'], ['-Ft'], ['-Fp'], ['-Fc', '--inserts'], ['-Fp', '--rows-per-insert=3']];
const ROWS = 9;

const rowOrNull = fc.option(fc.nat(ROWS - 1), { freq: 4 });
const tables = fc.array(
  fc.record({
    kinds: fc.array(fc.nat(KINDS.length - 1), { minLength: 1, maxLength: 2 }),
    key: fc.constantFrom('PRIMARY KEY', 'PRIMARY KEY', 'UNIQUE', undefined),
    shape: fc.constantFrom('plain', 'plain', 'partitioned', 'inherited'),
    references: fc.array(
      fc.record({
        target: fc.nat(5),
        rows: fc.array(rowOrNull, { minLength: ROWS, maxLength: ROWS }),
      }),
      { maxLength: 2 },
    ),
  }),
  { minLength: 2, maxLength: 6 },
);

function schemaOf(specs) {
  const [statements, keys] = [[], []];
  const keyNames = ({ kinds }) => kinds.map((_, at) => `k${at}`);
  const literal = (value) => (value === null ? 'NULL' : `'${value}'`);
  specs.forEach((spec, number) => {
    const name = `s.t${number}`;
    // Composite keys share their first part between rows, so that neither part alone will do.
    const part = (kinds, at, row) => (kinds.length === 1 ? row : at === 0 ? row % 3 : Math.floor(row / 3));
    const columns = [['n', 'int', (row) => row]];
    spec.kinds.forEach((kind, at) => {
      columns.push([`k${at}`, KINDS[kind][0], (row) => KINDS[kind][1](part(spec.kinds, at, row))]);
    });
    spec.references.forEach(({ target, rows }, reference) => {
      const other = specs[target % specs.length];
      if (!other.key) return;
      const names = other.kinds.map((kind, at) => {
        const spell = (row) => KINDS[kind][3](part(other.kinds, at, rows[row] ?? 0));
        const value = (row) => (rows[row] === null && at === row % other.kinds.length ? null : spell(row));
        columns.push([`f${reference}_${at}`, KINDS[kind][2], value]);
        return columns.at(-1)[0];
      });
      keys.push(
        `ALTER TABLE ${name} ADD FOREIGN KEY (${names}) REFERENCES s.t${target % specs.length} (${keyNames(other)})`,
      );
    });

    const declared = columns.map(
      ([column, type]) =>
        `${column} ${type}${column[0] === 'k' && spec.key === 'PRIMARY KEY' ? ' NOT NULL' : ''}`,
    );
    const key = spec.key ? `, ${spec.key} (${keyNames(spec)})` : '';
    const split = spec.shape === 'partitioned';
    statements.push(`CREATE TABLE ${name} (${declared}${key})${split ? ' PARTITION BY HASH (k0)' : ''}`);
    if (split) {
      statements.push(
        `CREATE TABLE ${name}_a PARTITION OF ${name} FOR VALUES WITH (modulus 2, remainder 0)`,
        `CREATE TABLE ${name}_b (${declared.toReversed()})`,
        `ALTER TABLE ${name} ATTACH PARTITION ${name}_b FOR VALUES WITH (modulus 2, remainder 1)`,
      );
    }
    const rows = Array.from(
      { length: ROWS },
      (_, row) => `(${columns.map(([, , value]) => literal(value(row)))})`,
    );
    statements.push(`INSERT INTO ${name} VALUES ${spec.key ? rows : [...rows, ...rows.slice(0, 5)]}`);
    if (spec.shape === 'inherited') {
      statements.push(
        `CREATE TABLE ${name}_heir () INHERITS (${name})`,
        `INSERT INTO ${name}_heir VALUES ${rows}`,
      );
    }
  });
  return `DROP SCHEMA IF EXISTS s CASCADE; CREATE SCHEMA s; ${[...statements, ...keys].join(';\n')};`;
}

/** Marks rows by joining along the server's own list of keys, with its own casts and operators. */
const SPREAD = `CREATE FUNCTION pg_temp.spread(down boolean) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE key record; added bigint; total bigint := 1;
  BEGIN
    WHILE total > 0 LOOP
      total := 0;
      FOR key IN
        SELECT (SELECT CASE relkind WHEN 'r' THEN 'ONLY ' ELSE '' END FROM pg_class WHERE oid = conrelid) || conrelid::regclass AS child,
          (SELECT CASE relkind WHEN 'r' THEN 'ONLY ' ELSE '' END FROM pg_class WHERE oid = confrelid) || confrelid::regclass AS parent,
          (SELECT string_agg(format('p.%I = c.%I::%s', p.attname, c.attname, format_type(p.atttypid, -1)), ' AND ')
           FROM unnest(conkey, confkey) pair (own, other)
           JOIN pg_attribute c ON (c.attrelid, c.attnum) = (conrelid, own)
           JOIN pg_attribute p ON (p.attrelid, p.attnum) = (confrelid, other)) AS equal
        FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
      LOOP
        EXECUTE format('INSERT INTO marks SELECT %1$s.tableoid, %1$s.ctid FROM %3$s c JOIN %4$s p ON %5$s
          WHERE (%2$s.tableoid, %2$s.ctid) IN (TABLE marks) EXCEPT TABLE marks',
          CASE WHEN down THEN 'c' ELSE 'p' END, CASE WHEN down THEN 'p' ELSE 'c' END, key.child, key.parent, key.equal);
        GET DIAGNOSTICS added = ROW_COUNT;
        total := total + added;
      END LOOP;
    END LOOP;
  END $$;`;

describeWithPostgres('subsets of random schemas', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()));
  afterAll(() => pg.stop());

  test('hold the rows that the server finds, and put them back', { timeout: 600_000 }, async () => {
    const [source, empty] = [pg.createDatabase(), pg.createDatabase()];
    for (const database of [source, empty]) pg.psql(database, 'CREATE EXTENSION citext');
    const marked = '(tableoid, ctid) IN (TABLE pg_temp.marks)';
    const choice = fc.record({
      row: fc.nat(ROWS - 1),
      format: fc.constantFrom(...FORMATS),
      tight: fc.boolean(),
    });

    const property = fc.asyncProperty(tables, choice, async (specs, { row, format, tight }) => {
      const whole = pg.psql(source, schemaOf(specs) + allRows());
      const limits = tight ? { rows: 0, cycles: 0 } : {};
      const subset = await subsetOf(pg.dump(source, ...format), 't0', `n = ${row}`, { limits });
      expect(subset.notices).not.toContain('foreign key');

      const expected = pg.psql(
        source,
        `${SPREAD} CREATE TEMP TABLE marks AS SELECT tableoid AS relation, ctid AS place
           FROM ${specs[0].shape === 'partitioned' ? '' : 'ONLY'} s.t0 WHERE n = ${row};
         DO 'BEGIN PERFORM pg_temp.spread(true); PERFORM pg_temp.spread(false); END';
         ${allRows(marked)}
         SET session_replication_role = replica;
         SELECT format('DELETE FROM %s WHERE ${marked}', relation::regclass) FROM marks GROUP BY relation \\gexec`,
      );
      expect(loadAndAsk(pg, empty, subset.full, allRows())).toBe(expected);
      runAsClerk(pg, source, Buffer.concat([subset.data, subset.data]));
      expect(pg.psql(source, allRows())).toBe(whole);
    });
    await fc.assert(property, {
      seed: 148,
      numRuns: Number(process.env.SUBSET_RUNS ?? 25),
      endOnFailure: true,
    });
  });
});
