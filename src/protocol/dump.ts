import type { Notice } from '../core/base/errors.ts';
import type { Format, Named } from '../core/base/results.ts';
import type { S3Access } from '../core/base/url.ts';
import type { Failure } from './rpc.ts';

/** A path or a URL, with what the URL needs. It can hold secrets, so it never goes to a webview. */
export interface DumpAddress {
  path: string;
  s3?: S3Access;
  /** Files of age identities. */
  identities?: string[];
  passphrase?: string;
  /** The command of the user's settings that this file is read through. */
  via?: string;
}

/** What every view may need to know of a dump. It is sent again when it changes. */
export interface DumpSummary {
  fileName: string;
  /** The dump chosen from a zip or tar that holds several. */
  member?: string;
  format: Format;
  /** As in the `Capabilities` of its archive. */
  hasToc: boolean;
  hasDataFiles?: boolean;
  compression: string;
  /** Outermost first. */
  wrappers: string[];
  encoding: string;
  database?: string;
  /** `YYYY-MM-DD HH:MM`, on the clock of the machine that ran pg_dump. */
  created?: string;
  serverVersion?: string;
  size?: number;
  /** Set for a dump behind a URL, with the size that it has there. */
  remote?: { size?: number };
  /** Whether the tables are those that a script has made, or the user has asked not to run it. */
  script?: 'run' | 'as-written';
  entryCount: number;
  /** False while the entries of a plain dump are still being found. */
  loaded: boolean;
  hasLargeObjects: boolean;
  notices: Notice[];
  /** The first of the damage met so far. */
  problems: Failure[];
  problemCount: number;
  /** The file is growing, so `problems` are only where it ends for now. */
  isBeingWritten: boolean;
  /** Differs for each content of the file. */
  version?: string;
  /** Goes up when entries, sizes or damage have been found. */
  revision: number;
}

/** An entry by name, as links and lists show it. */
export interface EntryLabel extends Named {
  id: number;
  type: string;
}
