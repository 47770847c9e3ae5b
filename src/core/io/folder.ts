import { escapeInvalidBytes, UTF8 } from '../base/encoding.ts';
import type { Job } from '../base/job.ts';
import type { ByteSource } from './source.ts';

export interface Member {
  /** Untrusted: a key, never a path. */
  readonly name: string;
  /** As the tar or zip spells it, which is how their own programs want it. */
  readonly storedName?: string;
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
  /** Whether a tar or zip comes over a network, where a look at each member is dear. */
  readonly isRemote?: boolean;
  /** Reads no further than it must, so that a tar works through a pipe. */
  find(names: readonly string[], job?: Job): Promise<Member | undefined>;
  /** Ends with an error where damage hides the rest. */
  members(job?: Job): AsyncIterable<Member>;
  close(): Promise<void>;
}

/** The files under one path of a tar or zip. Closing it leaves the whole open. */
export function subfolder(folder: Folder, path: string): Folder {
  const inside = (member: Member): Member => ({ ...member, name: member.name.slice(path.length) });
  return {
    kind: folder.kind,
    get size() {
      return folder.size;
    },
    async find(names, job) {
      const member = await folder.find(
        names.map((name) => path + name),
        job,
      );
      return member && inside(member);
    },
    async *members(job) {
      for await (const member of folder.members(job)) if (member.name.startsWith(path)) yield inside(member);
    },
    close: () => Promise.resolve(),
  };
}

/** A zip or tar does not say which code page a name is in. Bytes that are not UTF-8 are escaped, so names stay apart. */
export function memberName(bytes: Uint8Array): string {
  return escapeInvalidBytes(UTF8.decodeExactly(bytes));
}
