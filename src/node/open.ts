import { basename, dirname } from 'node:path';
import {
  openSource,
  type DumpSource,
  type Location,
  type SourcedDump,
  type SourceOptions,
} from '../core/archive/source.ts';
import type { Job } from '../core/base/job.ts';
import { TOC_NAME } from './directory-folder.ts';
import { nodeHost, type HostOptions } from './host.ts';

export type OpenOptions = Omit<DumpSource, 'location'> & HostOptions & SourceOptions;

export const STANDARD_INPUT = '-';

/** The `toc.dat` of a directory dump stands for its folder. */
export function dumpPathOf(path: string): string {
  return TOC_NAME.test(basename(path)) ? dirname(path) : path;
}

/** Reads what a user typed: a file, a directory dump or its `toc.dat`, a named pipe, or `-` for standard input. */
export function locationOf(name: string): Location {
  return name === STANDARD_INPUT ? { kind: 'stdin' } : { kind: 'path', path: dumpPathOf(name) };
}

/** Opens what `locationOf` takes, with Node's host. */
export function openPath(name: string, options: OpenOptions = {}, job: Job = {}): Promise<SourcedDump> {
  const { member, database, encoding, assumeComplete } = options;
  return openSource(
    { location: locationOf(name), member, database, encoding, assumeComplete },
    nodeHost(options),
    options,
    job,
  );
}
