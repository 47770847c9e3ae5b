import { fromRaw, toRaw } from '../base/bytes.ts';
import { DumpError, type Notice } from '../base/errors.ts';
import { formatCount } from '../base/format.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import type { Reply } from '../io/postgres-backend.ts';
import { joinLines, toField } from '../rows/copy-text.ts';
import { wordsIn } from '../sql/names.ts';
import { untypedNotice } from './column-types.ts';
import { messagesOfType, type PostgresError } from './connection.ts';
import type { EmbeddedDatabase, Plan, SessionOptions } from './database.ts';
import { DEFAULT_COLLATION } from './query-tree.ts';
import type { Relation } from './relations.ts';
import type { DatabaseSettings } from './settings.ts';
import { bind, EXECUTE, parse, rowValues, SYNC } from './wire.ts';

export interface PostgresAnswer {
  /** A type is spelled as a dump spells it. */
  columns: { name: string; type: string }[];
  /** Spelled as in `RawBatch`, and to be read once. */
  batches: ByteStream;
  notices: Notice[];
}

/** They would describe the embedded server, with its few tables loaded, and not the one that was dumped. */
const ABOUT_THE_SERVER =
  /^(pg_(total_relation|relation|table|indexes|database)_size|reltuples|relpages|relhasindex|hasindexes|pg_stat.*|pg_(roles|user|authid|shadow|auth_members|settings)|version)$/;

/** Their results depend on the bytes of a text, and in SQL_ASCII, where each byte is a character, so do the others'. */
const ON_BYTES = /^(md5|(octet|bit)_length|digest|hmac|crypt|hashtext\w*|ascii)$/;
const ON_CHARACTERS = /^(\w*length|substr(ing)?|left|right|[lr]pad|position|strpos|reverse|overlay)$/;

/** Runs one planned statement. */
export async function answer(
  database: EmbeddedDatabase,
  sql: string,
  plan: Plan,
  options: SessionOptions,
  job: Job,
): Promise<PostgresAnswer> {
  const { connection } = database;
  const { fields } = plan;
  if (!fields)
    throw new DumpError(
      'query',
      'This statement is refused: a dump is read-only, and only a query can run on it.',
    );
  const types = await connection.rolledBack(job, () => {
    const list = fields.map(
      ({ typeOid, typeModifier }) => `SELECT format_type(${typeOid}, ${typeModifier});`,
    );
    return connection.run(`SET LOCAL search_path = ''; ${list.join('')}`, job);
  });
  const reply = await database.execute([parse(sql), bind(), EXECUTE, SYNC], plan, options, job);
  // No row is given out of a result that ends in an error. Reading up to that throws it.
  if (reply.aborted) for await (const rows of messagesOfType('D', reply)) void rows;
  return {
    columns: fields.map(({ name }, at) => ({ name, type: types[at]![0]! })),
    batches: rowsOf(reply),
    notices: noticesOf(database, sql, plan, options),
  };
}

async function* rowsOf(reply: Reply): ByteStream {
  for await (const rows of messagesOfType('D', reply)) {
    const lines = rows.map((row) =>
      rowValues(row)
        .map((value) => toField(value && toRaw(value)))
        .join('\t'),
    );
    if (lines.length > 0) yield fromRaw(joinLines(lines));
  }
}

/** Says in what ways the result of a statement may not be the dumped server's. */
export function noticesOf(
  database: EmbeddedDatabase,
  sql: string,
  { usage }: Pick<Plan, 'usage'>,
  { timeZone }: SessionOptions,
): Notice[] {
  const { schema, relations } = database;
  const settings = database.settings({ timeZone });
  const used = relations.usedBy(usage);
  if (usage.isOpaque)
    for (const relation of relations.all)
      if (relation.loaded && !used.has(relation)) used.set(relation, 'all');

  const notices = [...used].flatMap(([relation, columns]) => relationNotices(database, relation, columns));
  if (usage.usesTimeZone && !settings.hasTimeZone) notices.push(DEFAULT_ZONE_NOTICE);
  const { encoding } = settings;
  const differing = usage.textFunctions.find(
    (name) => ON_BYTES.test(name) || (encoding === 'SQL_ASCII' && ON_CHARACTERS.test(name)),
  );
  if (differing && encoding !== 'UTF8') {
    const message = `Text is UTF-8 here, and was ${encoding} on the server, so ${differing}() differs for text that is not ASCII.`;
    notices.push({ code: 'encoding', message });
  }
  for (const oid of usage.orderings) {
    const name = schema.approximated.get(oid);
    const notice = oid === DEFAULT_COLLATION ? collationNotice(settings) : name && approximationNotice(name);
    if (notice) notices.push(notice);
  }

  const names = [...wordsIn(sql)];
  if (names.some((name) => ABOUT_THE_SERVER.test(name))) notices.push(SERVER_NOTICE);
  const [first] = schema.failures;
  if (first && names.some((name) => /^(pg_(?!catalog)|information_schema$)/.test(name))) {
    const message = `The catalogs lack ${formatCount(schema.failures.size)} of the dump's objects that could not be created. The first is ${first[0].reference.label}: ${first[1].message}.`;
    notices.push({ code: 'not-created', message });
  }
  return [...new Map(notices.map((notice) => [notice.message, notice])).values()];
}

/** For a result that reads these columns of a relation. */
export function relationNotices(
  { schema }: EmbeddedDatabase,
  { table, columnNames, notices }: Relation,
  columns: ReadonlySet<string> | 'all',
): Notice[] {
  const changes = [...(schema.columnChanges.get(table) ?? [])]
    .filter(([name]) => columns === 'all' || columns.has(name) || !columnNames.includes(name))
    .map(([, message]) => ({ code: 'kept-text', message }));
  return [...notices, ...(schema.untyped.has(table) ? [untypedNotice(table)] : []), ...changes];
}

export const SERVER_NOTICE: Notice = {
  code: 'embedded-server',
  message:
    "Sizes, statistics, roles and settings are the embedded server's own, not those of the one that was dumped.",
};

export const DEFAULT_ZONE_NOTICE: Notice = {
  code: 'time-zone',
  message:
    'Times are in UTC, as the dump names no time zone. Another can be chosen with --timezone, or in the Query tab.',
};

/** For a result that orders text by the database's default collation. */
export function collationNotice({ collation, hasCollation }: DatabaseSettings): Notice | undefined {
  if (hasCollation) return collation.isExact ? undefined : approximationNotice(collation.name);
  return { code: 'collation', message: 'Text is ordered by code point, as the dump names no collation.' };
}

function approximationNotice(name: string): Notice {
  return {
    code: 'collation',
    message: `The collation ${name} is approximated, so some text may be in another order than on the server.`,
  };
}

/** Why an object that the SQL names is missing, if it is because it could not be created. */
export function failureBehind(
  database: EmbeddedDatabase,
  sql: string,
  error: PostgresError,
): string | undefined {
  if (!/^42(P01|883|704)$/.test(error.sqlState)) return undefined;
  const { failures } = database.schema;
  const suspects = [
    ...database.needed.named(wordsIn(sql)),
    ...[...failures.keys()].filter(({ type }) => type === 'EXTENSION'),
  ];
  const entry = suspects.find((suspect) => failures.has(suspect));
  return (
    entry &&
    `The embedded PostgreSQL could not create ${entry.reference.label}: ${failures.get(entry)!.message}.`
  );
}
