import { KiB, MiB, toRaw } from '../base/bytes.ts';
import { decodeRaw, loadEncoding, UTF8, type Encoding } from '../base/encoding.ts';
import { DumpError, onDamage, type Notice } from '../base/errors.ts';
import { formatBytes, formatCount } from '../base/format.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import type { Format } from '../base/results.ts';
import { ByteScanner } from '../io/byte-scanner.ts';
import type { ByteSource } from '../io/source.ts';
import { NEWEST_VERSION, readHeader, type Header, type StoredHeader, type TocLayout } from './header.ts';
import { TocEntry } from './toc-entry.ts';
import { ENTRY_SIGNATURE, MAX_ENTRY, RunReader, startsEntry } from './toc-fields.ts';
import { mendEntries } from './toc-mending.ts';
import { SLOTS, TocPage, type TocSettings } from './toc-page.ts';
import { INT_SIZE, intAt } from './values.ts';

const MAX_TOC = { bytes: 2048 * MiB, entries: 10_000_000 };
/** A pipe cannot be measured first and read again, so all that comes before a refusal is held in memory. */
const MAX_PIPED_TOC = { bytes: 512 * MiB, entries: 2_000_000 };
/** A longer TOC is measured before more of it is kept. */
const WORTH_MEASURING = 128 * MiB;
/** Reads are made ahead, so their size counts several times. */
const MAX_READ = 16 * MiB;
/** How far past a damaged entry the next one is looked for. */
const RESYNC_REACH = 1 * MiB;

interface EntryList {
  entries: TocEntry[];
  /** The positions of the count, and of the first byte after the last entry. */
  start: number;
  end: number;
  problems: DumpError[];
}

export interface Toc extends EntryList {
  header: Header;
  layout: TocLayout;
  /** False where the header names a codec that we do not know. */
  knownCodec: boolean;
  encoding: Encoding;
  notices: Notice[];
}

/** Reads the header and the TOC. A damaged TOC gives the entries that can be read, and problems. */
export async function readToc(
  source: ByteSource,
  format: Format,
  encodingName: string | undefined,
  job: Job,
): Promise<Toc> {
  const scanner = new ByteScanner(source);
  const stored = await readHeader(scanner);
  const { layout, created } = stored;
  const settings = { encoding: UTF8, standardStrings: false, offsetSize: layout.offsetSize };
  const list = await readEntries(scanner, layout, settings, job);
  list.problems.unshift(...headerProblems(stored, list));
  if (list.entries.length === 0 && list.problems[0]) throw list.problems[0];
  list.problems = list.problems.concat(mendEntries(list.entries, list.start));

  const notices: Notice[] = [];
  const declared = settingOf(list.entries, 'ENCODING') ?? 'SQL_ASCII';
  settings.standardStrings = settingOf(list.entries, 'STDSTRINGS') === 'on';
  settings.encoding = await loadEncoding(encodingName ?? declared).catch((error: unknown) => {
    if (encodingName !== undefined) throw error;
    notices.push({
      code: 'unknown-encoding',
      message: `The encoding "${declared}" is unknown, so it is read as SQL_ASCII.`,
    });
    return loadEncoding('SQL_ASCII');
  });

  const text = (raw: string | null): string | undefined =>
    raw === null ? undefined : decodeRaw(raw, settings.encoding);
  const header = {
    format,
    compression: stored.compression ?? 'none',
    database: text(layout.rawDatabase),
    created,
    serverVersion: text(stored.serverVersion),
    dumpVersion: text(stored.dumpVersion),
    layout,
  };
  return {
    ...list,
    header,
    layout,
    knownCodec: !!stored.compression,
    encoding: settings.encoding,
    notices,
  };
}

/** Reads a count and the entries after it. The entries themselves, not the count, say where the list ends. */
export async function readEntries(
  scanner: ByteScanner,
  layout: TocLayout,
  settings: TocSettings,
  job: Job,
): Promise<EntryList> {
  const start = scanner.position;
  const list: EntryList = { entries: [], start, end: start + INT_SIZE, problems: [] };
  const { problems } = list;
  if (!(await scanner.ensure(INT_SIZE))) return { ...list, problems: [cutShort(scanner, list)] };
  const count = intAt(scanner.bytes, scanner.at);
  scanner.at += INT_SIZE;

  const runs = new RunReader(layout);
  let measuredTo = scanner.source.access === 'once' ? Infinity : start + WORTH_MEASURING;
  for (let readSize = 32 * KiB; ; readSize = Math.min(readSize * 2, 1 * MiB)) {
    throwIfCancelled(job);
    const { bytes, positions, why } = runs.next(scanner);
    if (bytes.length > 0) {
      const page = new TocPage(settings, toRaw(bytes), positions.slice());
      for (let row = 0; row < page.rows; row++) list.entries.push(new TocEntry(page, row));
      list.end = scanner.position;
    }
    checkLimits(scanner.source, list.end - start, list.entries.length);
    if (list.end > measuredTo) measuredTo = await measure(scanner.source, list, runs, job);
    job.onProgress?.({
      task: 'Reading the table of contents',
      done: list.entries.length,
      total: count,
      unit: 'entries',
    });
    const mayGrow = why === 'incomplete' && scanner.available <= MAX_ENTRY;
    if (mayGrow && (await refill(scanner, readSize))) continue;
    if (list.entries.length + problems.length >= count && why !== 'malformed') break;

    const offset = scanner.position;
    const truncation = cutShort(scanner, list);
    const resumed = await skipToEntry(scanner);
    if (!resumed && why === 'other') break;
    if (!resumed && isInOversizedEntry(scanner)) {
      const message = `An entry of the table of contents is larger than ${formatBytes(MAX_ENTRY)}.`;
      throw new DumpError('limit', message, { offset });
    }
    if (!resumed && mayGrow) return { ...list, problems: [...problems, truncation] };
    const message = `The table of contents is damaged after ${formatCount(list.entries.length)} entries, and an entry is lost.`;
    problems.push(new DumpError('corrupt', message, { offset, lostEntries: true }));
    if (!resumed) break;
  }

  if (problems.length === 0 && list.entries.length !== count) {
    const message = `The table of contents claims ${formatCount(count)} entries but holds ${formatCount(list.entries.length)}.`;
    problems.push(new DumpError('corrupt', message, { offset: start }));
  }
  return list;
}

function checkLimits({ access }: ByteSource, bytes: number, entries: number): void {
  const max = access === 'once' ? MAX_PIPED_TOC : MAX_TOC;
  if (bytes <= max.bytes && entries <= max.entries) return;
  const excess =
    bytes > max.bytes
      ? `is larger than ${formatBytes(max.bytes)}`
      : `has more than ${formatCount(max.entries)} entries`;
  const hint = access === 'once' ? 'Save the input to a file, which may have a larger one.' : undefined;
  throw new DumpError('limit', `The table of contents ${excess}.`, { hint });
}

/** Checks the limits on the entries that follow the list, without keeping them, and gives their end. */
async function measure(source: ByteSource, list: EntryList, runs: RunReader, job: Job): Promise<number> {
  const scanner = new ByteScanner(source, list.end);
  for (let entries = list.entries.length; ;) {
    throwIfCancelled(job);
    const { positions, why } = runs.next(scanner);
    checkLimits(source, scanner.position - list.start, (entries += positions.length / SLOTS));
    const mayGrow = why === 'incomplete' && scanner.available <= MAX_ENTRY;
    if (!mayGrow || !(await refill(scanner, 1 * MiB))) return scanner.position;
  }
}

/** After a damaged length come more fields, with zero bytes in their lengths. After a true one comes only text. */
function isInOversizedEntry({ source, bytes, position, available }: ByteScanner): boolean {
  const hasRoom = position + MAX_ENTRY < (source.size ?? Infinity);
  return hasRoom && available >= RESYNC_REACH && !bytes.subarray(-RESYNC_REACH / 2).includes(0);
}

/** A wrapper that is cut off ends the TOC like the end of a file; reading the data reports the cause. */
function refill(scanner: ByteScanner, size: number): Promise<boolean> {
  return scanner.refill(Math.min(Math.max(size, scanner.available), MAX_READ)).catch(onDamage(() => false));
}

function cutShort(scanner: ByteScanner, list: EntryList): DumpError {
  const message = `The file ends inside the table of contents, after ${formatCount(list.entries.length)} entries.`;
  return new DumpError('truncated', message, {
    offset: scanner.position + scanner.available,
    lostEntries: true,
  });
}

async function skipToEntry(scanner: ByteScanner): Promise<boolean> {
  while (scanner.available < RESYNC_REACH && (await refill(scanner, RESYNC_REACH)));
  const end = scanner.at + Math.min(scanner.available, RESYNC_REACH) - ENTRY_SIGNATURE;
  for (let at = scanner.at + 1; at < end; at++) {
    if (startsEntry(scanner.bytes, at)) {
      scanner.at = at;
      return true;
    }
  }
  return false;
}

function headerProblems({ layout, compression }: StoredHeader, list: EntryList): DumpError[] {
  const problems = [];
  if (layout.version > NEWEST_VERSION) {
    const newer = `Archive version 1.${layout.version} is newer than 1.${NEWEST_VERSION}, the newest that Dumpscope knows`;
    const details = { offset: 6, hint: 'Update Dumpscope.' };
    if (list.problems.length > 0) throw new DumpError('unsupported', `${newer}.`, details);
    problems.push(new DumpError('unsupported', `${newer}. It was read as 1.${NEWEST_VERSION}.`, details));
  }
  if (!compression) {
    const message = 'The header names an unknown compression method, so the data is told by its content.';
    problems.push(new DumpError('corrupt', message, { offset: 11 }));
  }
  return problems;
}

/** The first entries hold their value between the first pair of single quotes. */
function settingOf(entries: readonly TocEntry[], type: string): string | undefined {
  return /'([^']*)'/.exec(entries.find((entry) => entry.type === type)?.raw('sql') ?? '')?.[1];
}
