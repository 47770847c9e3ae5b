import type { Job } from '../base/job.ts';
import type { Connection } from './connection.ts';

/** What a statement uses, read from the tree that the server prints after it has expanded the views. */
export interface Usage {
  /** By the OID of a relation, the numbers of its columns that are read. 0 is the whole row. */
  columns: Map<number, Set<number>>;
  /** Whether it may read more than the tree shows, as through a function. */
  isOpaque: boolean;
  /** The OIDs of the collations by which it may order text. */
  orderings: Set<number>;
  usesTimeZone: boolean;
  /** The names of the functions that it calls on text. */
  textFunctions: string[];
}

/** Makes a `Parse` send its tree as a notice, until the transaction ends. */
export const PRINT_TREES =
  'SET LOCAL debug_print_rewritten = on; SET LOCAL debug_pretty_print = off; SET LOCAL client_min_messages = log';

export const DEFAULT_COLLATION = 100;
const FIRST_USER_OID = 16384;
/** The set of columns makes room for the system's own, which have numbers below 0. */
const COLUMN_OFFSET = 7;
/** Utility statements, domains, whose checks may call functions, and row security. */
const HIDES_READS = /:commandType [^1]|\{COERCETODOMAIN |:hasRowSecurity true/;
/** The OIDs of `timestamptz` and `timetz`, and of their arrays and ranges; `CURRENT_DATE` and its like. */
const ZONED = /type(id)? (1184|1185|1266|1270|3910|3911|4534)\b|\{SQLVALUEFUNCTION :op [0-8] /;

/** The OIDs of `text` and `character`. */
const TEXT_TYPES = '25, 1042';

const INSPECT = `SELECT
  EXISTS (SELECT FROM pg_catalog.pg_proc WHERE oid = ANY ($1::oid[])
    AND (proparallel <> 's' OR oid >= ${FIRST_USER_OID} AND pronamespace <> 'pg_catalog'::regnamespace AND (prolang <> 13 OR prokind <> 'f'))),
  EXISTS (SELECT FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_type t ON t.oid = oprleft
    WHERE o.oid = ANY ($2::oid[]) AND oprname IN ('<', '<=', '>', '>=') AND (typcollation <> 0 OR typtype = 'p' AND typname <> 'anyenum'))
  OR EXISTS (SELECT FROM pg_catalog.pg_aggregate JOIN pg_catalog.pg_type t ON t.oid = aggtranstype
    WHERE aggfnoid = ANY ($1::oid[]) AND aggsortop <> 0 AND typcollation <> 0),
  (SELECT pg_catalog.string_agg(proname, ' ') FROM pg_catalog.pg_proc
    WHERE oid = ANY ($1::oid[]) AND proargtypes[0] IN (${TEXT_TYPES}))`;

function numbers(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].map(([, number]) => Number(number));
}

export async function usageOf(printed: string, connection: Connection, job: Job): Promise<Usage> {
  const tree = printed.replace(/\s+/g, ' ');
  const columns = new Map<number, Set<number>>();
  for (const [, relation, list] of tree.matchAll(
    /\{RTEPERMISSIONINFO :relid (\d+) [^{}]*?:selectedCols \(b([ \d]*)\)/g,
  )) {
    const used = columns.get(Number(relation)) ?? new Set();
    for (const bit of numbers(list!, /(\d+)/g)) used.add(Math.max(bit - COLUMN_OFFSET, 0));
    columns.set(Number(relation), used);
  }
  const sorts = (tree.match(/:(sortClause|aggorder|orderClause|aggdistinct) \([^)]*/g) ?? []).join();
  const functions = numbers(tree, /:(?:funcid|opfuncid|aggfnoid|winfnoid) (\d+)/g);
  const operators = [...numbers(tree, /:opno (\d+)/g), ...numbers(sorts, /:sortop (\d+)/g)];
  const lists = [functions, operators].map((oids) => `{${[...new Set(oids)].join()}}`);
  const [callsUnknown, compares, textFunctions] = (await connection.run(INSPECT, job, lists))[0]!;
  const ordersText = compares === 't' || /\{(MINMAXEXPR|ROWCOMPAREEXPR) /.test(tree);
  return {
    columns,
    isOpaque: callsUnknown === 't' || HIDES_READS.test(tree),
    orderings: new Set(ordersText ? numbers(tree, /:(?:\w*collid|collOid) (\d+)/g) : []),
    usesTimeZone: ZONED.test(tree),
    textFunctions: textFunctions?.split(' ') ?? [],
  };
}
