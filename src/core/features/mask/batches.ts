import { fromRaw, toRaw, toUtf8, type Raw } from '../../base/bytes.ts';
import { hasStrayByte, NULL_FIELD, rawSlices, rawToCell, toField } from '../../rows/copy-text.ts';
import { withinStringLimit } from '../../rows/long-row.ts';
import type { Cell } from '../../rows/row.ts';
import type { Originals } from './originals.ts';

/** What happens to the cells of one column that are not NULL. */
export interface CellAction {
  change?: (cell: string) => Cell | void;
  /** Hears of each cell that holds an original. */
  onLeak?: () => void;
}

const PLAIN_FIELD = /^[ -[\]-~]*$/;

type Actions = readonly (CellAction | undefined)[];

/** Applies an action to each column of a raw batch, and gives the new batch, or nothing if no cell has changed. */
export function transformBatch(
  bytes: Uint8Array,
  actions: Actions,
  originals: Originals,
): Uint8Array | undefined {
  if (!actions.some(Boolean)) return undefined;
  return withinStringLimit(() => {
    const slices = [...rawSlices(bytes)];
    const results = slices.map((text) => transformLines(text, actions, originals));
    return results.every((text, at) => text === slices[at]) ? undefined : fromRaw(results.join(''));
  }, 'It cannot be masked.');
}

/** Cells that are only checked are most of a dump, so they are searched in place unless they need decoding first. */
function transformLines(text: Raw, actions: Actions, originals: Originals): Raw {
  const last = actions.findLastIndex(Boolean);
  const { areAddresses, isAscii } = originals;
  /** What makes a cell worth decoding. */
  const special = areAddresses ? /[\\%@]/g : isAscii ? /[\\%]/g : /[\\%\x80-\xff]/g;
  let nextSpecial = -1;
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
        const cell = rawToCell(field)!;
        const changed = action.change(cell);
        if (changed === undefined || changed === cell) continue;
        result += text.slice(copied, start) + fieldFor(changed, field);
        copied = end;
        continue;
      }
      if (nextSpecial < start) {
        special.lastIndex = start;
        nextSpecial = special.test(text) ? special.lastIndex - 1 : text.length;
      }
      const isFound =
        nextSpecial < end
          ? originals.isIn(rawToCell(text.slice(start, end))!)
          : !areAddresses && originals.find(text, start, end);
      if (isFound) action.onLeak!();
    }
    start = lineEnd + 1;
  }
  return result + text.slice(copied);
}

function fieldFor(cell: Cell, original: Raw): Raw {
  if (cell !== null && PLAIN_FIELD.test(cell)) return cell;
  const field = toRaw(toUtf8(toField(cell)));
  // A cell spells a byte that is not text as \xNN, and what a mask leaves of it must stay that byte.
  return hasStrayByte(original) ? field.replace(/\\(\\x[89a-f][\da-f])/gi, '$1') : field;
}
