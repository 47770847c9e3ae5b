/** The words that PostgreSQL 18 quotes when they are names. */
const KEYWORDS = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean
  both case cast char character check coalesce collate collation column concurrently constraint create
  cross current_catalog current_date current_role current_schema current_time current_timestamp
  current_user dec decimal default deferrable desc distinct do else end except exists extract false fetch
  float for foreign freeze from full grant greatest group grouping having ilike in initially inner inout
  int integer intersect interval into is isnull join json json_array json_arrayagg json_exists
  json_object json_objectagg json_query json_scalar json_serialize json_table json_value lateral leading
  least left like limit localtime localtimestamp merge_action national natural nchar none normalize not
  notnull null nullif numeric offset on only or order out outer overlaps overlay placing position
  precision primary real references returning right row select session_user setof similar smallint some
  substring symmetric system_user table tablesample then time timestamp to trailing treat trim true union
  unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat
  xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`.split(/\s+/),
);

/** An SQL name, bare where that is safe. It takes decoded text and `Raw` bytes alike. */
export function quoteName(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !KEYWORDS.has(name) ? name : alwaysQuoteName(name);
}

/** For SQL dialects whose keywords are not PostgreSQL's. */
export function alwaysQuoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteQualified(schema: string | null | undefined, name: string): string {
  return schema ? `${quoteName(schema)}.${quoteName(name)}` : quoteName(name);
}

/** An SQL string, for a session where `standard_conforming_strings` is as given. */
export function quoteLiteral(text: string, standardStrings = true): string {
  return `'${text.replace(standardStrings ? /'/g : /['\\]/g, '$&$&')}'`;
}

/** The body of a `DO` block or function, in dollar quotes that it does not hold itself. */
export function quoteBody(body: string, tag = ''): string {
  while (`${body}$`.includes(`$${tag}$`)) tag += '_';
  return `$${tag}$${body}$${tag}$`;
}

export type Shell = 'posix' | 'powershell';

/** One argument of a command that people paste into a shell. */
export function quoteArgument(argument: string, shell: Shell): string {
  if (shell === 'posix') {
    // zsh expands a word that starts with "=".
    const bare = /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(argument);
    return bare ? argument : `'${argument.replaceAll("'", `'\\''`)}'`;
  }
  // PowerShell splits a bare flag at "." or ":", reads 1kb as a number, and ends a string at a curly quote.
  const bare = /^(-[\w=-]*|[A-Za-z_./\\][\w:./\\-]*)$/.test(argument) && !/^(--$|\.\d)/.test(argument);
  return bare ? argument : `'${argument.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}

export function quoteCommand(words: readonly string[], shell: Shell): string {
  return words.map((word) => quoteArgument(word, shell)).join(' ');
}

export function unquote(text: string, quote: string): string {
  const quoted = text.length > 1 && text.startsWith(quote) && text.endsWith(quote);
  return quoted ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

/** Where the string of JSON or of an array ends that opens at `start`. A pattern would overflow the stack on a long one. */
export function endOfQuoted(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}
