import type { Entry } from '../archive/entry.ts';
import { Slot, suitsKernel, TocEntry, type TocPage } from '../archive/toc-entry.ts';
import { copyOf, fromRaw, type Raw } from '../base/bytes.ts';
import { withArrays } from '../codec/wasm/kernel.ts';
import { oneLine } from './comments.ts';

const LISTED = Int32Array.of(Slot.catalogOid, Slot.oid, Slot.type, Slot.schema, Slot.tag, Slot.owner);
/** In entries. The kernel needs a copy of their whole page. */
const WORTH_A_KERNEL = 100;

/** The lines of some entries of one page, in one piece. */
export function listLines(entries: readonly Entry[], verbose: boolean): Uint8Array {
  const page = pageOf(entries[0]);
  if (page && !verbose && entries.length >= WORTH_A_KERNEL && suitsKernel(page.stored.length))
    return linesInKernel(page, entries as TocEntry[]);
  return fromRaw(entries.map((entry) => lineOf(entry) + (verbose ? dependencyLineOf(entry) : '')).join(''));
}

export function pageOf(entry: Entry | undefined): TocPage | undefined {
  return entry instanceof TocEntry ? entry.page : undefined;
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
function linesInKernel({ stored, positions }: TocPage, entries: readonly TocEntry[]): Uint8Array {
  const pairs = new Int32Array(2 * entries.length);
  for (let at = 0; at < entries.length; at++) {
    pairs[2 * at] = entries[at]!.id;
    pairs[2 * at + 1] = entries[at]!.row;
  }
  // A line is shorter than its entry.
  return withArrays([stored, positions, pairs, LISTED], stored.length, ({ run, memory }, addresses) => {
    const [storedAt = 0, rows = 0, pairsAt = 0, slots = 0, out = 0] = addresses;
    const end = run.listEntries(
      storedAt,
      rows,
      pairsAt,
      pairsAt + pairs.byteLength,
      slots,
      slots + LISTED.byteLength,
      Slot.schema,
      out,
    );
    return copyOf(memory.subarray(out, end));
  });
}
