import type { Raw } from '../../base/bytes.ts';

// Most changes are to a few fields, so the new version of a row is kept as an edit of the old: the position of the
// first field that differs, the number of fields up to the last that does, and those fields. Tabs part them all.

export function endOfField(line: Raw, start: number): number {
  const end = line.indexOf('\t', start);
  return end < 0 ? line.length : end;
}

export function editBetween(before: Raw, after: Raw): Raw {
  let first = 0;
  let start = 0;
  let endBefore = endOfField(before, 0);
  let endAfter = endOfField(after, 0);
  const nextField = (): void => {
    endBefore = endOfField(before, endBefore + 1);
    endAfter = endOfField(after, endAfter + 1);
  };
  for (
    ;
    endAfter < after.length && before.slice(start, endBefore) === after.slice(start, endAfter);
    first++
  ) {
    start = endAfter + 1;
    nextField();
  }
  let count = 1;
  for (; before.slice(endBefore) !== after.slice(endAfter); count++) nextField();
  // Joining copies the fields, where a slice would keep the whole line in memory.
  return [first, count, after.slice(start, endAfter)].join('\t');
}

/** The fields of both versions, from an edit that is followed by a tab and the old row. */
export function versionsOf(edited: string): [before: string[], after: string[]] {
  const parts = edited.split('\t');
  const [first, count] = [Number(parts[0]), Number(parts[1])];
  const before = parts.slice(2 + count);
  const after = before.slice();
  for (let at = 0; at < count; at++) after[first + at] = parts[2 + at]!;
  return [before, after];
}
