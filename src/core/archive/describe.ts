import type { Job } from '../base/job.ts';
import type { Shell } from '../base/quoting.ts';
import type { Description } from '../base/results.ts';
import type { Archive } from './archive.ts';
import { NEAR_THE_END, type Dump, type Wrapper } from './dump.ts';
import type { LocalTime } from './header.ts';
import { restoreCommand } from './restore-command.ts';

const OLDEST_READER: Record<number, string> = {
  10: '8.0',
  11: '8.4',
  12: '9.0',
  13: '10.3',
  14: '12',
  15: '16',
  16: '17',
};

const MANGLINGS: Partial<Record<Wrapper['kind'], string>> = {
  xz: 'inside an xz file',
  age: 'encrypted with age',
  gpg: 'encrypted with gpg',
  command: 'read through a command',
  prefix: 'after some text',
  terminal: 'sent through a terminal',
  'utf-16': 'saved as UTF-16',
  'code-page': 'garbled by PowerShell',
};

export async function describeDump(
  opened: Dump,
  path: string,
  shell: Shell,
  job: Job = {},
): Promise<Description> {
  const dump = opened.written ?? opened;
  const { archive, wrappers } = dump;
  const { format, compression, database, created, serverVersion, dumpVersion, layout } = archive.header;
  const databases = [...new Set(archive.entries.flatMap((entry) => entry.database ?? []))];
  const problems = [
    ...archive.problems,
    ...((await archive.quickCheck?.(job)) ?? []),
    ...(await dump.checkWrappers(NEAR_THE_END, job)),
  ];
  return {
    summary: summaryOf(archive, databases.length > 0, wrappers),
    wrappers,
    format,
    archiveVersion: layout && `1.${layout.version}`,
    compression,
    database,
    databases,
    created: created && formatLocalTime(created),
    createdZone: created && (created.zone ?? 'unknown'),
    serverVersion,
    dumpVersion,
    encoding: archive.encoding.name,
    size: archive.size,
    entries: archive.entries.length,
    hasOffsets: hasOffsets(archive),
    oldestPgRestore: layout && OLDEST_READER[layout.version],
    restoreCommand: restoreCommand(dump, path, shell),
    notices: [...dump.notices, ...archive.notices],
    problems,
  };
}

export function hasOffsets(archive: Archive): boolean | undefined {
  const withData = archive.framed ? archive.entries.filter((entry) => entry.hasData) : [];
  return withData.length > 0 ? withData.every((entry) => entry.dataOffset !== undefined) : undefined;
}

export function formatLocalTime({ year, month, day, hour, minute, second }: LocalTime): string {
  const two = (value: number): string => String(value).padStart(2, '0');
  return `${year}-${two(month)}-${two(day)} ${two(hour)}:${two(minute)}:${two(second)}`;
}

function summaryOf({ header }: Archive, isCluster: boolean, wrappers: readonly Wrapper[]): string {
  const plain = isCluster ? 'plain SQL from pg_dumpall' : 'plain SQL';
  const codec = header.compression === 'none' ? 'uncompressed' : header.compression;
  const inner = header.format === 'plain' ? plain : `${header.format} archive, ${codec}`;
  return [inner, ...wrappers.toReversed().map(({ kind }) => MANGLINGS[kind] ?? `inside a ${kind} file`)].join(
    ', ',
  );
}
