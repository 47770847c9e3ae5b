import type { Call, Failure } from './rpc.ts';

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

export interface LargeObjectCalls {
  /** Finds the objects, going on from where it last stopped. Parts and result say how many are known. */
  'largeObjects.list': Call<null, { count: number; failures: Failure[] }, number>;
  /** Sends the OIDs at once, and again with their sizes as it reads them. */
  'largeObjects.page': Call<{ start: number; count: number }, void, LargeObjectListing[]>;
  'largeObjects.find': Call<{ oid: number }, number | null>;
  /** Sends the preview, then reads on to the end for the size and the checksum. */
  'largeObjects.preview': Call<{ index: number }, { size: number }, LargeObjectPreview>;
}

export interface LargeObjectOutputs {
  'largeObjects.bytes': { index: number };
}
