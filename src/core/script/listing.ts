import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { fromRaw, type Raw } from '../base/bytes.ts';
import { encodeRaw } from '../base/encoding.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { formatCreated, oneLine } from './comments.ts';
import type { ListOptions } from './options.ts';
import { inListOrder, Selector } from './selection.ts';

/** The most entries in one piece of output. */
const BATCH = 8000;

/** What `pg_restore -l` writes. A damaged TOC gives the entries that it has, and then fails. */
export async function* writeListing(archive: Archive, options: ListOptions, job: Job = {}): ByteStream {
  await archive.load(job);
  const selector = new Selector(archive, options);
  yield fromRaw(heading(archive, options));
  const entries = inListOrder(archive, options.list);
  const { verbose } = options;
  for (let start = 0; start < entries.length; start += BATCH) {
    const shown = entries.slice(start, start + BATCH).filter((entry) => selector.choose(entry) || verbose);
    yield fromRaw(shown.map((entry) => lineOf(entry) + (verbose ? dependencyLineOf(entry) : '')).join(''));
    throwIfCancelled(job);
  }
  if (archive.problems[0]) throw archive.problems[0];
  selector.checkNames(job);
}

function lineOf(entry: Entry): Raw {
  const oids = `${entry.raw('catalogOid') ?? 0} ${entry.raw('oid') ?? 0}`;
  const name = `${entry.raw('schema') ?? '-'} ${entry.raw('tag') ?? ''} ${entry.raw('owner') ?? ''}`;
  return `${oneLine(`${entry.id}; ${oids} ${entry.type} ${name}`)}\n`;
}

function dependencyLineOf({ dependencies }: Entry): Raw {
  return dependencies.length > 0 ? `;\tdepends on: ${dependencies.join(' ')}\n` : '';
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
