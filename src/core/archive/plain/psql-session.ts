import type { Raw } from '../../base/bytes.ts';
import { decodeRaw, encodeRaw, UTF8, type Encoding } from '../../base/encoding.ts';
import { SqlReader } from '../../sql/reader.ts';

/** The state of psql's connection at some point of the file. Entries share it, so it is never changed. */
export interface PsqlSession {
  readonly database: string | undefined;
  readonly encoding: Encoding;
  /** What SQL for a restore declares. It differs from `encoding` where that is a guess. */
  readonly clientEncoding: string;
  readonly standardStrings: boolean;
  /** By lower-case name, in the order that they were first set. */
  readonly settings: ReadonlyMap<string, Setting>;
}

export interface Setting {
  name: string;
  /** Empty where it goes back to its default. */
  values: Raw[];
  sql: Raw;
}

export const SESSION_AUTHORIZATION = 'session authorization';

export const NEW_SESSION: PsqlSession = {
  database: undefined,
  encoding: UTF8,
  clientEncoding: UTF8.name,
  standardStrings: true,
  settings: new Map(),
};

/** Parses SQL into plain data whose text is bytes. It is decoded meanwhile if a byte could pass for punctuation. */
export function parseIn<T>(
  { encoding, standardStrings }: PsqlSession,
  sql: Raw,
  parse: (reader: SqlReader) => T,
): T {
  if (encoding.asciiSafe) return parse(new SqlReader(sql, standardStrings));
  const parsed = parse(new SqlReader(decodeRaw(sql, encoding), standardStrings));
  const encode = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? encodeRaw(value, encoding) : value;
  return parsed && (JSON.parse(JSON.stringify(parsed), encode) as T);
}

function readValues(reader: SqlReader): string[] {
  const values: string[] = [];
  if (reader.at('to', '=')) reader.next();
  while (reader.token && !reader.at(';', 'default')) {
    const { kind, value } = reader.next()!;
    if (kind !== 'symbol') values.push(value);
  }
  return values;
}

/** Undefined for anything but SET, RESET and `SELECT set_config()`. */
export function parseSetting(reader: SqlReader): Omit<Setting, 'sql'> | undefined {
  if (reader.accept('select', 'pg_catalog', '.', 'set_config') || reader.accept('select', 'set_config')) {
    const [name = '', value = ''] = reader.list(() => reader.next()?.value) ?? [];
    const values = value.split(',').map((part) => part.trim().replace(/^"(.*)"$/, '$1'));
    return { name: name.toLowerCase(), values };
  }
  if (!reader.accept('set') && !reader.accept('reset')) return undefined;
  if (reader.accept('session', 'authorization'))
    return { name: SESSION_AUTHORIZATION, values: readValues(reader) };
  if (reader.at('session', 'local')) reader.next();
  const name = reader.path().join('.').toLowerCase();
  const canonical = name === 'names' ? 'client_encoding' : name === 'schema' ? 'search_path' : name;
  return { name: canonical, values: readValues(reader) };
}

export function withSetting(session: PsqlSession, setting: Setting): PsqlSession {
  if (setting.name === 'all') return { ...session, standardStrings: true, settings: new Map() };
  const standardStrings =
    setting.name === 'standard_conforming_strings'
      ? !/^(off|false|no|0)$/i.test(setting.values[0] ?? '')
      : session.standardStrings;
  return { ...session, standardStrings, settings: new Map(session.settings).set(setting.name, setting) };
}

/** The schemas that a bare name may be in. Empty in a dump that spells out every schema. */
export function searchPath({ settings }: PsqlSession): Raw[] {
  const path = settings.get('search_path')?.values ?? [];
  return path.length > 0 ? path.filter((schema) => schema !== '' && schema !== '$user') : ['public'];
}

/** The database that the arguments of `\connect` name; undefined where only the user changes. */
export function parseConnect(text: string): string | undefined {
  const word = /^(?:-reuse-previous=\w+\s+)?(?:"((?:[^"]|"")*)"|'([^']*)'|([^\s;]+))/.exec(text);
  const name = word?.[1]?.replaceAll('""', '"') ?? word?.[2] ?? word?.[3];
  const keyword = /(?:^|\s)dbname=(?:'((?:[^'\\]|\\.)*)'|(\S+))/.exec(name ?? '');
  if (keyword) return keyword[1]?.replace(/\\(.)/g, '$1') ?? keyword[2];
  return name === '-' ? undefined : name;
}
