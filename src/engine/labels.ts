import type { Entry } from '../core/archive/entry.ts';
import type { EntryLabel } from '../protocol/dump.ts';

export function labelOf({ id, type, schema, name, database }: Entry): EntryLabel {
  return { id, type, schema, name, database };
}
