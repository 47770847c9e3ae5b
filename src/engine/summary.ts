import { basename } from 'node:path';
import { formatLocalTime } from '../core/archive/describe.ts';
import type { Entry } from '../core/archive/entry.ts';
import type { DumpSummary, EntryLabel } from '../protocol/dump.ts';
import { toFailure } from '../protocol/rpc.ts';
import type { DumpSession } from './dump-session.ts';
import { LARGE_OBJECT_TYPES } from './tree/targets.ts';

const MAX_PROBLEMS = 100;

export function summarize(session: DumpSession): DumpSummary {
  const { dump, archive, path, options, problems, revision, isBeingWritten } = session;
  const { format, compression, database, created, serverVersion } = archive.header;
  return {
    fileName: basename(path),
    member: options.member,
    format,
    hasToc: archive.hasToc,
    hasDataFiles: archive.hasDataFiles,
    compression,
    wrappers: dump.wrappers.map(({ kind }) => kind),
    encoding: archive.encoding.name,
    database,
    created: created && formatLocalTime(created).replace(/:\d+$/, ''),
    serverVersion,
    size: (dump.written ?? dump).archive.size,
    script: dump.written ? 'run' : options.asWritten ? 'as-written' : undefined,
    remote: dump.transfer && { size: dump.transfer.size },
    entryCount: archive.entries.length,
    loaded: archive.loaded,
    hasLargeObjects: archive.entries.some(({ type }) => LARGE_OBJECT_TYPES.has(type)),
    notices: [...dump.notices, ...archive.notices],
    problems: problems.slice(0, MAX_PROBLEMS).map(toFailure),
    problemCount: problems.length,
    isBeingWritten,
    version: dump.freshness?.version,
    revision,
  };
}

export function labelOf({ id, type, schema, name, database }: Entry): EntryLabel {
  return { id, type, schema, name, database };
}
