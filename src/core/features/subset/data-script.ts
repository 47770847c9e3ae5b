import { MiB } from '../../base/bytes.ts';
import type { Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { partName } from '../../catalog/names.ts';
import { largeObjectsIn, putArguments } from '../../postgres/large-objects.ts';
import { columnsNamed, findColumn } from '../../rows/columns.ts';
import { decodeFields } from '../../rows/copy-text.ts';
import { formatColumns } from '../../rows/formats.ts';
import { encodeAll, scriptEncoding } from '../../rows/lossless.ts';
import type { WriteJob } from '../../rows/writer.ts';
import { describeKey } from '../../script/closure.ts';
import { rootOf } from '../../script/family.ts';
import { advanceSequences, comment, VALUE_SETTINGS } from '../../script/live-script.ts';
import { destinationsOf, insertEmptyRows, insertForm, type Destination } from './destinations.ts';
import { closureFor } from './schema-script.ts';
import type { Subset } from './subset.ts';

const STATEMENT_LENGTH = 1 * MiB;

/** The rows as INSERTs in one transaction, for a database that has the tables and may have some of the rows. */
export function dataScript(subset: Subset, job: WriteJob = {}): ByteStream {
  const encoding = scriptEncoding(subset.parts[0]?.lossless, job.asText);
  return encodeAll(statements(subset, encoding.name, job), encoding);
}

async function* statements(subset: Subset, encoding: string, job: Job): AsyncGenerator<string> {
  const groups = destinationsOf(subset);
  const notices = warnings(
    subset,
    groups.flatMap(({ members }) => members),
  );
  for (const notice of notices) job.onNotice?.(notice);
  const total = subset.counts.reduce((sum, { rows }) => sum + rows, 0);
  const summary = `${plural(total, 'row')} of ${plural(subset.counts.length, 'table')}. Rows that exist already are left as they are.`;
  const comments = [summary, ...[...subset.notices, ...notices].map(({ message }) => message)];
  // The search path stays as the session has it, for the sake of triggers.
  yield `BEGIN;\nSET LOCAL client_encoding = '${encoding}';\n${VALUE_SETTINGS}\n${comments.map(comment).join('')}`;

  for (const { members, cyclic } of groups) {
    const titles = members.map((member) => `${member.table.qualifiedName}: ${plural(rowsOf(member), 'row')}`);
    // Foreign keys are checked when a statement ends, deferrable or not.
    if (members.length > 1) titles.push('These refer to one another, so one statement inserts them all.');
    yield `\n${titles.map(comment).join('')}`;
    for (const [at, member] of members.entries()) {
      const isLast = at === members.length - 1;
      if (!isLast) yield `${at === 0 ? 'WITH' : ','} step${at + 1} AS (\n`;
      yield* inserts(subset, member, cyclic || !member.identity, job);
      yield isLast ? ';\n' : at === members.length - 2 ? '\n)\n' : '\n)';
    }
  }
  if (subset.oids) yield* missingObjects(subset, job);
  yield `${advanceSequences(closureFor(subset).entries)}\nCOMMIT;\n`;
}

/** Makes those of the objects that the live database lacks. */
async function* missingObjects({ archive, oids }: Subset, job: Job): AsyncGenerator<string> {
  const ifMissing = "WHERE current_setting('dumpscope.missing')::boolean;\n";
  for await (const object of largeObjectsIn(archive, archive.entries, job, oids)) {
    const isMissing = `NOT EXISTS (SELECT FROM pg_largeobject_metadata WHERE oid = ${object.oid})`;
    yield `\nSELECT set_config('dumpscope.missing', (${isMissing})::text, true);\nSELECT lo_create(${object.oid}) ${ifMissing}`;
    for await (const piece of putArguments(object, job)) yield `SELECT lo_put(${piece}) ${ifMissing}`;
  }
}

function rowsOf({ parts }: Destination): number {
  return parts.reduce((sum, { count }) => sum + count, 0);
}

/** The statements for one table, without the last semicolon. */
async function* inserts(
  { archive }: Subset,
  destination: Destination,
  inOne: boolean,
  job: Job,
): AsyncGenerator<string> {
  const { table, parts } = destination;
  const names = parts[0]!.columns.map(({ name }) => name);
  const columns = columnsNamed(table, names);
  if (columns.length === 0) {
    yield insertEmptyRows(destination, rowsOf(destination));
    return;
  }

  const form = insertForm(destination, formatColumns(catalogOf(archive), table, columns));
  let length = 0;
  for (const part of parts) {
    // A partition can have its columns in another order.
    const positions = names.map((name) => findColumn(part.table, part.columns, name));
    for await (const bytes of part.read(job)) {
      let text = '';
      for (const own of decodeFields(bytes, part.columns.length)) {
        const fields = positions.map((position) => own[position]!);
        if (length > STATEMENT_LENGTH && !inOne) {
          text += `\n${form.tail};\n`;
          length = 0;
        }
        const line = `${length === 0 ? form.head : ','}\n  ${form.row(fields, length === 0)}`;
        text += line;
        length += line.length;
      }
      yield text;
    }
  }
  yield `\n${form.tail}`;
}

/** What a live database will do with the rows, or has done to them, that the script cannot help. */
function warnings({ usedKeys, counts }: Subset, destinations: readonly Destination[]): Notice[] {
  const notices: Notice[] = [];
  for (const { table, triggers } of destinations) {
    if (triggers.length === 0) continue;
    const names = triggers.map((entry) => `${entry.type.toLowerCase()} ${partName(entry, table)}`);
    const message = `Each row that is inserted into ${table.qualifiedName} sets off ${names.join(', ')}, which may change it or other rows.`;
    notices.push({ code: 'triggers', message });
  }
  const deleted = new Set(counts.filter(({ rows, needed }) => rows > needed).map(({ table }) => table));
  for (const key of usedKeys.filter(({ target }) => deleted.has(rootOf(target!)))) {
    const action = key.onDelete?.action.toUpperCase();
    if (!action?.startsWith('SET')) continue;
    const message = `Foreign key ${describeKey(key)} is ON DELETE ${action}. Rows that a delete changed that way still exist, and are not changed back.`;
    notices.push({ code: 'unlinked-rows', message });
  }
  return notices;
}
