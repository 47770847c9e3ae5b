import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import type { Raw } from '../base/bytes.ts';
import { encodeRaw } from '../base/encoding.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { formatCreated, oneLine } from './comments.ts';
import { ListText } from './list-text.ts';
import type { ListOptions } from './options.ts';
import { inListOrder, Selector } from './selection.ts';

/** Entries for each piece of output. */
const BATCH = 1000;

/** What `pg_restore -l` writes. A damaged TOC gives the entries that it has, and then fails. */
export async function* writeListing(archive: Archive, options: ListOptions, job: Job = {}): ByteStream {
  await archive.load(job);
  const selector = new Selector(archive, options);
  const entries = inListOrder(archive, options.list);
  const text = new ListText();
  text.add(heading(archive, options));
  for (let next = 0; next < entries.length; next += BATCH) {
    addLines(text, entries.slice(next, next + BATCH), selector, !!options.verbose);
    yield text.take();
    throwIfCancelled(job);
  }
  if (entries.length === 0) yield text.take();
  if (archive.problems[0]) throw archive.problems[0];
  selector.checkNames();
}

function heading(archive: Archive, options: ListOptions): Raw {
  const { created, compression, database, format, layout, serverVersion, dumpVersion } = archive.header;
  const facts = {
    dbname: layout ? (layout.rawDatabase ?? '') : database,
    'TOC Entries': archive.entries.length,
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

function addLines(text: ListText, entries: readonly Entry[], selector: Selector, verbose: boolean): void {
  for (const entry of entries) {
    if (!selector.choose(entry) && !verbose) continue;
    text.addEntry(entry);
    if (verbose && entry.dependencies.length > 0)
      text.add(`;\tdepends on: ${entry.dependencies.join(' ')}\n`);
  }
}
