import type { CacheOptions } from '../core/base/open-options.ts';
import type { S3Access, Transfer } from '../core/base/url.ts';
import type { OutputRequest, TrustedCalls } from './api.ts';
import type { DumpAddress, DumpSummary } from './dump.ts';
import type { ReadingChoices, Relayed } from './editor.ts';
import type { Call } from './rpc.ts';

// The channel between the extension and an engine. Each open dump has an engine of its own.

export interface OpenRequest extends DumpAddress, ReadingChoices, CacheOptions {
  member?: string;
  encoding?: string;
  /** MiB for DuckDB. */
  memory?: number;
}

export interface OutputOrder {
  output: OutputRequest;
  salvage?: boolean;
}

export interface FileOrder extends OutputOrder {
  path: string;
  /** Other open dumps, which are never written either. */
  protect: string[];
}

export interface BucketListing {
  /** Of the prefix, with a slash at its end. */
  url: string;
  /** The newest. The name of a prefix ends in a slash. */
  entries: { name: string; size?: number; modified?: number }[];
  total: number;
}

interface EngineCalls extends TrustedCalls {
  open: Call<OpenRequest, DumpSummary>;
  /** Looks at every file of the dump. */
  state: Call<null, 'unchanged' | 'growing' | 'changed'>;
  relay: Call<Relayed, unknown, unknown>;
  'output.toFile': Call<FileOrder, { bytes: number }>;
  /** Null if there are more than `limit` bytes. */
  'output.toText': Call<OutputOrder & { limit: number }, { text: string } | null>;
  'cache.clear': Call<{ directory?: string }, { files: number; bytes: number }>;
  /** Null if the URL is itself that of a dump. */
  'bucket.browse': Call<{ url: string; s3?: S3Access }, BucketListing | null>;
  /** The names of the user's AWS profiles. */
  'bucket.profiles': Call<null, string[]>;
}

export interface EngineSide {
  calls: EngineCalls;
  events: {
    changed: DumpSummary;
    /** A call has found that a file changed on disk. */
    stale: null;
    /** The path that a file will have until it is complete. */
    draft: string;
    fetched: Transfer;
  };
}
