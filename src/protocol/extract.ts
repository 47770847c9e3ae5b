import type { ScriptSettings, Widening } from '../core/script/settings.ts';
import type { Call } from './rpc.ts';

/** Part of a dump. With no field set, all of it. */
export interface Selection {
  ids?: number[];
  schemas?: string[];
  /** In a pg_dumpall file. */
  database?: string;
}

export interface ExtractRequest
  extends Selection, Widening, Pick<ScriptSettings, 'renamedSchemas' | 'targetVersion'> {
  content: 'definition' | 'data' | 'both';
}

export interface ExtractCalls {
  /** The name of the one table that is chosen, as in SQL. */
  'extract.tableName': Call<Selection, string | null>;
  /** The child tables that would come with `withChildren`. */
  'extract.omittedChildren': Call<ExtractRequest, string[]>;
  /** The foreign keys that would be left out, and the tables that would come with `withReferenced`. */
  'extract.omittedKeys': Call<ExtractRequest, { keys: string[]; tables: string[] }>;
  /** With `needsList`, flags cannot say it exactly, and the command names a list file at `listPath`. */
  'extract.restoreCommand': Call<
    { request: ExtractRequest; listPath?: string },
    { command: string; needsList: boolean }
  >;
}

export interface ExtractOutputs {
  'extract.sql': ExtractRequest;
  'extract.restoreList': ExtractRequest;
}
