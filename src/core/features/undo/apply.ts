// The statements that change the live tables, once each staged row has its verdict.

import { quoteLiteral, quoteName, quoteQualified } from '../../base/quoting.ts';
import type { Table } from '../../catalog/model.ts';
import { withPartitionParents } from '../../script/family.ts';
import { components } from '../subset/components.ts';
import { areEqual, dumped, IS_LIVE_ROW, live, regclassOf } from './conditions.ts';
import type { Stage } from './stage.ts';
import { clears, overlaps } from './tables.ts';

/** Runs a statement that sets `"#done"`, unless it has no rows: even then it would set off a trigger. */
function counted(stages: readonly Stage[], action: 'insert' | 'update', statement: string): string {
  const counts = stages.map(({ name }) => `(SELECT count(*) FROM ${name} WHERE "#do" = '${action}')`);
  const tables = quoteLiteral(stages.map(({ table }) => table.qualifiedName).join(', '));
  return `"#planned" := ${counts.join(' + ')};
IF "#planned" > 0 THEN
  ${statement}
  IF "#done" <> "#planned" THEN
    RAISE 'Nothing was changed: a trigger or rule let % of % rows of % through.', "#done", "#planned", ${tables}
      USING HINT = 'Write the script with --no-triggers.';
  END IF;
END IF;`;
}

const COUNT = 'GET DIAGNOSTICS "#done" = ROW_COUNT;';

function insert({ table, name, loaded }: Stage): string {
  const names = loaded.map(quoteName).join(', ');
  const hasIdentity = withPartitionParents(table).some(({ columns }) =>
    columns.some(({ identity }) => identity),
  );
  const into = `${quoteQualified(table.schema, table.name)}${names && ` (${names})`}`;
  return `INSERT INTO ${into}${hasIdentity ? ' OVERRIDING SYSTEM VALUE' : ''}
    SELECT ${names} FROM ${name} WHERE "#do" = 'insert'`;
}

/** What is referred to comes first. Keys are checked when a statement ends, so one statement inserts a whole cycle. */
export function insertRows(stages: readonly Stage[]): string[] {
  const inserting = stages.filter(({ inserts }) => inserts);
  return components(inserting, ({ references }) => references.flatMap(({ targets }) => targets)).map(
    ({ members }) => {
      if (members.length === 1) return counted(members, 'insert', `${insert(members[0]!)};\n  ${COUNT}`);
      const steps = members.map((stage, at) => `step${at + 1} AS (${insert(stage)} RETURNING 1)`);
      const sum = members.map((_, at) => `(SELECT count(*) FROM step${at + 1})`).join(' + ');
      return counted(members, 'insert', `WITH ${steps.join(',\n  ')}\n  SELECT ${sum} INTO "#done";`);
    },
  );
}

export function updateRows(stages: readonly Stage[]): string[] {
  return stages
    .filter(({ updated }) => updated.length > 0)
    .map((stage) => {
      const { key, hasIdentity, updated, references } = stage;
      // A trigger may have moved the row since it was found, so a key is better, if no DELETE can have set it.
      const cleared = references.flatMap(({ key }) => (clears(key) ? key.onDelete!.columns : []));
      const byKey = key && hasIdentity && !overlaps(key.columns, cleared);
      const settings = updated.map((column) => `${quoteName(column)} = ${dumped(column)}`).join(', ');
      const statement = `UPDATE ${stage.live} live SET ${settings}
    FROM ${stage.name} dumped WHERE "#do" = 'update' AND ${byKey ? areEqual(key.columns, live, dumped) : IS_LIVE_ROW};`;
      return counted([stage], 'update', `${statement}\n  ${COUNT}`);
    });
}

/** The tables in which an UPDATE of these columns can change rows, through ON UPDATE rules too. */
export function updatedTables(
  table: Table,
  columns: readonly string[],
  found = new Set<Table>(),
): Set<Table> {
  if (columns.length === 0 || found.has(table)) return found;
  found.add(table);
  for (const key of table.referencedBy)
    if (overlaps(key.targetColumns, columns)) updatedTables(key.table, key.columns, found);
  return found;
}

/**
 * Unlike `session_replication_role`, this leaves the foreign keys in force, and takes no superuser. No other session
 * sees it, as it is undone before the commit.
 */
export function disableTriggers(stages: readonly Stage[]): string {
  const tables = new Set(stages.flatMap(({ table, updated }) => [table, ...updatedTables(table, updated)]));
  return `CREATE TEMP TABLE undo_triggers ON COMMIT DROP AS WITH RECURSIVE tables (id) AS (
  SELECT unnest(ARRAY[${[...tables].map(regclassOf).join(', ')}])::oid
  UNION SELECT inhrelid FROM tables JOIN pg_inherits ON inhparent = id JOIN pg_class ON pg_class.oid = id WHERE relkind = 'p'
) SELECT format('ALTER TABLE ONLY %s ', id::regclass) AS head, what,
    CASE state WHEN 'A' THEN 'ALWAYS ' WHEN 'R' THEN 'REPLICA ' ELSE '' END AS mode
  FROM tables JOIN (
    SELECT tgrelid, format('TRIGGER %I', tgname), tgenabled FROM pg_trigger
      WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE pg_constraint.oid = tgconstraint AND contype <> 't')
    UNION ALL SELECT ev_class, format('RULE %I', rulename), ev_enabled FROM pg_rewrite
  ) switches (id, what, state) USING (id) WHERE state <> 'D';
${forEachTrigger(`'DISABLE '`)}`;
}

export const ENABLE_TRIGGERS = forEachTrigger(`'ENABLE ' || mode`);

function forEachTrigger(action: string): string {
  return `FOREACH "#sql" IN ARRAY ARRAY(SELECT head || ${action} || what FROM pg_temp.undo_triggers) LOOP
  EXECUTE "#sql";
END LOOP;`;
}
