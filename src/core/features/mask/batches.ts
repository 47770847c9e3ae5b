import { copyOf, fromUtf8, toUtf8 } from '../../base/bytes.ts';
import { hasStrayByte, NULL_FIELD, toCell, toField } from '../../rows/copy-text.ts';
import type { Cell } from '../../rows/row.ts';
import { withinStringLimit } from '../../rows/string-limit.ts';
import type { Originals } from './originals.ts';

/** What happens to the cells of one column that are not NULL. */
export interface CellAction {
  change?: (cell: string) => Cell | void;
  /** Hears of each cell that holds an original. */
  onLeak?: () => void;
}

/**
 * Applies an action to each column of a raw batch. Cells that are only checked get no string of their own unless
 * they have an escape, as they are most of a dump.
 */
export function transformBatch(
  bytes: Uint8Array,
  actions: readonly (CellAction | undefined)[],
  originals: Originals,
): Uint8Array {
  const last = actions.findLastIndex(Boolean);
  if (last < 0) return copyOf(bytes);
  const text = withinStringLimit(() => fromUtf8(bytes), 'It cannot be masked.');
  const next = (character: string, from: number): number => text.indexOf(character, from) >>> 0;
  let [backslash, percent] = [next('\\', 0), next('%', 0)];
  let result = '';
  let copied = 0;

  for (let start = 0; start < text.length;) {
    const lineEnd = text.indexOf('\n', start);
    for (let column = 0, end; column <= last; column++, start = end + 1) {
      end = column === actions.length - 1 ? lineEnd : text.indexOf('\t', start);
      const action = actions[column];
      if (!action || (end - start === 2 && text.startsWith(NULL_FIELD, start))) continue;
      if (action.change) {
        const field = text.slice(start, end);
        const cell = toCell(field)!;
        const changed = action.change(cell);
        if (changed === undefined || changed === cell) continue;
        result +=
          text.slice(copied, start) + (hasStrayByte(field) ? withStrayBytes(changed) : toField(changed));
        copied = end;
        continue;
      }
      if (backslash < start) backslash = next('\\', start);
      if (percent < start) percent = next('%', start);
      const hasEscape = backslash < end || percent < end;
      if (hasEscape ? originals.isIn(toCell(text.slice(start, end))!) : originals.find(text, start, end))
        action.onLeak!();
    }
    start = lineEnd + 1;
  }
  // A writer may hand the memory of a piece back to the decoder, which other batches share.
  return copied === 0 ? copyOf(bytes) : toUtf8(result + text.slice(copied));
}

/** A cell spells a byte that is not text as `\xNN`, and what a mask leaves of it must stay that byte. */
function withStrayBytes(cell: Cell): string {
  return toField(cell).replace(/\\(\\x[89a-f][\da-f])/gi, '$1');
}
