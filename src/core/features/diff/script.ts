import type { Archive } from '../../archive/archive.ts';
import { DumpError } from '../../base/errors.ts';
import { fullName } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import { quoteName, quoteQualified } from '../../base/quoting.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { largeObjectsIn, putArguments } from '../../postgres/large-objects.ts';
import { joinLines } from '../../rows/copy-text.ts';
import { encodeAll, scriptEncoding } from '../../rows/lossless.ts';
import { sqlValue } from '../../rows/spellings.ts';
import type { WriteJob } from '../../rows/writer.ts';
import { withPartitionParents } from '../../script/family.ts';
import { comment, VALUE_SETTINGS } from '../../script/live-script.ts';
import { SqlReader } from '../../sql/reader.ts';
import { eachChange } from './changes.ts';
import type { CompareOptions } from './compare.ts';
import type { ComparedRows, Comparison, Pair } from './model.ts';
import { sharedEncoding, sidesOf, type Side } from './sides.ts';
import { countsText, gapsOf, hasChanges } from './summary.ts';
import { TableScript } from './table-script.ts';
import { isUnnamed } from './tables.ts';

const SETTINGS = `${VALUE_SETTINGS}SET LOCAL DateStyle = ISO;\nSET LOCAL row_security = off;\n`;
const AS_REPLICA = `-- The rows hold what triggers and cascades did already, and may refer to each other in any order.
-- This turns off triggers, rules and foreign keys. It takes a superuser, or GRANT SET ON PARAMETER.
SET LOCAL session_replication_role = replica;
`;
type Switch = Record<'off' | 'on', string>;

const WRITE_MODE = 0x20000;

function reactsToChanges(table: Table): boolean {
  return withPartitionParents(table).some(
    ({ definition, foreignKeys, referencedBy, attachments }) =>
      !definition ||
      foreignKeys.length + referencedBy.length > 0 ||
      attachments.some(({ type }) => type === 'TRIGGER' || type === 'RULE'),
  );
}

/** The triggers and rules that fire on a replica too, each with the statements that turn it off and on. */
function replicaSwitches(table: Table): Switch[] {
  const alter = `ALTER TABLE ONLY ${quoteQualified(table.schema, table.name)}`;
  const switches = new Map<string, Switch>();
  // A partition's own setting comes last, and stands.
  for (const owner of withPartitionParents(table).reverse()) {
    for (const entry of owner.attachments) {
      if (entry.type !== 'TRIGGER' && (entry.type !== 'RULE' || owner !== table)) continue;
      const sql = new SqlReader(entry.text('sql'), entry.standardStrings);
      if (owner !== table && !/\bFOR EACH ROW\b/i.test(sql.sql)) continue;
      do {
        if (
          !sql.accept('alter', 'table') ||
          !(sql.accept('only'), sql.qualifiedName()) ||
          !sql.accept('enable')
        )
          continue;
        const mode = sql.at('always', 'replica') && sql.next()!.value.toUpperCase();
        const what = mode && sql.next() && `${entry.type} ${quoteName(sql.name() ?? '')}`;
        if (what)
          switches.set(what, { off: `${alter} DISABLE ${what};`, on: `${alter} ENABLE ${mode} ${what};` });
      } while (sql.nextStatement());
    }
  }
  return [...switches.values()];
}

async function* tableStatements(rows: ComparedRows, { archive }: Side, job: Job): AsyncGenerator<string> {
  const switches = replicaSwitches(rows.tables!.old);
  yield joinLines(switches.map(({ off }) => off));
  yield* new TableScript(rows, catalogOf(archive)).statements(job);
  yield joinLines(switches.map(({ on }) => on));
}

async function* sequenceStatements({ changes }: ComparedRows, job: Job): AsyncGenerator<string> {
  const setValue = ([name, value, called]: string[]): string =>
    `SELECT pg_catalog.setval(${sqlValue(name!)}, ${sqlValue(value!, 'number')}, ${sqlValue(called!, 'boolean')});`;
  for await (const batch of eachChange(changes, job))
    yield joinLines(batch.map(({ after }) => setValue(after!)));
}

async function* largeObjectStatements(
  { changes }: ComparedRows,
  side: Side,
  job: Job,
): AsyncGenerator<string> {
  const toWrite = new Set<number>();
  for await (const batch of eachChange(changes, job)) {
    const lines = batch.map(({ before, after }) => {
      const oid = Number((before ?? after)![0]);
      if (!after) return `SELECT pg_catalog.lo_unlink('${oid}');`;
      toWrite.add(oid);
      // Emptied and not replaced, so that it keeps its owner and privileges.
      return before
        ? `SELECT pg_catalog.lo_truncate(file, 0), pg_catalog.lo_close(file) FROM pg_catalog.lo_open('${oid}', ${WRITE_MODE}) file;`
        : `SELECT pg_catalog.lo_create('${oid}');`;
    });
    yield joinLines(lines);
  }
  for await (const object of largeObjectsIn(side.archive, side.entries, job, toWrite)) {
    toWrite.delete(object.oid);
    for await (const piece of putArguments(object, job)) yield `SELECT pg_catalog.lo_put(${piece});\n`;
  }
}

function obstacleTo({ columns, key, disregarded = [] }: ComparedRows): string | undefined {
  if (isUnnamed(columns)) return 'Neither dump names its columns.';
  const isVague = disregarded.length > 0 && (key.length === 0 || key.some((at) => !columns[at]!.notNull));
  return isVague
    ? 'Without a key, rows that differ only in an ignored column cannot be told apart.'
    : undefined;
}

/** What keeps the script from making the old database equal to the new. */
function omissions(comparison: Comparison): string[] {
  const { schema, data } = comparison;
  const left = data.flatMap((rows) => {
    const name = fullName(rows);
    if (rows.status === 'unpopulated') return [];
    if (rows.status !== 'compared') return `${name} is left out. ${rows.reason}`;
    if (obstacleTo(rows)) return `${name} is left out. ${obstacleTo(rows)}`;
    return rows.ignored.new.length > 0 ? `${name} gets no values for ${rows.ignored.new.join(', ')}.` : [];
  });
  return [
    ...gapsOf(comparison),
    ...(schema.length > 0 ? ['The schemas differ, and only data is changed.'] : []),
    ...left,
  ];
}

/** One transaction that turns the data of the old dump into that of the new, in a database that holds the old. */
export async function* changeScript(
  archives: Pair<Archive>,
  comparison: Comparison,
  options: Pick<CompareOptions, 'database'>,
  job: WriteJob,
): ByteStream {
  const databases = [...new Set(comparison.data.flatMap(({ database }) => database ?? []))];
  if (databases.length > 1) {
    throw new DumpError('ambiguous', `A script changes one database, and ${databases.length} differ.`, {
      candidates: databases,
    });
  }
  const sides = sidesOf(archives, options.database ?? databases[0]);
  const encoding = scriptEncoding(sharedEncoding(sides), job.asText);
  yield* encodeAll(transaction(sides, comparison, databases[0], encoding.name, job), encoding);
}

async function* transaction(
  sides: Pair<Side>,
  comparison: Comparison,
  database: string | undefined,
  encoding: string,
  job: Job,
): AsyncGenerator<string> {
  const omitted = omissions(comparison);
  for (const message of omitted) job.onNotice?.({ code: 'left-out', message });
  const work = comparison.data.filter(
    (rows): rows is ComparedRows => rows.status === 'compared' && hasChanges(rows) && !obstacleTo(rows),
  );
  const refreshes = comparison.data.flatMap((view) =>
    view.status === 'unpopulated'
      ? `REFRESH MATERIALIZED VIEW ${quoteQualified(view.schema, view.name)}${view.side === 'new' ? ' WITH NO DATA' : ''};`
      : [],
  );
  const about = `Turns the data of the old dump into that of the new${database ? `, in the database ${database}` : ''}.`;
  // The server checks the bytes of a comment too, so the encoding is named before any.
  if (encoding !== 'UTF8') yield `SET client_encoding = '${encoding}';\n`;
  yield [about, ...omitted].map(comment).join('');
  if (work.length + refreshes.length === 0) {
    yield comment('There is nothing to change.');
    return;
  }

  yield `\nBEGIN;\nSET LOCAL client_encoding = '${encoding}';\n${SETTINGS}${work.some(({ tables }) => tables && reactsToChanges(tables.old)) ? AS_REPLICA : ''}`;
  // No rollback undoes setval, so it waits until all else has worked.
  const ordered = work.toSorted((a, b) => Number(a.kind === 'sequences') - Number(b.kind === 'sequences'));
  const quiet = { signal: job.signal };
  for (const [done, rows] of ordered.entries()) {
    job.onProgress?.({ task: `Writing ${fullName(rows)}`, done, total: ordered.length, unit: 'tables' });
    yield `\n${comment(`${fullName(rows)}: ${countsText(rows.changes)}`)}`;
    if (rows.kind === 'sequences') yield* sequenceStatements(rows, quiet);
    else if (rows.kind === 'large objects') yield* largeObjectStatements(rows, sides.new, quiet);
    else yield* tableStatements(rows, rows.tables!.old.definition ? sides.old : sides.new, quiet);
  }
  yield `\n${joinLines(refreshes)}COMMIT;\n`;
}
