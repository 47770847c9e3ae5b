import type { ScriptSettings, Widening } from '../core/script/settings.ts';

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
