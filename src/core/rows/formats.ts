import { toUtf8 } from '../base/bytes.ts';
import { DumpError, type Notice } from '../base/errors.ts';
import { quoteName, quoteQualified } from '../base/quoting.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { Column, Table, TypeCategory } from '../catalog/model.ts';
import { decodeFields, decodeRows, encodeRows, joinLines } from './copy-text.ts';
import { CsvWriter } from './csv.ts';
import type { Row } from './row.ts';
import { jsonValue, markdownValue, spreadsheetValue, sqlValue } from './spellings.ts';
import { withinStringLimit } from './string-limit.ts';
import { TextTable } from './text-table.ts';

export interface FormatColumn {
  name: string;
  category?: TypeCategory;
  identity?: Column['identity'];
}

export interface FormatOptions {
  columns: readonly FormatColumn[];
  /** Where `insert` and `copy` load the rows. */
  table?: { schema: string; name: string };
  /** False leaves the names out of `csv`, `excel` and `tsv`. */
  header?: boolean;
  /** Makes `insert` pass over rows that exist already. */
  skipExisting?: boolean;
}

/** Gives UTF-8, piece by piece. */
export interface Formatter {
  start(): Uint8Array;
  /** Takes the bytes of a raw batch. */
  raw(bytes: Uint8Array): Uint8Array;
  end(): Uint8Array;
  /** Whether `csv` has written a cell that a spreadsheet would run. */
  sawFormula(): boolean;
}

type Output = string | Uint8Array;

interface Format {
  start?: Output;
  body(bytes: Uint8Array): Output;
  end?(): Output;
  sawFormula?(): boolean;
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
    sawFormula: () => writer.sawFormula,
  };
}

function spreadsheet(options: FormatOptions, prefix: string, separator: string, special: RegExp): Format {
  const line = (row: Row): string => row.map((cell) => spreadsheetValue(cell, special)).join(separator);
  const header = options.header === false ? '' : `${line(namesOf(options))}\n`;
  return { start: prefix + header, body: lineByLine(options, line) };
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
  const { columns, skipExisting } = options;
  const overriding = columns.some(({ identity }) => identity === 'always') ? ' OVERRIDING SYSTEM VALUE' : '';
  const head = `INSERT INTO ${sqlTarget(options)}${overriding}`;
  const tail = skipExisting ? ' ON CONFLICT DO NOTHING;' : ';';
  const statement = (fields: string[]): string => {
    const values = fields.map((field, at) => sqlValue(field, columns[at]!.category));
    return `${head} ${values.length > 0 ? `VALUES (${values.join(', ')})` : 'DEFAULT VALUES'}${tail}`;
  };
  return { body: (bytes) => joinLines(decodeFields(bytes, columns.length).map(statement)) };
}

function textTable(options: FormatOptions): Format {
  const { columns } = options;
  const numeric = columns.map(({ category }) => category === 'number');
  const table = new TextTable(namesOf(options), numeric);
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

/** What a file in an SQL format starts with. */
export const SET_UTF8 = "SET client_encoding = 'UTF8';\n";

export function isSqlFormat(format: unknown): boolean {
  return format === 'insert' || format === 'copy';
}

/** Says what a format has made of the stray bytes of `subject`. */
export function undecodedNotice(subject: string, format: unknown): Notice {
  const fate = isSqlFormat(format) ? 'escapes such as' : 'text such as';
  const message = `${subject} has bytes that are not valid in its encoding. They are written as ${fate} \\xE9.`;
  return { code: 'undecoded', message };
}

export function formulaNotice(cell: string, remedy = 'The format for Excel keeps it text.'): Notice {
  return { code: 'formula', message: `A spreadsheet would run ${cell} as a formula. ${remedy}` };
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

export function createFormatter(name: RowFormat, options: FormatOptions): Formatter {
  const format: Format = FORMATS[name](options);
  const bytesOf = (output: Output = ''): Uint8Array => (typeof output === 'string' ? toUtf8(output) : output);
  return {
    start: () => bytesOf(format.start),
    raw: (bytes) =>
      withinStringLimit(() => bytesOf(format.body(bytes)), 'The csv and copy formats can write it.'),
    end: () => bytesOf(format.end?.()),
    sawFormula: () => format.sawFormula?.() ?? false,
  };
}
