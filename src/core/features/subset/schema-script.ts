import type { Entry } from '../../archive/entry.ts';
import { fromRaw, fromUtf8 } from '../../base/bytes.ts';
import { UTF8, type Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { columnsNamed, isCopyData } from '../../rows/columns.ts';
import { createFormatter, formatColumns } from '../../rows/formats.ts';
import { closureOf, describeKey } from '../../script/dependencies.ts';
import { companionsOf, rootOf } from '../../script/family.ts';
import type { ScriptOptions } from '../../script/options.ts';
import { writeScript } from '../../script/script.ts';
import type { Subset } from './subset.ts';
import type { TakenRows } from './taken-rows.ts';

export type SchemaScriptOptions = Pick<
  ScriptOptions,
  'utf8' | 'noOwner' | 'noPrivileges' | 'noTablespaces' | 'restrictKey'
>;

/** The tables that have rows in the subset, with all that they need and the tables that their keys refer to. */
export function entriesNeeded({ archive, counts }: Subset): Entry[] {
  const tables = counts.flatMap(({ table }) => table.definition ?? table.data);
  return closureOf(archive, tables, true).entries;
}

/** The rows with the schema that they need, for an empty database. */
export function schemaScript(subset: Subset, options: SchemaScriptOptions = {}, job: Job = {}): ByteStream {
  const parts = new Map(subset.parts.map((part) => [part.entry.id, part]));
  const leftOut = keysLeftOut(subset, job);
  // The planner's statistics are those of the whole tables, and quote values of rows that were not taken.
  const entries = entriesNeeded(subset).filter(
    (entry) => !leftOut.has(entry) && entry.type !== 'STATISTICS DATA',
  );
  const list = entries.map(({ id }) => id);
  const tableData = (entry: Entry): ByteStream => storedForm(subset, entry, parts.get(entry.id), job);
  const utf8 =
    options.utf8 || subset.parts.some(({ entry, lossless }) => !lossless && convertsExactly(entry.encoding));
  return writeScript(
    subset.archive,
    { ...options, utf8, list, tableData },
    { ...job, onProgress: undefined },
  );
}

/** Whether the script can be in UTF-8, which any editor shows. */
function convertsExactly({ name, decodable }: Encoding): boolean {
  return decodable && name !== 'SQL_ASCII';
}

function keysLeftOut({ archive, brokenKeys }: Subset, job: Job): Set<Entry> {
  const leftOut = new Set<Entry>();
  for (const { key } of brokenKeys) {
    const { entry } = key;
    // A key that is not valid in the dump is not checked when it is loaded.
    if (entry.type !== 'FK CONSTRAINT' || / NOT (VALID|ENFORCED);/.test(entry.raw('sql') ?? '')) continue;
    for (const part of [entry, ...companionsOf(archive, entry)]) leftOut.add(part);
    job.onNotice?.({ code: 'foreign-key-left-out', message: `Left out foreign key ${describeKey(key)}.` });
  }
  return leftOut;
}

/** The taken rows as the entry would store them: COPY text or INSERT statements, in its encoding. */
async function* storedForm(
  { archive }: Subset,
  entry: Entry,
  part: TakenRows | undefined,
  job: Job,
): ByteStream {
  const copy = isCopyData(entry);
  if (part) {
    const table = rootOf(part.table);
    const names = part.columns.map(({ name }) => name);
    const columns = formatColumns(catalogOf(archive), table, columnsNamed(table, names));
    const formatter = createFormatter(copy ? 'copy' : 'insert', { table, columns });
    for await (const bytes of part.read(job)) yield inEncodingOf(entry, formatter.raw(bytes), part.lossless);
  }
  yield fromRaw(copy ? '\\.\n\n\n' : '\n\n');
}

function inEncodingOf(entry: Entry, utf8: Uint8Array, encoding = entry.encoding): Uint8Array {
  if (encoding === UTF8) return utf8;
  const text = fromUtf8(utf8);
  const bytes = encoding.encode(text);
  if (encoding.decode(bytes) === text) return bytes;
  throw new DumpError('unsupported', `Some of these rows cannot be written in ${encoding.name} again.`, {
    entry: entry.reference,
    hint: 'Extract the data only, which is written in UTF-8.',
  });
}
