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

/** pg_dump counts ids up from 1, so as a rule a flag for each takes little room, and is far quicker than a map. */
function idsAreSurelyUnique(entries: readonly TocEntry[]): boolean {
  const seen = new Uint8Array(16 * entries.length + 100_000);
  return entries.every(({ id }) => seen[id]!++ === 0);
}

/** A block is found by its id, so data keeps the id, unless there is no telling whose the block is. */
function mendIds(entries: readonly TocEntry[]): TocEntry[] {
  if (idsAreSurelyUnique(entries)) return [];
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
