import type { ByteSource } from './source.ts';

export interface Member {
  /** Untrusted: a key, never a path. */
  readonly name: string;
  /** The size that the folder promises; the source of a member that was cut off is shorter. */
  readonly size: number | undefined;
  /** Where its bytes start, when the folder is one file. */
  readonly offset?: number;
  /** The caller closes the source. */
  open(): Promise<ByteSource>;
}

/** Named files: a directory on disk, a tar or a zip. */
export interface Folder {
  readonly kind: 'directory' | 'tar' | 'zip';
  /** Bytes of the tar or zip, or of all files in the directory. */
  readonly size: number | undefined;
  /** Reads no further than it must, so that a tar works through a pipe. */
  find(...names: string[]): Promise<Member | undefined>;
  /** Ends with an error where damage hides the rest. */
  members(): AsyncIterable<Member>;
  close(): Promise<void>;
}
