import { quoteName, quoteQualified } from '../../base/quoting.ts';
import type { Key } from '../../catalog/model.ts';
import type { FormatColumn } from '../../rows/formats.ts';
import { sqlValue } from '../../rows/spellings.ts';
import type { Destination } from './destinations.ts';

/** An INSERT that passes over rows that exist: `head`, the rows with commas between them, then `tail`. */
export interface InsertForm {
  head: string;
  row(fields: readonly string[], first: boolean): string;
  tail: string;
}

export function insertForm(destination: Destination, columns: readonly FormatColumn[]): InsertForm {
  const { table, identity, keys } = destination;
  const name = quoteQualified(table.schema, table.name);
  const names = columns.map((column) => quoteName(column.name));
  const overrides = !table.definition || columns.some((column) => column.identity === 'always');
  const into = `INSERT INTO ${name} (${names.join(', ')})${overrides ? ' OVERRIDING SYSTEM VALUE' : ''}`;
  if (identity && destination.skipsOnConflict) {
    return {
      head: `${into} VALUES`,
      row: (fields) => `(${fields.map((field, at) => sqlValue(field, columns[at]!.category)).join(', ')})`,
      // Naming the key makes a clash with another row an error, where it would otherwise lose this one in silence.
      tail: `ON CONFLICT (${identity.columns.map(quoteName).join(', ')}) DO NOTHING`,
    };
  }

  const live = `${table.partitioned ? '' : 'ONLY '}${name} AS live`;
  const dumped = (column: string): string =>
    `dumped.column${columns.findIndex((other) => other.name === column) + 1}`;
  const lacks = (key: Key): string => {
    const equal = key.columns.map((column) => `live.${quoteName(column)} = ${dumped(column)}`);
    return `NOT EXISTS (SELECT FROM ${live} WHERE ${equal.join(' AND ')})`;
  };
  // The first row gives each column of VALUES its type, without a type's name that might not be found.
  const typed = (value: string, at: number): string => `coalesce(${value}, (NULL::${name}).${names[at]})`;
  const row: InsertForm['row'] = (fields, first) =>
    `(${fields.map((field, at) => (first ? typed(sqlValue(field), at) : sqlValue(field))).join(', ')})`;
  if (identity)
    return { head: `${into}\nSELECT * FROM (VALUES`, row, tail: `) AS dumped\nWHERE ${lacks(identity)}` };

  // Rows may repeat, so each is inserted as many times as the live table falls short. Not every type has =.
  const content = `ROW(${names.map((column) => `live.${column}`).join(', ')})::text`;
  const tail = [
    '), present AS (',
    `  SELECT ${content} AS content, count(*) AS copies FROM ${live}`,
    // A bare `given` would mean the live table's column of that name, if it has one.
    `  WHERE ${content} IN (SELECT ROW(given.*)::text FROM given) GROUP BY 1`,
    ')',
    `SELECT ${columns.map((column) => dumped(column.name)).join(', ')}`,
    'FROM (SELECT *, given::text AS content, row_number() OVER (PARTITION BY given::text) AS copy FROM given) AS dumped',
    `LEFT JOIN present USING (content) WHERE ${['copy > coalesce(copies, 0)', ...keys.map(lacks)].join('\n  AND ')}`,
    ...(table.definition ? [] : ['ON CONFLICT DO NOTHING']),
  ];
  return { head: `${into}\nWITH given AS (VALUES`, row, tail: tail.join('\n') };
}

/** Rows without a stored column differ only in number. */
export function insertEmptyRows({ table }: Destination, count: number): string {
  const name = quoteQualified(table.schema, table.name);
  return `INSERT INTO ${name} SELECT FROM generate_series((SELECT count(*) + 1 FROM ONLY ${name}), ${count})`;
}
