import { DumpError, type Notice } from '../base/errors.ts';
import { plural } from '../base/format.ts';
import { quoteName, quoteQualified } from '../base/quoting.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { Column, Table, TypeCategory } from '../catalog/model.ts';
import { decodeFields, decodeRows, encodeRows, joinLines } from './copy-text.ts';
import { CsvWriter, looksLikeFormula } from './csv.ts';
import type { Cell, Row } from './row.ts';
import { jsonValue, markdownValue, sqlValue } from './spellings.ts';
import { TextTable } from './text-table.ts';

export interface FormatColumn {
  name: string;
  category?: TypeCategory;
  identity?: Column['identity'];
}

export interface FormatOptions {
  /** How many cells of a monospaced font some text takes, for `table`. */
  displayWidth?: (text: string) => number;
  columns: readonly FormatColumn[];
  /** Where `insert` and `copy` load the rows. */
  table?: { schema: string; name: string };
  /** False leaves the names out of `csv`, `excel` and `tsv`. */
  header?: boolean;
}

/** Text, or bytes of UTF-8. */
export type Output = string | Uint8Array;

interface Format {
  start?: Output;
  /** Takes the bytes of a raw batch. */
  body(bytes: Uint8Array): Output;
  end?(): Output;
  /** What the user should know of the cells written so far, which are those of `subject`. */
  notice?(subject: string): Notice | undefined;
}

function namesOf({ columns }: FormatOptions): string[] {
  return columns.map((column) => column.name);
}

function lineByLine({ columns }: FormatOptions, line: (row: Row) => string): Format['body'] {
  return (bytes) => joinLines(decodeRows(bytes, columns.length).map(line));
}

function csv(options: FormatOptions): Format {
  const writer = new CsvWriter(options.columns.length);
  return {
    start: options.header === false ? '' : writer.convert(encodeRows([namesOf(options)])),
    body: (bytes) => writer.convert(bytes),
    notice(subject) {
      const message = `A spreadsheet would run a cell of ${subject} as a formula. The formats for Excel and TSV keep it text.`;
      return writer.sawFormula ? { code: 'formula', message } : undefined;
    },
  };
}

/** Quotes whatever a spreadsheet of any locale might split at, so that no part of a cell can become a formula. */
function spreadsheet(options: FormatOptions, prefix: string, separator: string, special: RegExp): Format {
  let guarded = 0;
  const value = (cell: Cell): string => {
    if (cell === null) return '';
    const text = looksLikeFormula(cell) ? `'${cell}` : cell;
    if (text !== cell) guarded++;
    return special.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const line = (row: Row): string => row.map(value).join(separator);
  return {
    start: prefix + (options.header === false ? '' : `${line(namesOf(options))}\n`),
    body: lineByLine(options, line),
    notice(subject) {
      const message = `A ' was put before ${plural(guarded, 'cell')} of ${subject} that a spreadsheet would run as a formula. Plain CSV leaves cells as they are.`;
      return guarded > 0 ? { code: 'guarded', message } : undefined;
    },
  };
}

function jsonObject({ columns }: FormatOptions): (row: Row) => string {
  const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
  return (row) => `{${row.map((cell, at) => keys[at] + jsonValue(cell, columns[at]!.category)).join(',')}}`;
}

function json(options: FormatOptions): Format {
  const object = jsonObject(options);
  let count = 0;
  const item = (row: Row): string => `${count++ > 0 ? ',' : ''}\n  ${object(row)}`;
  return {
    start: '[',
    body: (bytes) => decodeRows(bytes, options.columns.length).map(item).join(''),
    end: () => (count > 0 ? '\n]\n' : ']\n'),
  };
}

function sqlTarget(options: FormatOptions): string {
  const { schema = '', name = 'result' } = options.table ?? {};
  const list = options.columns.length > 0 ? ` (${namesOf(options).map(quoteName).join(', ')})` : '';
  return (schema ? quoteQualified(schema, name) : quoteName(name)) + list;
}

function insert(options: FormatOptions): Format {
  const { columns } = options;
  const overriding = columns.some(({ identity }) => identity === 'always') ? ' OVERRIDING SYSTEM VALUE' : '';
  const head = `INSERT INTO ${sqlTarget(options)}${overriding}`;

  const statement = (fields: string[]): string => {
    const values = fields.map((field, at) => sqlValue(field, columns[at]!.category));
    return `${head} ${values.length > 0 ? `VALUES (${values.join(', ')})` : 'DEFAULT VALUES'};`;
  };
  return { body: (bytes) => joinLines(decodeFields(bytes, columns.length).map(statement)) };
}

function textTable(options: FormatOptions): Format {
  const { columns, displayWidth = (text: string): number => text.length } = options;
  const numeric = columns.map(({ category }) => category === 'number');
  const table = new TextTable(namesOf(options), numeric, displayWidth);
  return { body: (bytes) => table.add(decodeRows(bytes, columns.length)), end: () => table.flush() };
}

function markdown(options: FormatOptions): Format {
  const line = (row: Row): string => `| ${row.map(markdownValue).join(' | ')} |`;
  const rule = options.columns.map(({ category }) => (category === 'number' ? '---:' : '---'));
  return { start: joinLines([line(namesOf(options)), line(rule)]), body: lineByLine(options, line) };
}

const FORMATS = {
  csv,
  excel: (options) => spreadsheet(options, '\ufeff', ',', /^$|[",;\t\n\r]/),
  jsonl: (options) => ({ body: lineByLine(options, jsonObject(options)) }),
  insert,
  copy: (options) => ({
    start: `COPY ${sqlTarget(options)} FROM stdin;\n`,
    body: (bytes) => bytes,
    end: () => '\\.\n',
  }),
  table: textTable,
  tsv: (options) => spreadsheet(options, '', '\t', /^"|[\t\n\r]/),
  json,
  markdown,
} satisfies Record<string, (options: FormatOptions) => Format>;

export type RowFormat = keyof typeof FORMATS;
export const ROW_FORMATS = Object.keys(FORMATS) as RowFormat[];

export function isSqlFormat(format: unknown): boolean {
  return format === 'insert' || format === 'copy';
}

export function parseRowFormat(name: string): RowFormat {
  const format = ROW_FORMATS.find((known) => known === name);
  if (format) return format;
  throw new DumpError('usage', `"${name}" is not a row format.`, {
    hint: `Use one of: ${ROW_FORMATS.join(', ')}.`,
  });
}

/** What the formats need to know of a table's columns. */
export function formatColumns(catalog: Catalog, table: Table, columns: readonly Column[]): FormatColumn[] {
  return columns.map(({ name, type, identity }) => ({
    name,
    identity,
    category: catalog.baseType(type, table).category,
  }));
}

export function createFormat(name: RowFormat, options: FormatOptions): Format {
  return FORMATS[name](options);
}
