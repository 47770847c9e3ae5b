import { nameInString } from './ddl.ts';
import { readOperator } from './objects.ts';
import { SqlReader } from './reader.ts';
import { tokenize } from './tokens.ts';

/** A name that SQL uses, with what its surroundings say about the kind of object. */
export interface NameUse {
  path: string[];
  /** The keyword or symbol that leads up to it. Every table that a query reads has `from`. */
  previous: string;
  /** Whether it stands where a table or sequence can, and is not a column that is spelt the same. */
  mayBeRelation: boolean;
  called: boolean;
  /** Whether it is in a string, such as a function's body, and so is looked up only when that runs. */
  late: boolean;
}

const wordSet = (words: string): Set<string> => new Set(words.split(' '));

const BEFORE_RELATION = wordSet('references inherits of from on table only like setof returns by');
const BEFORE_RELATION_IN_BODY = wordSet('from into update delete truncate table view copy ::');
export const AFTER_FROM_LIST = wordSet(
  'where group order having limit union except intersect select set into returning loop for ;',
);
const TAKES_A_NAME = /^(?:(?:next|set|curr)val|\w*to_ts(?:vector|query)|ts_headline|to_reg\w+)$/;

/**
 * The names in a statement. With `bodies`, also those in its strings: a function's body and any SQL that it puts
 * together, or the arguments of a trigger.
 */
export function namesIn(sql: string, standardStrings: boolean, bodies: boolean): Iterable<NameUse> {
  return scan(new SqlReader(sql, standardStrings), bodies, false);
}

/** Every word of some SQL, for a caller that must miss no name. A string may be a body or a `regclass`, so it counts too. */
export function wordsIn(sql: string, standardStrings = true, depth = 3): Set<string> {
  const words = new Set<string>();
  for (const { kind, value } of tokenize(sql, standardStrings)) {
    if (kind === 'word' || kind === 'name') words.add(value);
    else if (kind === 'string' && depth > 0)
      for (const word of wordsIn(value, true, depth - 1).add(value)) words.add(word);
  }
  return words;
}

function* scan(reader: SqlReader, entersStrings: boolean, late: boolean): Generator<NameUse> {
  /** For each open bracket, whether a comma there goes on with a FROM list. */
  const inFrom = [false];
  let declaring = false;
  let previous = '';
  while (reader.token) {
    const isWord = reader.token.kind === 'word';
    const path = reader.path();
    if (path.length > 0) {
      if (previous === 'operator' && path.length === 1) path.push(readOperator(reader));
      const placed = (late ? BEFORE_RELATION_IN_BODY : BEFORE_RELATION).has(previous);
      yield { path, previous, mayBeRelation: placed || declaring, called: reader.at('('), late };
      const word = isWord && path.length === 1 ? path[0]! : '';
      if (late && (word === 'declare' || word === 'begin')) declaring = word === 'declare';
      if (word === 'from' || AFTER_FROM_LIST.has(word)) inFrom[inFrom.length - 1] = word === 'from';
      if (word === 'join' || (word === 'using' && late)) previous = 'from';
      else if (
        previous !== 'inherits' &&
        word !== 'only' &&
        word !== 'lateral' &&
        !(word === 'from' && previous === 'delete')
      )
        previous = word;
      continue;
    }
    const { kind, value } = reader.token;
    if (late && kind === 'symbol' && !reader.at('(', ')', ',', ';', '::', '[', ']')) {
      const operator = readOperator(reader);
      if (!reader.at('type', 'rowtype'))
        yield { path: [operator], previous: 'operator', mayBeRelation: false, called: false, late };
      previous = '';
      continue;
    }
    reader.next();
    if (kind === 'string') {
      const cast = reader.accept('::') ? reader.token?.value : undefined;
      const isName =
        cast === undefined
          ? TAKES_A_NAME.test(previous)
          : /^reg/.test(cast) || (cast === 'text' && TAKES_A_NAME.test(previous));
      const isArgument = entersStrings && !late && previous !== 'as';
      const name = isName || isArgument ? nameInString(value) : undefined;
      if (name) {
        const parts = name.schema === undefined ? [name.name] : [name.schema, name.name];
        yield {
          path: parts,
          previous: '',
          mayBeRelation: true,
          called: true,
          late: late || entersStrings || cast === 'text',
        };
      } else if (entersStrings) {
        // The other strings of a body are data or messages, unless it runs them.
        yield* scan(new SqlReader(value, reader.standardStrings), !late && /\bexecute\b/i.test(value), true);
      }
      previous = cast === undefined ? '' : '::';
    } else if (value === '(') inFrom.push(previous === 'from');
    else if (value === ',' && (previous === 'inherits' || inFrom.at(-1)))
      previous = inFrom.at(-1) ? 'from' : previous;
    else {
      if (value === ')' && inFrom.length > 1) inFrom.pop();
      if (value === ';') inFrom.fill(false);
      previous = value;
    }
  }
}
