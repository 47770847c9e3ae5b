import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { dataScript } from '../../src/core/features/subset/data-script.ts';
import { schemaScript } from '../../src/core/features/subset/schema-script.ts';
import { findSubset } from '../../src/core/features/subset/subset.ts';
import { LIMITS } from '../../src/core/features/subset/links.ts';
import { drain, openBytes } from '../support/corpus.ts';

/** The subset of a dump in memory, with both scripts and every notice. */
export async function subsetOf(bytes, table, condition, { limits = {} } = {}) {
  const { archive } = await openBytes(bytes);
  await archive.load();
  const where = condition ? [condition] : [];
  const from = { table: catalogOf(archive).find({ table }), where };
  const subset = await findSubset(archive, from, {}, { ...LIMITS, ...limits });
  const notices = [...subset.notices];
  const job = { onNotice: (notice) => notices.push(notice) };
  return {
    counts: Object.fromEntries(subset.counts.map((count) => [count.table.name, count.rows])),
    full: await drain(schemaScript(subset, {}, job)),
    data: await drain(dataScript(subset, job)),
    notices: notices.map(({ message }) => message).join('\n'),
  };
}

const USER_TABLES = `SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema)'`;

/** Every row of every table, one to a line. `filter` is a condition on `t`. */
export const allRows = (filter = 'true') => `SET search_path = '';
  SELECT format('SELECT %L || t::text FROM ONLY %s t WHERE ${filter} ORDER BY t::text COLLATE "C"', oid::regclass, oid::regclass)
  FROM (${USER_TABLES}) tables ORDER BY oid::regclass::text \\gexec
  RESET search_path;\n`;

export const FOREIGN_KEYS = `SELECT count(*) FILTER (WHERE convalidated), count(*) FROM pg_constraint
  WHERE contype = 'f' AND conparentid = 0;\n`;

/** Loads a script and asks about it, then rolls back, which keeps one database empty for all. */
export function loadAndAsk(pg, database, script, question) {
  const parts = [
    '\\o /dev/null\nBEGIN;\n',
    script,
    `\\o\nSET client_encoding = 'UTF8';\n${question}ROLLBACK;`,
  ];
  return pg.psql(database, Buffer.concat(parts.map((part) => Buffer.from(part))));
}

/** Runs a script as a role that owns nothing, and has only the rights that an application would. */
export function runAsClerk(pg, database, script) {
  const grant = `SELECT format('GRANT USAGE ON SCHEMA %1$I TO reader; GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA %1$I TO reader', nspname)
    FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)' \\gexec\nSET ROLE reader;\n`;
  return pg.psql(database, Buffer.concat([Buffer.from(grant), script]));
}
