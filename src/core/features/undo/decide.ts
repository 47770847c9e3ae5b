// The statements that decide, in the live database, what becomes of each staged row. They change only the stages.

import { quoteLiteral, quoteName } from '../../base/quoting.ts';
import {
  areEqual,
  clearedValue,
  dumped,
  getsTarget,
  hasKey,
  IS_LIVE_ROW,
  lacksTarget,
  live,
  refersTo,
  stagedTargets,
  textOf,
  verdict,
  type ValueSql,
} from './conditions.ts';
import { matchByKey, matchByValues } from './match.ts';
import type { ColumnsUndo, DeleteUndo } from './model.ts';
import type { Reference, Stage } from './stage.ts';
import { cascades, clears, isNotNull, overlaps } from './tables.ts';

const IS_MISSING = `"#ctid" IS NULL AND "#role" <> 'link'`;
const IS_WRITTEN = `dumped."#do" IN ('insert', 'update')`;
const ALREADY_RIGHT = 'already as in the dump';

function update({ name }: Stage, settings: string, rest: string): string {
  return `UPDATE ${name} dumped SET ${settings}\n  ${rest};`;
}

function analyze(stages: readonly Stage[]): string[] {
  return stages.map(({ name }) => `ANALYZE ${name};`);
}

/** Each step is a comment and its statements. */
export type Step = [comment: string, statements: string[]];

export function decideDeleted(stages: readonly Stage[], change: DeleteUndo): Step[] {
  return [
    ['Compute the generated columns of keys.', stages.flatMap(computeGenerated)],
    [
      'Find the rows that are there.',
      [...analyze(stages), ...stages.flatMap(findPresent), ...analyze(stages)],
    ],
    ['A row stays away if a later DELETE would have cascaded to it.', stages.flatMap(skipOrphans)],
    [
      'So does all that hangs on such a row, or on one that was never deleted.',
      followCascades(stages, change),
    ],
    ['Apply the other keys whose target has gone since.', stages.flatMap(applyRules)],
    ['Restore the links that are still as the DELETE left them.', stages.flatMap(restoreLinks)],
    ['Look for unique values that have been taken since.', stages.flatMap(findClashes)],
  ];
}

export function decideUpdated(stages: readonly Stage[], change: ColumnsUndo): Step[] {
  const skipUnchanged = (stage: Stage): string[] => {
    const same = `${textOf(change.columns, live)} = ${textOf(change.columns, dumped)}`;
    const rest = `FROM ${stage.live} live WHERE ${IS_WRITTEN} AND ${IS_LIVE_ROW} AND ${same}`;
    return stage.references.some(({ key }) => clears(key))
      ? [update(stage, verdict('skip', 'refers to a row that is gone'), rest)]
      : [];
  };
  return [
    ['Compute the generated columns of keys.', stages.flatMap(computeGenerated)],
    [
      'Find the live rows.',
      [...analyze(stages), ...stages.flatMap((stage) => findChanged(stage, change)), ...analyze(stages)],
    ],
    ['Count those that the dump cannot help.', stages.flatMap((stage) => noteUnknown(stage, change))],
    [
      'Apply the keys whose target has gone since.',
      [...stages.flatMap(applyRules), ...stages.flatMap(skipUnchanged)],
    ],
    ['Look for unique values that have been taken since.', stages.flatMap(findClashes)],
  ];
}

function computeGenerated({ name, table, generated }: Stage): string[] {
  const settings = table.columns
    .filter((column) => generated.includes(column.name))
    .map((column) => `${quoteName(column.name)} = CAST((${column.generated}) AS ${column.type})`);
  return settings.length > 0 ? [`UPDATE ${name} SET ${settings.join(', ')};`] : [];
}

/** A row's values as they would be by now if it had stayed: without its links to rows that are gone. */
function valuesNow({ references }: Stage): ValueSql {
  return (column) => {
    const cases = references
      .filter(({ key }) => clears(key) && key.onDelete!.columns.includes(column))
      .map((reference) => `WHEN dumped.${reference.gone} THEN ${clearedValue(reference, column)}`);
    return cases.length > 0 ? `CASE ${cases.join(' ')} ELSE ${dumped(column)} END` : dumped(column);
  };
}

function findPresent(stage: Stage): string[] {
  const values = valuesNow(stage);
  const isSame = `${textOf(stage.loaded, live)} = ${textOf(stage.loaded, values)}`;
  const settings = `"#do" = 'skip', "#why" = CASE WHEN ${isSame}\n    THEN 'nothing to put back' ELSE 'there, with other values' END`;
  const pairing = { stage, relation: stage.live, values, settings };
  return [
    ...stage.references
      .filter(({ key }) => clears(key))
      .map((reference) => update(stage, `${reference.gone} = true`, `WHERE ${lacksTarget(reference)}`)),
    ...matchByKey(pairing),
    ...matchByValues(pairing, stage.loaded),
  ];
}

/** The live rows, each with whether it meets the conditions. */
function guardedRows(stage: Stage, { table, ifNow }: ColumnsUndo): string {
  // The line ends keep a comment in a condition from reaching further.
  const passes = ifNow.map((condition) => `(\n${condition}\n)`).join(' AND ') || 'true';
  return `(SELECT tableoid, ctid, *, ${passes} AS "#passes" FROM ${stage.live} AS ${quoteName(table.name)})`;
}

/** The UPDATE may have hit rows that are newer than the dump, and the user should hear of them. */
function noteUnknown(stage: Stage, change: ColumnsUndo): string[] {
  if (!change.isWholeTable || change.ifNow.length === 0) return [];
  return [
    `INSERT INTO pg_temp.undo_report SELECT ${quoteLiteral(stage.table.qualifiedName)}, 'note', 'other live rows that meet the condition', count(*)
  FROM ${guardedRows(stage, change)} live
  WHERE "#passes" AND NOT EXISTS (SELECT FROM ${stage.name} dumped WHERE ${IS_LIVE_ROW}) HAVING count(*) > 0;`,
  ];
}

function findChanged(stage: Stage, change: ColumnsUndo): string[] {
  const { columns } = change;
  const relation = guardedRows(stage, change);
  const final: ValueSql = (column) => {
    const newValue = stage.newValues[columns.indexOf(column)];
    if (!newValue) return dumped(column);
    return `CASE WHEN ${textOf([column], live)} = ${textOf([newValue], dumped)} THEN ${dumped(column)} ELSE ${live(column)} END`;
  };
  const changes = `live."#passes" AND ${textOf(columns, live)} <> ${textOf(columns, final)}`;
  const isSame = `${textOf(columns, live)} = ${textOf(columns, dumped)}`;
  const kept = stage.newValues.length > 0 ? 'changed since' : 'does not meet the condition';
  const settings = [
    `"#do" = CASE WHEN ${changes} THEN 'update' ELSE 'skip' END`,
    `"#why" = CASE WHEN ${changes} THEN 'updated'\n      WHEN ${isSame} THEN '${ALREADY_RIGHT}' ELSE '${kept}' END`,
    ...stage.copied.map((column) => `${quoteName(column)} = ${live(column)}`),
    ...(stage.newValues.length > 0 ? columns : []).map((column) => `${quoteName(column)} = ${final(column)}`),
  ].join(',\n    ');
  const pairing = { stage, relation, values: dumped, settings };
  const others = stage.loaded.filter((column) => !columns.includes(column));
  return [
    ...matchByKey(pairing),
    ...matchByValues(pairing, stage.loaded),
    ...matchByValues(pairing, others, columns),
  ];
}

function skipOrphans(stage: Stage): string[] {
  return stage.references
    .filter(({ key }) => cascades(key))
    .map((reference) =>
      update(
        stage,
        verdict('skip', `its row of ${reference.key.targetName} is gone`),
        `WHERE dumped."#do" = 'insert' AND ${lacksTarget(reference)}\n    AND NOT ${getsTarget(reference)}`,
      ),
    );
}

/** If all rows are missing and have their targets, as they mostly do, the dump's own cascade is the answer. */
function followCascades(all: readonly Stage[], { isApproximate }: DeleteUndo): string[] {
  const stages = all.filter(({ inserts }) => inserts);
  const edges = stages.flatMap((stage) =>
    stage.references
      .filter(({ key, targets }) => cascades(key) && targets.length > 0)
      .map(
        (reference) =>
          `SELECT target."#id" AS parent, dumped."#id" AS child FROM ${stage.name} dumped
      JOIN ${stagedTargets(reference, IS_MISSING)} ON ${refersTo(reference)} WHERE ${IS_MISSING}`,
      ),
  );
  if (edges.length === 0) return [];
  const rows = `(${stages.map(({ name }) => `SELECT "#id", "#role", "#do", "#ctid" FROM ${name}`).join('\n      UNION ALL ')}) staged`;
  const children = 'SELECT unnest((SELECT children FROM pg_temp.undo_cascade WHERE parent = id))';
  const why = `CASE WHEN lost.removed THEN 'belongs to a row that is gone' ELSE 'not removed by this DELETE' END`;
  return [
    `IF ${isApproximate ? 'true' : `EXISTS (SELECT FROM ${rows} WHERE "#role" <> 'link' AND "#do" <> 'insert')`} THEN
  CREATE TEMP TABLE undo_cascade ON COMMIT DROP AS SELECT parent, array_agg(child) AS children FROM (
    ${edges.join('\n    UNION ALL ')}
  ) edges GROUP BY parent;
  CREATE UNIQUE INDEX ON pg_temp.undo_cascade (parent);
  ANALYZE pg_temp.undo_cascade;
  CREATE TEMP TABLE undo_lost ON COMMIT DROP AS WITH RECURSIVE missing AS (
    SELECT "#id" AS id, "#role", "#do" FROM ${rows} WHERE ${IS_MISSING}
  ), removed (id) AS (
    SELECT id FROM missing WHERE "#role" = 'chosen' UNION ${children} FROM removed
  ), lost (id) AS (
    (SELECT id FROM missing EXCEPT SELECT id FROM removed) UNION SELECT id FROM missing WHERE "#do" <> 'insert'
    UNION ${children} FROM lost
  ) SELECT id, count(*) > 1 AS removed FROM (SELECT id, true AS is_lost FROM lost UNION ALL SELECT id, false FROM removed) marks
  GROUP BY id HAVING bool_or(is_lost);
  ANALYZE pg_temp.undo_lost;
${stages.map(({ name }) => `  UPDATE ${name} SET "#do" = 'skip', "#why" = ${why}\n    FROM pg_temp.undo_lost lost WHERE lost.id = "#id" AND ("#do" = 'insert' OR NOT lost.removed);\n  ANALYZE ${name};`).join('\n')}
END IF;`,
  ];
}

/** What a row that is written does about a target that has gone. No rule can delete a live row: that is a conflict. */
function applyRules(stage: Stage): string[] {
  const { inserts, references, table, updated } = stage;
  const isOrphan = (reference: Reference): string =>
    `WHERE ${IS_WRITTEN} AND ${lacksTarget(reference)}\n    AND NOT ${getsTarget(reference)}`;
  const canClear = ({ key }: Reference): boolean =>
    clears(key) &&
    key.onDelete!.columns.every(
      (column) =>
        (inserts || updated.includes(column)) &&
        (key.onDelete!.action === 'set default' || !isNotNull(table, { columns: [column] })),
    );
  // The server checks a key onto the very columns that are put back.
  const open = references.filter(({ key }) =>
    inserts
      ? !cascades(key)
      : stage.counts.chosen > 0 && !(key.target === table && overlaps(key.targetColumns, updated)),
  );
  const clearings = open.filter(canClear).map((reference) => {
    const { onDelete, targetName } = reference.key;
    const settings = onDelete!.columns.map(
      (column) => `${quoteName(column)} = ${clearedValue(reference, column)}`,
    );
    const why = quoteLiteral(`, without a link to ${targetName} that is gone`);
    return update(stage, `${settings.join(', ')}, "#why" = "#why" || ${why}`, isOrphan(reference));
  });
  const conflicts = open
    .filter((reference) => !canClear(reference) || reference.key.onDelete!.action === 'set default')
    .map((reference) => {
      const { name, columns, targetName } = reference.key;
      const why = `refers to a row of ${targetName} that is gone${name ? ` (${name})` : ''}`;
      return conflict(stage, why, columns, isOrphan(reference));
    });
  return [...clearings, ...conflicts];
}

function conflict(stage: Stage, why: string, columns: readonly string[], rest: string): string {
  const shown = [...new Set([...(stage.key?.columns ?? []), ...columns])];
  const row = quoteLiteral(`${stage.table.qualifiedName} (${shown.join(', ')})=`);
  return `WITH clashing AS (UPDATE ${stage.name} dumped SET ${verdict('conflict', why)}
  ${rest}
  RETURNING ${row} || ${textOf(shown, dumped)} || ' ' || "#why")
INSERT INTO pg_temp.undo_conflicts SELECT * FROM clashing;`;
}

function restoreLinks(stage: Stage): string[] {
  const { links, updated } = stage;
  if (links.length === 0) return [];
  const isCleared = (reference: Reference): string => {
    const { columns, onDelete } = reference.key;
    const tests = columns.map((column) => {
      const value = onDelete!.columns.includes(column)
        ? clearedValue(reference, column)
        : valuesNow(stage)(column);
      return `${live(column)} IS NOT DISTINCT FROM ${value}`;
    });
    return `(dumped.${reference.back} AND ${tests.join(' AND ')})`;
  };
  const settings = updated.map((column) => {
    const own = links.filter(({ key }) => key.onDelete!.columns.includes(column));
    return `${quoteName(column)} = CASE WHEN ${own.map(isCleared).join(' OR ')} THEN ${dumped(column)} ELSE ${live(column)} END`;
  });
  return [
    ...links.map((link) =>
      update(
        stage,
        `${link.back} = true`,
        `WHERE dumped.${link.gone} AND "#ctid" IS NOT NULL AND ${getsTarget(link)}`,
      ),
    ),
    update(
      stage,
      [verdict('update', 'link restored'), ...settings].join(',\n    '),
      `FROM ${stage.live} live WHERE ${IS_LIVE_ROW}\n    AND (${links.map(isCleared).join(' OR ')})`,
    ),
  ];
}

function findClashes(stage: Stage): string[] {
  const { table, name, inserts } = stage;
  // A live row that is updated too gives its value up.
  const staysAsItIs = inserts
    ? ''
    : `\n    AND NOT EXISTS (SELECT FROM ${name} dumped WHERE "#do" = 'update' AND ${IS_LIVE_ROW})`;
  return stage.uniqueKeys.map((key) => {
    const why = `another row has its ${key.columns.join(', ')}${key.name ? ` (${key.name})` : ''}`;
    const taken = `EXISTS (SELECT FROM ${stage.live} live WHERE ${areEqual(key.columns, live, dumped)}${staysAsItIs})`;
    const rest = `WHERE "#do" = '${inserts ? 'insert' : 'update'}' AND ${taken}\n    AND ${hasKey(table, key)}`;
    return conflict(stage, why, key.columns, rest);
  });
}
