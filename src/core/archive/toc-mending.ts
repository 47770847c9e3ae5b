import { DumpError } from '../base/errors.ts';
import type { TocEntry } from './toc-entry.ts';

/**
 * An entry with a changed id or has-data flag still parses, but would hide its data or show another's.
 * Corrects such entries in place, and gives what was wrong.
 */
export function mendEntries(entries: readonly TocEntry[], tocStart: number): DumpError[] {
  const damaged = (entry: TocEntry, message: string): DumpError =>
    new DumpError('corrupt', message, { entry: entry.reference, offset: tocStart });
  return [
    ...mendFlags(entries).map((entry) => damaged(entry, 'The entry is wrong about whether it has data.')),
    ...mendIds(entries).map((entry) => damaged(entry, 'The entry had the id of another, and is renumbered.')),
  ];
}

function hasWrongFlag({ type, hasData, section }: TocEntry): boolean {
  return type === 'TABLE DATA' || type === 'BLOBS' ? !hasData : hasData && section !== 'data';
}

function mendFlags(entries: readonly TocEntry[]): TocEntry[] {
  const wrong = entries.filter(hasWrongFlag);
  for (const entry of wrong) Object.assign(entry, { hasData: !entry.hasData });
  return wrong;
}

/** A block is found by its id, so data keeps the id, unless there is no telling whose the block is. */
function mendIds(entries: readonly TocEntry[]): TocEntry[] {
  const ids = new Int32Array(entries.map(({ id }) => id)).sort();
  if (ids.every((id, at) => id !== ids[at + 1])) return [];
  const byId = new Map<number, TocEntry>();
  const clashing = new Set<TocEntry>();
  let lastId = 0;
  for (const entry of entries) {
    const other = byId.get(entry.id);
    if (other && (other.hasData || !entry.hasData)) clashing.add(entry);
    else byId.set(entry.id, entry);
    if (other && entry.hasData) clashing.add(other);
    lastId = Math.max(lastId, entry.id);
  }
  for (const entry of clashing) Object.assign(entry, { id: ++lastId });
  return [...clashing];
}
