import type { Entry } from '../archive/entry.ts';
import { TocEntry } from '../archive/toc-entry.ts';
import { Slot, SLOTS, suitsKernel, type TocPage } from '../archive/toc-page.ts';
import { copyOf, fromRaw, type Raw } from '../base/bytes.ts';
import { withArrays } from '../codec/wasm/kernel.ts';
import { oneLine } from './comments.ts';

const LISTED = Int32Array.of(Slot.catalogOid, Slot.oid, Slot.type, Slot.schema, Slot.tag, Slot.owner);
/** In entries. The kernel needs a copy of their whole page. */
const WORTH_A_KERNEL = 100;

export function linesOf(entries: readonly Entry[], verbose = false): Uint8Array {
  return fromRaw(entries.map((entry) => lineOf(entry) + (verbose ? dependencyLineOf(entry) : '')).join(''));
}

export function linesOfRows(page: TocPage, rows: Int32Array): Uint8Array {
  if (rows.length >= WORTH_A_KERNEL && suitsKernel(page.stored.length)) return linesInKernel(page, rows);
  return linesOf(Array.from(rows, (row) => new TocEntry(page, row)));
}

function lineOf(entry: Entry): Raw {
  const oids = `${entry.raw('catalogOid') ?? 0} ${entry.raw('oid') ?? 0}`;
  const name = `${entry.raw('schema') ?? '-'} ${entry.raw('tag') ?? ''} ${entry.raw('owner') ?? ''}`;
  return `${oneLine(`${entry.id}; ${oids} ${entry.type} ${name}`)}\n`;
}

function dependencyLineOf({ dependencies }: Entry): Raw {
  return dependencies.length > 0 ? `;\tdepends on: ${dependencies.join(' ')}\n` : '';
}

/** Copies from the bytes of the TOC: joining the strings of 100,000 lines takes several times as long. */
function linesInKernel({ stored, positions }: TocPage, rows: Int32Array): Uint8Array {
  // A line is shorter than its entry.
  return withArrays([stored, positions, rows, LISTED], stored.length, ({ run, memory }, addresses) => {
    const [storedAt = 0, positionsAt = 0, rowsAt = 0, listed = 0, out = 0] = addresses;
    const end = run.listEntries(
      storedAt,
      positionsAt,
      SLOTS,
      rowsAt,
      rowsAt + rows.byteLength,
      listed,
      listed + LISTED.byteLength,
      Slot.schema,
      out,
    );
    return copyOf(memory.subarray(out, end));
  });
}
