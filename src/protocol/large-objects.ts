import type { Failure } from './rpc.ts';

/** The args of the Large Objects view's place. */
export interface LargeObjectArgs {
  oid: number;
}

export interface LargeObjectListing {
  /** Its place in the dump. */
  index: number;
  oid: number;
  /** Absent until the object has been read. */
  size?: number;
  /** Whether reading stopped at `size`, with more to come. */
  larger?: boolean;
  /** `text`, `binary`, `empty`, or an image type. */
  content?: string;
  failure?: Failure;
}

export interface LargeObjectPreview {
  content: string;
  /** The first bytes; all of them for an image. */
  base64: string;
  /** The first bytes in the dump's encoding. */
  text: string;
  whole: boolean;
}
