import { quoteName } from '../base/quoting.ts';
import type { QualifiedName, SqlReader } from './reader.ts';

/** An object as CREATE, ALTER, COMMENT and GRANT name it. */
export interface SqlObject extends QualifiedName {
  /** As the type of an entry. */
  type: string;
  /** The name, with the argument types of a routine. */
  tag: string;
  /** For what belongs to a table. */
  table?: QualifiedName;
}

function list(words: string): string[] {
  return words.split(/,\s*/);
}

export const RELATIONS = new Set(list('TABLE, VIEW, MATERIALIZED VIEW, FOREIGN TABLE, SEQUENCE'));
export const ROUTINES = new Set(list('FUNCTION, PROCEDURE, ROUTINE, AGGREGATE'));
export const TABLE_PARTS = new Set(list('TRIGGER, CONSTRAINT, POLICY, RULE'));
export const OUTSIDE_SCHEMAS = new Set(
  list(`SCHEMA, EXTENSION, DATABASE, USER MAPPING, ROLE, TABLESPACE, SERVER, FOREIGN DATA WRAPPER, PROCEDURAL LANGUAGE,
  EVENT TRIGGER, PUBLICATION, SUBSCRIPTION, ACCESS METHOD, LARGE OBJECT, CAST, TRANSFORM, PARAMETER`),
);
const OTHERS =
  list(`TYPE, DOMAIN, PROPERTY GRAPH, OPERATOR CLASS, OPERATOR FAMILY, OPERATOR, COLLATION, CONVERSION, STATISTICS, INDEX,
  COLUMN, TEXT SEARCH PARSER, TEXT SEARCH TEMPLATE, TEXT SEARCH DICTIONARY, TEXT SEARCH CONFIGURATION`);
const SYNONYMS = new Map([
  ['USER', 'ROLE'],
  ['GROUP', 'ROLE'],
  ['LANGUAGE', 'PROCEDURAL LANGUAGE'],
  ['FOREIGN SERVER', 'SERVER'],
  ['CONSTRAINT TRIGGER', 'TRIGGER'],
]);

/** By first word, longest first. */
const SPELLINGS = new Map<string, { words: string[]; type: string }[]>();
for (const spelling of [RELATIONS, ROUTINES, TABLE_PARTS, OUTSIDE_SCHEMAS, OTHERS, SYNONYMS.keys()]
  .flatMap((group) => [...group])
  .sort((a, b) => b.length - a.length)) {
  const words = spelling.toLowerCase().split(' ');
  const type = SYNONYMS.get(spelling) ?? spelling;
  SPELLINGS.set(words[0]!, [...(SPELLINGS.get(words[0]!) ?? []), { words, type }]);
}

const BEFORE_A_NAME = list('concurrently, nonconcurrently, if not exists, if exists, only').map((words) =>
  words.split(' '),
);
const TYPE_OF_SEVERAL_WORDS =
  /^(?:double\s+precision|(?:character|char|bit)\s+varying|time(?:stamp)?\s+with)/i;
const ARGUMENT_NAME = /^(?:"(?:[^"]|"")*"|[^\s.(["]+)\s+(?=[^\s([])/;

function argumentTypes(reader: SqlReader): string[] | undefined {
  return reader.list(() => {
    if (reader.accept('out')) return undefined;
    if (reader.at('in', 'inout', 'variadic')) reader.next();
    const argument = reader.until(',', 'default', '=');
    return TYPE_OF_SEVERAL_WORDS.test(argument) ? argument : argument.replace(ARGUMENT_NAME, '');
  });
}

export function readType(reader: SqlReader): string | undefined {
  return SPELLINGS.get(reader.token?.value ?? '')?.find(({ words }) => reader.accept(...words))?.type;
}

/** The symbols of an operator, which follow the dot after its schema. */
export function readOperator(reader: SqlReader): string {
  let name = '';
  while (reader.token?.kind === 'symbol' && !reader.at('(', ')', ',', ';')) name += reader.next()!.value;
  return name;
}

function tableAfter(reader: SqlReader, after: string): QualifiedName | undefined {
  reader.until(after);
  reader.next();
  reader.accept('only');
  // The constraint of a domain, unless that is the name of a schema.
  if (reader.token && reader.sql[reader.token.end] !== '.') reader.accept('domain');
  return reader.qualifiedName();
}

/** Reads the name that follows the words of `type`. */
export function readObject(reader: SqlReader, type: string): SqlObject {
  if (reader.at('concurrently', 'nonconcurrently', 'if', 'only'))
    for (const words of BEFORE_A_NAME) reader.accept(...words);
  const unscoped = (name: string, tag = name): SqlObject => ({ type, schema: undefined, name, tag });
  if (type === 'LARGE OBJECT') return unscoped(reader.next()?.value ?? '');
  if (type === 'CAST') return unscoped('', `CAST ${reader.skip()}`);
  if (type === 'TRANSFORM') return unscoped('', `TRANSFORM ${reader.until('(', 'is')}`);
  if (type === 'USER MAPPING') {
    reader.accept('for');
    return unscoped('', `USER MAPPING ${reader.name()} SERVER ${reader.accept('server') && reader.name()}`);
  }
  if (type === 'SCHEMA') reader.accept('authorization');

  const path = type === 'INDEX' && reader.at('on') ? [''] : reader.path();
  if (type === 'OPERATOR') path.push(readOperator(reader));
  const name = path.at(-1) ?? '';
  const object: SqlObject = { type, schema: path.at(-2), name, tag: name };
  if (ROUTINES.has(type)) object.tag += `(${argumentTypes(reader)?.join(', ') ?? ''})`;
  if (type === 'COLUMN') object.table = { schema: path.at(-3), name: path.at(-2) ?? '' };
  if (TABLE_PARTS.has(type) || (type === 'INDEX' && reader.at('on'))) {
    object.table = tableAfter(reader, 'on');
    if (type === 'RULE' && reader.at('to')) object.table = tableAfter(reader, 'to');
  }
  if (object.table) object.schema = object.table.schema;
  return object;
}

/** How the tag of a comment or an ACL refers to its object. */
export function phrase({ type, name, tag, table }: SqlObject): string {
  if (type === 'COLUMN') return `COLUMN ${quoteName(table!.name)}.${quoteName(name)}`;
  if (table) return `${type} ${quoteName(name)} ON ${quoteName(table.name)}`;
  if (type === 'LARGE OBJECT' || type === 'OPERATOR') return `${type} ${name}`;
  return name ? `${type} ${quoteName(name)}${tag.slice(name.length)}` : tag;
}
