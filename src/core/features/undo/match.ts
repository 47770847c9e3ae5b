// The statements that pair the rows of a stage with live rows.

import { areEqual, dumped, IS_LIVE_ROW, live, textOf, type ValueSql } from './conditions.ts';
import type { Stage } from './stage.ts';

export interface Pairing {
  stage: Stage;
  /** The live rows. */
  relation: string;
  /** What a staged row is expected to hold. */
  values: ValueSql;
  /** What to set in a staged row that has a live one. */
  settings: string;
}

function head({ stage, relation, settings }: Pairing): string {
  return `UPDATE ${stage.name} dumped SET "#table" = live.tableoid, "#ctid" = live.ctid,\n    ${settings}\n  FROM ${relation} live`;
}

export function matchByKey(pairing: Pairing): string[] {
  const { key } = pairing.stage;
  return key ? [`${head(pairing)} WHERE ${areEqual(key.columns, live, pairing.values)};`] : [];
}

/**
 * For the rows that no key finds. Among rows that are equal in `columns`, the first staged one goes with the first live
 * one, and so on. With `changed`, only live rows that pass the condition count, and a group is left alone if its
 * outcome would depend on that order.
 */
export function matchByValues(
  pairing: Pairing,
  columns: readonly string[],
  changed?: readonly string[],
): string[] {
  const { stage, relation, values } = pairing;
  if (stage.hasIdentity) return [];
  const lacksKey = (of: ValueSql): string =>
    `(${stage.key?.columns.map((column) => `${of(column)} IS NULL`).join(' OR ') ?? 'true'})`;
  const numbered = (of: ValueSql, order: string): string => {
    const group = `PARTITION BY ${textOf(columns, of)}`;
    const outcome = changed && textOf(changed, of);
    return [
      `${textOf(columns, of)} AS content`,
      `row_number() OVER (${group}${order}) AS copy`,
      ...(outcome
        ? [
            `count(*) OVER (${group}) AS copies`,
            `min(${outcome}) OVER (${group}) = max(${outcome}) OVER (${group}) AS alike`,
          ]
        : []),
    ].join(',\n        ');
  };
  const unmatched = `FROM ${stage.name} dumped WHERE "#ctid" IS NULL AND ${lacksKey(values)}`;
  const isFree = ` AND live."#passes"\n        AND NOT EXISTS (SELECT FROM ${stage.name} dumped WHERE ${IS_LIVE_ROW})`;
  const isCertain = `\n    WHERE staged.copies = present.copies OR CASE WHEN staged.copies < present.copies THEN present.alike ELSE staged.alike END`;
  return [
    `${head(pairing)}, (
    SELECT staged.id, present.relation, present.place FROM (
      SELECT "#id" AS id, ${numbered(values, ` ORDER BY "#role" DESC`)}
      ${unmatched}
    ) staged JOIN (
      SELECT live.tableoid AS relation, live.ctid AS place, ${numbered(live, '')}
      FROM ${relation} live WHERE ${lacksKey(live)}${changed ? isFree : ''}
        AND ${textOf(columns, live)} IN (SELECT ${textOf(columns, values)} ${unmatched})
    ) present USING (content, copy)${changed ? isCertain : ''}
  ) pair WHERE pair.id = ${dumped('#id')} AND live.tableoid = pair.relation AND live.ctid = pair.place;`,
  ];
}
