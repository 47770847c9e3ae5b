import type { Job } from '../../base/job.ts';
import { aggregateEach } from './column-sql.ts';
import type { DuckDb, StoredRows } from './duckdb.ts';

/** One escape of COPY text, as SQL for its two forms. */
export type Escape = Record<'field' | 'cell', string>;

const BACKSLASH: Escape = { field: String.raw`'\\'`, cell: String.raw`'\'` };
export const ESCAPES: readonly Escape[] = [
  BACKSLASH,
  ...[...'btnvfr'].map((letter, at) => ({ field: `'\\${letter}'`, cell: `chr(${8 + at})` })),
];

export function escapeSql(cell: string, escapes: readonly Escape[]): string {
  return escapes.reduce((inner, escape) => `replace(${inner}, ${escape.cell}, ${escape.field})`, cell);
}

export function unescapeSql(field: string, escapes: readonly Escape[]): string {
  const controls = escapes.filter((escape) => escape !== BACKSLASH);
  // No value holds a zero byte, so one can stand for a backslash while the other escapes are undone.
  const steps =
    controls.length > 0 && controls.length < escapes.length
      ? [{ ...BACKSLASH, cell: 'chr(0)' }, ...controls, { ...BACKSLASH, field: 'chr(0)' }]
      : escapes;
  return steps.reduce((inner, escape) => `replace(${inner}, ${escape.field}, ${escape.cell})`, field);
}

/**
 * For each column of text, a function that gives SQL for its other form. Every `replace` copies a value, even where it
 * finds nothing, so for long rows a first pass finds the escapes that are needed.
 */
export async function convertersFrom(
  form: keyof Escape,
  database: DuckDb,
  { table, longRows }: StoredRows,
  columns: readonly (string | undefined)[],
  job: Job,
): Promise<((text: string) => string)[]> {
  const bits = (column: string): string =>
    ESCAPES.map((escape, bit) => `if(contains(${column}, ${escape[form]}), ${1 << bit}, 0)`).join(' + ');
  const found = await aggregateEach(
    database,
    { aggregate: 'bit_or', rows: table },
    columns.map((column) => (longRows && column !== undefined ? { column, of: bits } : undefined)),
    job,
  );
  return found.map((present) => (text) => {
    if (present === null) return `dumpscope_${form === 'field' ? 'cell' : 'field'}(${text})`;
    const escapes = ESCAPES.filter((_, bit) => Number(present) & (1 << bit));
    return (form === 'field' ? unescapeSql : escapeSql)(text, escapes);
  });
}
