import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { TocArchive } from '../archive/toc-archive.ts';
import type { TocPage } from '../archive/toc-page.ts';
import { fromRaw, type Raw } from '../base/bytes.ts';
import { encodeRaw } from '../base/encoding.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { formatCreated, oneLine } from './comments.ts';
import { linesOf, linesOfRows } from './list-text.ts';
import type { ListOptions } from './options.ts';
import { inListOrder, Selector } from './selection.ts';

/** The most entries in one piece of output. */
const BATCH = 8000;

/** What `pg_restore -l` writes. A damaged TOC gives the entries that it has, and then fails. */
export async function* writeListing(archive: Archive, options: ListOptions, job: Job = {}): ByteStream {
  await archive.load(job);
  const selector = new Selector(archive, options);
  const isAsStored = archive instanceof TocArchive && archive.problems.length === 0 && !options.list;
  yield fromRaw(heading(archive, options));
  for (const lines of isAsStored && !options.verbose
    ? linesByPage(archive.toc.pages, selector)
    : linesByEntry(inListOrder(archive, options.list), selector, !!options.verbose)) {
    yield lines;
    throwIfCancelled(job);
  }
  if (archive.problems[0]) throw archive.problems[0];
  selector.checkNames();
}

function* linesByPage(pages: readonly TocPage[], selector: Selector): Generator<Uint8Array> {
  for (const page of pages) yield linesOfRows(page, selector.chooseRows(page));
}

function* linesByEntry(
  entries: readonly Entry[],
  selector: Selector,
  verbose: boolean,
): Generator<Uint8Array> {
  for (let start = 0; start < entries.length; start += BATCH) {
    const shown = entries.slice(start, start + BATCH).filter((entry) => selector.choose(entry) || verbose);
    yield linesOf(shown, verbose);
  }
}

function heading(archive: Archive, options: ListOptions): Raw {
  const { created, compression, database, format, layout, serverVersion, dumpVersion } = archive.header;
  const facts = {
    dbname: layout ? (layout.rawDatabase ?? '') : database,
    'TOC Entries': archive instanceof TocArchive ? archive.toc.length : archive.entries.length,
    Compression: compression,
    'Dump Version': layout && `1.${layout.version}-${layout.revision}`,
    Format: format.toUpperCase(),
    Integer: layout && `${layout.intSize} bytes`,
    Offset: layout && `${layout.offsetSize} bytes`,
    'Dumped from database version': serverVersion,
    'Dumped by pg_dump version': dumpVersion,
  };
  let text = `;\n; Archive created at ${formatCreated(created, options.zoneName)}\n`;
  for (const [label, value] of Object.entries(facts)) {
    if (value === undefined) continue;
    const raw = layout && label === 'dbname' ? String(value) : encodeRaw(String(value), archive.encoding);
    text += `;     ${label}: ${oneLine(raw)}\n`;
  }
  return `${text};\n;\n; Selected TOC Entries:\n;\n`;
}
