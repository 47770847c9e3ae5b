import { PostgreSQL, SQLDialect } from '@codemirror/lang-sql';
import { highlightCode, tagHighlighter, tags } from '@lezer/highlight';

export interface Span {
  text: string;
  /** A class from sql.css, or empty. */
  style: string;
}

/** The classes that sql.css colours. */
const sqlHighlighter = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: 'sql-keyword' },
  { tag: tags.typeName, class: 'sql-type' },
  { tag: tags.string, class: 'sql-string' },
  // A quoted name, which would otherwise count as a string.
  { tag: tags.special(tags.string), class: 'sql-name' },
  { tag: tags.number, class: 'sql-number' },
  { tag: tags.comment, class: 'sql-comment' },
]);

/** Reads what is between dollar quotes as SQL, since that is where functions keep their bodies. */
const { parser } = SQLDialect.define({ ...PostgreSQL.spec, doubleDollarQuotedStrings: false }).language;

/**
 * The grammar takes hundreds of common column names, such as `id` and `name`, for keywords. pg_dump writes its
 * own keywords in capitals, so in other letters only these, from hand-written bodies, count.
 */
const KEYWORDS_IN_ANY_CASE = new Set(
  `all alter and any as asc begin between by case cast create cross declare default delete desc distinct drop
  else elsif end exception execute exists false for foreach from group having if ilike in inner insert into is
  join left like limit loop not null offset on or order outer over perform raise return returning right select
  set then true union update using values when where while with`.split(/\s+/),
);

/** The grammar does not know that these words belong to `timestamp with time zone`. */
function continuesType(text: string, before: string): boolean {
  return /^(with|without|zone)$/.test(text) && /time(stamp)?(\(\d\))? $/.test(before);
}

function isName(text: string, style: string, before: string): boolean {
  if (style !== 'sql-keyword' && style !== 'sql-type') return false;
  // After a dot, or as the first word of a line in CREATE TABLE, a word is a name whatever it spells.
  if (before.endsWith('.')) return true;
  if (text === text.toUpperCase()) return false;
  return style === 'sql-type' ? /[(,]\n +$/.test(before) : !KEYWORDS_IN_ANY_CASE.has(text.toLowerCase());
}

/** Splits SQL into coloured spans that, joined, give it back unchanged. */
export function highlight(sql: string): Span[] {
  const spans: Span[] = [];
  let at = 0;
  const add = (text: string, given: string): void => {
    const before = sql.slice(Math.max(0, at - 16), at);
    const style = continuesType(text, before) ? 'sql-type' : isName(text, given, before) ? '' : given;
    const last = spans.at(-1);
    if (last?.style === style) last.text += text;
    else spans.push({ text, style });
    at += text.length;
  };
  highlightCode(sql, parser.parse(sql), sqlHighlighter, add, () => add('\n', ''));
  return spans;
}
