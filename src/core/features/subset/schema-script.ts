import type { Entry } from '../../archive/entry.ts';
import { fromRaw, fromUtf8 } from '../../base/bytes.ts';
import { UTF8, type Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { columnsNamed, isCopyData } from '../../rows/columns.ts';
import { formatColumns } from '../../rows/formats.ts';
import { bytesWithoutTags, withoutTags } from '../../rows/lossless.ts';
import { asBatches, writeRows } from '../../rows/writer.ts';
import { closureOf, describeKey, type Closure } from '../../script/closure.ts';
import { canBeDerived, derivedScript, type Contents } from '../../script/derived-archive.ts';
import { isLargeObjectEntry } from '../../script/entry-types.ts';
import { companionsOf, rootOf } from '../../script/family.ts';
import type { ScriptOptions } from '../../script/options.ts';
import { writeScript } from '../../script/script.ts';
import type { Subset } from './subset.ts';
import type { TakenRows } from './taken-rows.ts';

export type SchemaScriptOptions = Pick<
  ScriptOptions,
  'utf8' | 'noOwner' | 'noPrivileges' | 'noTablespaces' | 'restrictKey' | 'targetVersion'
> & { fullSchema?: boolean };

/** The tables that have rows in the subset, with all that they need and the tables that their keys refer to. */
export function closureFor({ archive, counts, whole }: Subset): Closure {
  const tables = [...counts.map(({ table }) => table), ...whole];
  return closureOf(
    archive,
    tables.flatMap((table) => table.definition ?? table.data),
    { withReferenced: true },
  );
}

/** The subset as the contents of a new dump. With `fullSchema`, that has every object, and the other tables are empty. */
export function subsetContents(subset: Subset, fullSchema: boolean, job: Job): Contents {
  const { archive, oids = new Set() } = subset;
  const parts = new Map(subset.parts.map((part) => [part.entry, part]));
  const leftOut = keysLeftOut(subset, job);
  const needed = new Set(closureFor(subset).entries);
  const databases = new Set([...needed].map(({ database }) => database));
  const isWanted = (entry: Entry): boolean =>
    databases.has(entry.database) && (fullSchema || needed.has(entry) || isLargeObjectEntry(entry));
  return {
    entries: archive.entries.filter((entry) => isWanted(entry) && canBeDerived(entry) && !leftOut.has(entry)),
    oids,
    async *rows(entry, reading) {
      const part = parts.get(entry);
      for await (const bytes of part?.read(reading) ?? [])
        yield { bytes: bytesWithoutTags(bytes, part!.lossless), columns: part!.columns };
    },
  };
}

/** The rows with the schema that they need, for an empty database. */
export function schemaScript(subset: Subset, options: SchemaScriptOptions = {}, job: Job = {}): ByteStream {
  const { fullSchema = false } = options;
  const { entries: needed, readAtLoad } = closureFor(subset);
  for (const { qualifiedName: name } of readAtLoad.filter((table) => !subset.whole.includes(table))) {
    const message = `A constraint or an index reads ${name} while rows load. If they are refused, add --whole ${name}.`;
    job.onNotice?.({ code: 'rows-read', message });
  }
  if (fullSchema || subset.oids)
    return derivedScript(subset.archive, subsetContents(subset, fullSchema, job), options, job);
  const parts = new Map(subset.parts.map((part) => [part.entry.id, part]));
  const leftOut = keysLeftOut(subset, job);
  const entries = needed.filter((entry) => canBeDerived(entry) && !leftOut.has(entry));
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
    const rows = { subject: table.qualifiedName, table, columns, batches: asBatches(part.read(job)) };
    // The script has the COPY statement and the encoding already.
    const text = copy ? part.read(job) : writeRows(rows, 'insert', { asText: true });
    for await (const bytes of text) yield inEncodingOf(entry, bytes, part.lossless);
  }
  yield fromRaw(copy ? '\\.\n\n\n' : '\n\n');
}

function inEncodingOf(entry: Entry, utf8: Uint8Array, lossless: Encoding | undefined): Uint8Array {
  const encoding = lossless ?? entry.encoding;
  if (encoding === UTF8) return utf8;
  const text = fromUtf8(utf8);
  const bytes = encoding.encode(text);
  if (entry.encoding.decode(bytes) === withoutTags(text, lossless)) return bytes;
  throw new DumpError('unsupported', `Some of these rows cannot be written in ${encoding.name} again.`, {
    entry: entry.reference,
    hint: 'Extract the data only, with --data-only: that is written in UTF-8.',
  });
}
