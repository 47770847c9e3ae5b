import { quoteLiteral, quoteQualified } from '../../base/quoting.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { withPartitionParents } from '../../script/family.ts';
import { hasKey, namesArray, regclassOf } from './conditions.ts';
import type { Stage } from './stage.ts';

const RULES = { cascade: 'c', 'set null': 'n', 'set default': 'd' };

function values(rows: readonly (readonly string[])[]): string {
  return `(VALUES ${rows.map((row) => `(${row.join(', ')})`).join(',\n      ')})`;
}

function nameOf({ schema, name }: Table): string {
  return quoteLiteral(quoteQualified(schema, name));
}

/** The numbers of a type, without those that a server adds to `char` and `numeric(5)`. */
function modifiers(type: string): string {
  return `regexp_replace(coalesce(substring(replace(${type}, ' ', '') FROM '[(][-0-9,]+[)]'), ''), ',0|[(]1[)]', '')`;
}

function columnChecks(stages: readonly Stage[]): string[] {
  const used = stages.flatMap(({ table, loaded, generated, copied }) =>
    table.columns
      .filter(({ name }) => [loaded, generated, copied].some((names) => names.includes(name)))
      .map(({ name, type }) => [nameOf(table), quoteLiteral(name), type ? quoteLiteral(type) : 'NULL::text']),
  );
  const filled = stages
    .filter(({ inserts }) => inserts)
    .map(({ table }) => [nameOf(table), namesArray(table.columns.map(({ name }) => name))]);
  // A type that cannot be found is gone if it has a schema. Without one, it is `serial` or needs an old search path.
  const changed = `SELECT format('%s.%I ', relation, name) || CASE WHEN attname IS NULL THEN 'is gone'
      ELSE format('was %s, and is %s', type, format_type(atttypid, atttypmod)) END
    FROM ${values(used)} dumped (relation, name, type)
    LEFT JOIN pg_attribute ON attrelid = to_regclass(relation) AND attname = name AND NOT attisdropped
    WHERE to_regclass(relation) IS NOT NULL AND (attname IS NULL OR coalesce(atttypid <> to_regtype(type), type LIKE '%.%')
      OR ${modifiers('type')}\n        <> ${modifiers('format_type(atttypid, atttypmod)')} AND type IS NOT NULL)`;
  const added = `SELECT format('%s.%I is new', relation, attname) FROM ${values(filled)} dumped (relation, names)
    JOIN pg_attribute ON attrelid = to_regclass(relation) WHERE attnum > 0 AND NOT attisdropped AND attname <> ALL (names)`;
  return [...(used.length > 0 ? [changed] : []), ...(filled.length > 0 ? [added] : [])];
}

/** The rows of a partition that was dropped or detached must not come back in a default one. */
function partitionCheck(stages: readonly Stage[]): string[] {
  const partitions = stages.flatMap(({ sources, inserts }) =>
    sources.flatMap(({ table }) => (inserts && table.isPartition ? [[nameOf(table)]] : [])),
  );
  if (partitions.length === 0) return [];
  return [
    `SELECT DISTINCT relation || ' is no longer a partition' FROM ${values(partitions)} dumped (relation)
    WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = to_regclass(relation))`,
  ];
}

/** A key as `liveKeys` gives it. One that a partition inherits is that of the table that declares it. */
function keyRow(key: ForeignKey): string[] {
  const declares = ({ foreignKeys }: Table): boolean =>
    foreignKeys.some((own) => !own.inherited && own.entry === key.entry);
  return [
    regclassOf(withPartitionParents(key.table).find(declares) ?? key.table),
    namesArray(key.columns),
    key.target ? regclassOf(key.target) : `to_regclass(${quoteLiteral(key.targetName)})`,
    `'${key.onDelete ? RULES[key.onDelete.action] : 'a'}'`,
  ];
}

/** The columns `conparentid` and `conenforced` are not in every version. */
function liveKeys(condition: string): string {
  return `SELECT conrelid::regclass, ARRAY(SELECT attname FROM unnest(conkey) WITH ORDINALITY AS listed (attnum, place)
        JOIN pg_attribute USING (attnum) WHERE attrelid = conrelid ORDER BY place), confrelid::regclass, replace(confdeltype::text, 'r', 'a')
      FROM pg_constraint live WHERE contype = 'f' AND coalesce(to_jsonb(live) ->> 'conparentid', '0') = '0'
        AND to_jsonb(live) ->> 'conenforced' IS DISTINCT FROM 'false'${condition}`;
}

function foreignKeyChecks(stages: readonly Stage[]): string[] {
  const report = (what: string, keys: string): string =>
    `SELECT format('the foreign key of %s (%s) to %s ${what}', relation, array_to_string(names, ', '), target) FROM (
      ${keys}
    ) keys (relation, names, target, rule) WHERE relation IS NOT NULL AND target IS NOT NULL`;
  const used = stages.flatMap(({ references }) => references.map(({ key }) => keyRow(key)));
  const filled = stages.filter(({ inserts }) => inserts).flatMap(({ table }) => withPartitionParents(table));
  const known = [...new Set(filled.flatMap((table) => [...table.foreignKeys, ...table.referencedBy]))].map(
    keyRow,
  );
  const tables = `ANY (ARRAY[${[...new Set(filled)].map(regclassOf).join(', ')}]::oid[])`;
  const touching = liveKeys(
    `\n        AND (conrelid = ${tables}\n          OR confdeltype IN ('c', 'n', 'd') AND confrelid = ${tables})`,
  );
  const unknown = known.length > 0 ? `${touching}\n      EXCEPT ${values(known)}` : touching;
  return [
    ...(used.length > 0
      ? [report('is gone, or has another ON DELETE rule', `${values(used)}\n      EXCEPT ${liveKeys('')}`)]
      : []),
    ...(filled.length > 0 ? [report('is not in the dump', unknown)] : []),
  ];
}

/** The body of a block that fails, or only warns, if the live schema is not the one that the script was written for. */
export function driftCheck(stages: readonly Stage[], allowDrift: boolean): string {
  const tables = new Set(
    stages.flatMap(({ table, references }) => [table, ...references.map(({ key }) => key.target)]),
  );
  const checks = [
    `SELECT relation || ' is gone' FROM ${values([...tables].map((table) => [nameOf(table)]))} dumped (relation)
    WHERE to_regclass(relation) IS NULL`,
    ...partitionCheck(stages),
    ...columnChecks(stages),
    ...stages.flatMap(({ table, key }) => {
      const what =
        key && quoteLiteral(`${table.qualifiedName} (${key.columns.join(', ')}) is no longer unique`);
      return key ? `SELECT ${what} WHERE ${regclassOf(table)} IS NOT NULL AND NOT ${hasKey(table, key)}` : [];
    }),
    ...foreignKeyChecks(stages),
  ];
  const raise = allowDrift
    ? `RAISE WARNING 'The schema differs from that of the dump: %.', drift;`
    : `RAISE 'Nothing was changed: the schema differs from that of the dump: %.', drift
      USING HINT = 'If the rows still fit, write the script with --allow-drift. New columns then get their defaults.';`;
  return `
DECLARE
  drift text := array_to_string(ARRAY(
    ${checks.join('\n    UNION ALL ')}
  ), '; ');
BEGIN
  IF drift <> '' THEN
    ${raise}
  END IF;
END
`;
}
