import type { BackendOptions, ClusterLocale, Guard } from '../../core/io/postgres-backend.ts';
import type { Call } from '../../protocol/rpc.ts';

/** The rows of `pg_database` in the cluster that the build makes. */
export const DATABASE_OIDS: Record<ClusterLocale, number> = {
  c: 16384,
  c_utf8: 16385,
  icu: 16386,
  icu_shifted: 16387,
};

export interface StartParams extends BackendOptions {
  /** Private to this server. */
  folder: string;
  /** In MiB. */
  memory: number;
  /** False when an earlier thread has left a cluster in the folder. */
  isNew: boolean;
  /** Encrypts the files in the folder. */
  key?: Uint8Array;
}

export interface ExchangeResult {
  /** The end of the output. What came before it is in `file`. */
  tail: Uint8Array;
  file?: string;
  /** The file is always encrypted, in counter mode. */
  fileKey: Uint8Array;
  aborted: boolean;
  touched: number[];
}

export interface ServerSide {
  calls: {
    start: Call<StartParams, void>;
    /** After a failure of this call the server is beyond use. */
    exchange: Call<{ messages: Uint8Array; guard?: Guard }, ExchangeResult>;
    dump: Call<{ options: readonly string[]; maxBytes: number }, Uint8Array>;
  };
  events: Record<never, never>;
}
