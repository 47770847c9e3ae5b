import { MiB } from '../base/bytes.ts';
import type { DumpError, Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Transfer } from '../base/url.ts';
import type { SourceState } from '../io/source.ts';
import type { Archive } from './archive.ts';

/** So little of a wrapper that reading it for the checksum keeps nobody waiting. */
export const NEAR_THE_END = 1 * MiB;

/** Something that was done to a dump after pg_dump wrote it, and is undone as it is read. */
export interface Wrapper {
  kind:
    | 'gzip'
    | 'lz4'
    | 'zstd'
    | 'xz'
    | 'bzip2'
    | 'zip'
    | 'tar'
    | 'age'
    | 'gpg'
    | 'command'
    | 'prefix'
    | 'terminal'
    | 'utf-16'
    | 'code-page';
  /** The file or folder inside a zip or tar that holds the dump. */
  member?: string;
  /** Its name in there, if that is spelled differently, as with `./` in front. */
  storedName?: string;
  /** Set for xz that was written without a checksum. */
  unchecked?: boolean;
  /** The bytes of a prefix. */
  length?: number;
}

/** How what was opened relates to what its location holds now. */
export interface Freshness {
  /** Differs when the location holds other content. A pipe has none, as it cannot be opened again. */
  readonly version?: string;
  /** When its file or object was last written, in milliseconds since 1970. A pipe has no such time. */
  readonly modified?: number;
  /** `thorough` looks at every file of a directory dump. Without it the answer is cheap enough for every request. */
  state(thorough?: boolean): Promise<SourceState>;
  /** Whether it is growing. One that was written a moment ago is watched for up to a second. */
  isBeingWritten(job?: Job): Promise<boolean>;
}

/** An archive, with what had to be undone to get at it. */
export interface Dump {
  readonly archive: Archive;
  /** Outermost first. */
  readonly wrappers: readonly Wrapper[];
  /** About the wrapping. The archive has its own. */
  readonly notices: readonly Notice[];
  /** Of a script that was run: the file itself. `archive` then has the tables that the script made. */
  readonly written?: Dump;
  /** Absent for a dump that was opened from bytes, not from a location. */
  readonly freshness?: Freshness;
  /** Only for a URL. It grows as the dump is read. */
  readonly transfer?: Readonly<Transfer>;
  /**
   * Gives the damage in the wrappers. Their checksums come after the dump, so this reads each to its end,
   * unless more than `mostBytes` of it are left.
   */
  checkWrappers(mostBytes: number, job?: Job): Promise<DumpError[]>;
  close(): Promise<void>;
}
