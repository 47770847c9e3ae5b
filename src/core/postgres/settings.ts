import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { quoteLiteral, quoteName } from '../base/quoting.ts';
import { SqlReader } from '../sql/reader.ts';
import { collationOf, type Collation, type Provider } from './collations.ts';

/** How the dumped database was set up, as far as that changes an answer. */
export interface DatabaseSettings {
  name: string | undefined;
  /** `C.UTF-8` where the dump does not say. */
  collation: Collation;
  hasCollation: boolean;
  /** The database's own, or else the dump's. */
  encoding: string;
  /** UTC where neither the user nor the dump says. */
  timeZone: string;
  hasTimeZone: boolean;
  /** What a session starts with, the zone included. Names are in lower case. */
  parameters: Record<string, string>;
}

export interface SettingsChoice {
  /** One database of a pg_dumpall file. */
  database?: string;
  /** Overrides the dump's. */
  timeZone?: string;
}

/** The others tune a server, or could lift a guard. A name with a dot is an application's or an extension's. */
const CHANGES_ANSWERS =
  /^(timezone|search_path|datestyle|intervalstyle|bytea_output|extra_float_digits|default_text_search_config|timezone_abbreviations|xmlbinary|xmloption|array_nulls|transform_null_equals|.*\..*)$/;

/** It starts no server. The entries that it needs are at the start of a plain dump, or of each of its databases. */
export function settingsOf(archive: Archive, { database, timeZone }: SettingsChoice = {}): DatabaseSettings {
  const entries = archive.entries.filter(
    (entry) => entry.type.startsWith('DATABASE') && (database === undefined || entry.name === database),
  );
  const parameters: Record<string, string> = {};
  let options = new Map<string, string>();
  for (const reader of entries.flatMap(statementsOf)) {
    if (reader.accept('create', 'database')) options = databaseOptions(reader);
    else if (reader.accept('alter', 'database') && reader.name() && reader.accept('set')) {
      const name = reader.path().join('.').toLowerCase();
      if (reader.next() && CHANGES_ANSWERS.test(name)) parameters[name] = parameterValue(reader, name);
    }
  }
  const collation = declaredCollation(options);
  const zone = timeZone ?? parameters.timezone;
  return {
    name: database ?? archive.header.database,
    collation: collation ?? collationOf('libc', 'C.UTF-8'),
    hasCollation: collation !== undefined,
    encoding: options.get('encoding') ?? archive.encoding.name,
    timeZone: zone ?? 'UTC',
    hasTimeZone: zone !== undefined,
    parameters: { ...parameters, timezone: zone ?? 'UTC' },
  };
}

/** A statement for each setting, in order. */
export function setStatements(
  settings: readonly [string, string][],
  scope: 'transaction' | 'session',
): string[] {
  return settings.map(
    (setting) =>
      `SELECT pg_catalog.set_config(${setting.map(escapeLiteral).join()}, ${scope === 'transaction'})`,
  );
}

/** Reads the same whatever `standard_conforming_strings` is. */
export function escapeLiteral(text: string): string {
  return `E${quoteLiteral(text, false)}`;
}

export function isInUtc({ timeZone }: DatabaseSettings): boolean {
  return /^(Etc\/)?(UTC|GMT)$/i.test(timeZone);
}

/** Whether text is ordered by code point, unless its column says otherwise. */
export function hasByteOrder({ collation }: DatabaseSettings): boolean {
  return collation.icuLocale === undefined;
}

function statementsOf(entry: Entry): SqlReader[] {
  const sql = entry.text('sql').replace(/^\\.*$/gm, '');
  const reader = new SqlReader(sql, entry.standardStrings);
  const statements: SqlReader[] = [];
  do statements.push(new SqlReader(sql, entry.standardStrings, reader.consumed));
  while (reader.nextStatement());
  return statements;
}

function databaseOptions(reader: SqlReader): Map<string, string> {
  const options = new Map<string, string>();
  while (reader.token && !reader.at(';')) {
    const { value } = reader.next()!;
    if (reader.accept('=')) options.set(value, reader.next()?.value ?? '');
  }
  return options;
}

function declaredCollation(options: ReadonlyMap<string, string>): Collation | undefined {
  const provider = (options.get('locale_provider') ?? 'libc') as Provider;
  const locale =
    options.get(provider === 'libc' ? 'lc_collate' : `${provider}_locale`) ?? options.get('locale');
  if (locale === undefined) return undefined;
  const collation = collationOf(provider, locale);
  // A cluster has ICU without options, and holds UTF-8, whose bytes are in another order than most encodings'.
  const isExact = collation.icuLocale
    ? collation.isExact && collation.icuLocale === 'und' && !options.has('icu_rules')
    : /^(UTF8|LATIN1|SQL_ASCII)$/i.test(options.get('encoding') ?? 'UTF8');
  const hasCases = collation.cluster === 'c' && !/^(C|POSIX)$/.test(options.get('lc_ctype') ?? 'C');
  return { ...collation, isExact, cluster: hasCases ? 'c_utf8' : collation.cluster };
}

function parameterValue(reader: SqlReader, name: string): string {
  const items: string[] = [];
  do items.push(reader.accept('-') ? `-${reader.next()?.value}` : (reader.next()?.value ?? ''));
  while (reader.accept(','));
  return items.map((item) => (name === 'search_path' ? quoteName(item) : item)).join(', ');
}
