import type { Archive } from '../../archive/archive.ts';
import { checkLayout } from '../../archive/custom/layout-check.ts';
import { mapData } from '../../archive/data-tasks.ts';
import type { Dump, Wrapper } from '../../archive/dump.ts';
import type { Entry } from '../../archive/entry.ts';
import { fromRaw, toRaw } from '../../base/bytes.ts';
import { UTF8 } from '../../base/encoding.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import { formatBytes, plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { DumpCondition, Named } from '../../base/results.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { MAX_ROW } from '../../rows/long-row.ts';
import { CHECK_DATA, OBJECT_COMMENTS, type DataCheck } from './check-data.ts';

export interface DataVerdict extends DataCheck, Named {
  /** Of the data entry or, where that is lost, of the definition. */
  id: number;
}

export interface Verification extends DumpCondition<DumpError, DataVerdict> {
  /** `unfinished`: it ends too soon, and is still being written. */
  verdict: 'sound' | 'damaged' | 'unfinished';
}

type Findings = Omit<Verification, 'verdict' | 'summary'>;

const CHECKSUMMED: readonly Wrapper['kind'][] = ['gzip', 'zip', 'xz', 'bzip2', 'age', 'gpg'];
const NAMES_IN_A_NOTE = 5;

/** Reads everything. `onVerdict` hears of each entry as it is done; a wrapper's checksum can still overrule it. */
export async function verifyDump(
  dump: Dump,
  job: Job = {},
  onVerdict?: (verdict: DataVerdict) => void,
): Promise<Verification> {
  const { archive } = dump;
  const checks = new Map<Entry, DataVerdict>();
  for await (const [entry, check] of mapData(archive, { task: CHECK_DATA, args: undefined }, job)) {
    checks.set(entry, { ...nameOf(entry), ...check });
    onVerdict?.(checks.get(entry)!);
  }

  const layout = archive.framed ? await checkLayout(archive.framed) : [];
  const wrapping = await dump.checkWrappers(Infinity, job);
  const doubt = wrapping.find(({ code }) => code === 'checksum');
  const tables: DataVerdict[] = [];
  const largeObjects: DataVerdict[] = [];
  for (const entry of archive.entries) {
    const verdict = checks.get(entry);
    if (!verdict || (entry.type === OBJECT_COMMENTS && !verdict.error)) continue;
    (entry.type === 'BLOBS' ? largeObjects : tables).push(
      doubt ? markedCorrupt(verdict, entry, doubt) : verdict,
    );
  }

  const withoutData = tablesWithoutData(archive);
  // With entries lost, there is no telling whether a table's data was left out on purpose.
  const entriesLost = archive.problems.some(({ details }) => details.lostEntries);
  for (const table of entriesLost ? withoutData : [])
    tables.push({ ...nameOf(table), status: 'missing', rows: 0, checksummed: false });
  const all = [...tables, ...largeObjects];

  const found = [
    ...terminalDamage(dump),
    ...archive.problems,
    ...checkTocText(archive),
    ...all.flatMap(({ error }) => error ?? []),
    ...layout,
    ...wrapping,
  ];
  const problems = [...new Map(found.map((problem) => [problem.describe(), problem])).values()];
  const checksummed =
    dump.wrappers.some(({ kind, unchecked }) => CHECKSUMMED.includes(kind) && !unchecked) ||
    (all.length > 0 && all.every((verdict) => verdict.checksummed || verdict.status === 'missing'));
  const result: Findings = {
    checksummed,
    completeness: completenessOf(archive, problems),
    problems,
    notes: [
      ...uncheckedNotes(tables),
      ...unsizedNotes(archive, largeObjects),
      ...(entriesLost ? [] : noDataNotes(withoutData, all)),
    ],
    tables,
    largeObjects,
  };
  const codes = new Set(problems.map(({ code }) => code));
  const endsTooSoon = (codes.has('truncated') || codes.has('missing-data')) && !codes.has('checksum');
  if (endsTooSoon && (await dump.freshness?.isBeingWritten(job))) {
    const whole = tables.filter(({ status }) => status === 'whole').length;
    const summary = `${whole} of ${plural(tables.length, 'table')} can be read in full so far. Verify again when it is complete.`;
    return { verdict: 'unfinished', summary, ...result };
  }
  return { verdict: problems.length > 0 ? 'damaged' : 'sound', summary: summaryOf(result), ...result };
}

/** After a wrapper's checksum fails, only data with a checksum of its own can be trusted. */
function markedCorrupt(verdict: DataVerdict, entry: Entry, error: DumpError): DataVerdict {
  if (verdict.checksummed || verdict.status === 'missing') return verdict;
  return { ...verdict, status: 'corrupt', rows: entry.type === 'BLOBS' ? 0 : verdict.rows, error };
}

function completenessOf(archive: Archive, problems: readonly DumpError[]): Verification['completeness'] {
  const isCut = ({ code, details }: DumpError): boolean =>
    code === 'truncated' ||
    (code === 'missing-data' && details.offset !== undefined && details.offset === archive.size);
  if (problems.some(isCut)) return 'cut-short';
  return archive.script?.completeness ?? 'complete';
}

function nameOf({ id, database, schema, name }: Entry | Table): Named & { id: number } {
  return { id, database, schema, name };
}

function tablesWithoutData(archive: Archive): Table[] {
  return catalogOf(archive).tables.filter(
    (table) => table.kind === 'table' && table.data.length === 0 && !table.partitioned,
  );
}

function terminalDamage({ notices }: Dump): DumpError[] {
  return notices.flatMap(({ code, message }) =>
    code === 'terminal' ? new DumpError('corrupt', message) : [],
  );
}

/** The TOC has no checksum, but a server never writes a zero byte or broken UTF-8 into it. */
function checkTocText({ entries, hasToc }: Archive): DumpError[] {
  const isText = (raw: string): boolean =>
    !raw.includes('\0') &&
    (!/[\x80-\xff]/.test(raw) || toRaw(UTF8.encode(UTF8.decode(fromRaw(raw)))) === raw);
  const fields = ['tag', 'type', 'sql', 'dropSql', 'copySql', 'schema', 'owner'] as const;
  return (hasToc ? entries : [])
    .filter((entry) => entry.encoding === UTF8 && !fields.every((field) => isText(entry.raw(field) ?? '')))
    .map(
      (entry) =>
        new DumpError('corrupt', 'The entry holds bytes that are not text.', { entry: entry.reference }),
    );
}

function uncheckedNotes(tables: readonly DataVerdict[]): Notice[] {
  return tables.flatMap(({ name, rows, unchecked, oversized }) =>
    [
      unchecked && `Only ${plural(rows, 'row')} of ${name} could be checked and counted. ${unchecked}`,
      oversized &&
        `${name} has ${plural(oversized, 'row')} over the limit of ${formatBytes(MAX_ROW)}, of which only the cells were counted. Such a row can be restored, and exported without its largest column.`,
    ].flatMap((message) => (message ? { code: 'unchecked', message } : [])),
  );
}

function unsizedNotes({ header, hasDataFiles }: Archive, largeObjects: readonly DataVerdict[]): Notice[] {
  if (!hasDataFiles || largeObjects.every(({ checksummed }) => checksummed)) return [];
  const message =
    header.compression === 'none'
      ? 'The dump does not store the sizes of large objects, so a file of one that was cut short would not show.'
      : 'The dump does not store the sizes of large objects, so a file of one that was emptied would not show.';
  return [{ code: 'unsized-objects', message }];
}

function noDataNotes(withoutData: readonly Table[], data: readonly DataVerdict[]): Notice[] {
  if (data.length === 0 && withoutData.length > 0)
    return [{ code: 'schema-only', message: 'The dump holds definitions, but no rows.' }];
  if (data.every(({ status, rows, unchecked }) => status === 'whole' && rows === 0 && !unchecked))
    return [{ code: 'no-rows', message: 'The dump holds no rows at all.' }];
  if (withoutData.length === 0) return [];
  const names = withoutData.slice(0, NAMES_IN_A_NOTE).map((table) => table.qualifiedName);
  const more = withoutData.length > names.length ? ', …' : '';
  const message = `${plural(withoutData.length, 'table has', 'tables have')} a definition but no data, as with --exclude-table-data: ${names.join(', ')}${more}.`;
  return [{ code: 'no-data-entry', message }];
}

function summaryOf({ problems, tables, largeObjects, checksummed, completeness }: Findings): string {
  const isHarmed = ({ status }: DataVerdict): boolean => status !== 'whole';
  if (problems.length > 0) {
    const harmed = tables.filter(isHarmed).length;
    const objects = largeObjects.some(isHarmed) ? ' Some large objects are lost.' : '';
    if (harmed > 0)
      return `${harmed} of ${plural(tables.length, 'table')} ${harmed === 1 ? 'is' : 'are'} not whole.${objects}`;
    return objects.trim() || 'The rows of every table are whole, but the file has other faults.';
  }
  const ending =
    completeness === 'unknown'
      ? " Without pg_dump's first and last lines, there is no telling whether the file is complete."
      : '';
  if (tables.length + largeObjects.length === 0) return `The structure is sound.${ending}`;
  return checksummed
    ? `The structure is sound, and checksums confirm the data.${ending}`
    : `The structure is sound. The data has no checksum, so a changed value cannot be ruled out.${ending}`;
}
