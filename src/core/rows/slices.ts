import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { KiB } from '../base/bytes.ts';
import type { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Column, Table } from '../catalog/model.ts';
import { badRowsError, isOnlyBadRows } from './bad-rows.ts';
import { countOf, rememberCount } from './counts.ts';
import type { RowFilter } from './filter.ts';
import type { Mark, Marks } from './marks.ts';
import { withColumnsOf } from './read.ts';
import type { Origin } from './row.ts';
import { RowScan } from './scan.ts';

/** The rows that an index is over: those of some entries, one after the other, that pass a filter. */
export interface Selection {
  archive: Archive;
  table: Table;
  /** They grow while a plain dump loads. */
  parts: readonly Entry[];
  columns: readonly Column[];
  filter: RowFilter | undefined;
  /** Names the rows that reading has had to leave out, in the first entry that was seen to have any. */
  badRows?: DumpError;
}

/** What a selection keeps of one batch, which may be nothing. */
export interface Slice {
  bytes: Uint8Array;
  count: number;
  /** The place of its first row in the selection. */
  ordinal: number;
  /** The number of the batch's first row, and with a filter, where in the batch these rows were. */
  number: number;
  positions: number[] | undefined;
  origin: Origin;
}

// Small steps put checkpoints close together and make origins exact.
const PAGE_STEP = 64 * KiB;
const PASS_STEP = 256 * KiB;

/** Reads on from a mark. Given `marks`, it is a pass to the end that adds to them and records counts. */
export async function* slicesFrom(
  selection: Selection,
  start: Mark,
  job: Job,
  marks?: Marks,
): AsyncGenerator<Slice> {
  const { archive, table, columns, filter } = selection;
  let { ordinal, number } = start;
  for (let part = start.part; part < selection.parts.length; part++) {
    const entry = selection.parts[part]!;
    const from = part === start.part ? start.from : undefined;
    if (marks && part > marks.last.part) marks.add({ part, ordinal, number });

    let saved = from?.position ?? 0;
    const wantsCheckpoint = (position: number): boolean => {
      const due = position - saved >= marks!.spacing;
      if (due) saved = position;
      return due;
    };
    const pass = marks && { ahead: true, wantsCheckpoint, stepSize: Math.min(PASS_STEP, marks.spacing) };
    const scan = new RowScan(archive, entry, {
      ...job,
      from,
      stepSize: PAGE_STEP,
      skipsBadRows: true,
      ...pass,
    });
    try {
      for await (const batch of scan.batches()) {
        // The pass may be far from its end, and a page must not lack a row in silence.
        if (scan.assembler.bad) selection.badRows ??= badRowsError(entry, scan.assembler.bad);
        const all = withColumnsOf(archive, table, batch, columns).bytes;
        const { bytes, positions } = (await filter?.(all, job)) ?? { bytes: all };
        const count = positions?.length ?? batch.count;
        yield { bytes, count, ordinal, number, positions, origin: batch.origin };
        ordinal += count;
        number += batch.count;
        if (batch.mark) marks?.add({ part, from: batch.mark, ordinal, number });
      }
    } catch (error) {
      if (!isOnlyBadRows(error)) throw error;
      if ((selection.badRows?.details.entry?.id ?? entry.id) === entry.id) selection.badRows = error;
      continue;
    }
    if (marks && (!from || archive.knownExtent(entry)))
      await rememberCount(archive, entry, countOf(archive, entry, scan));
  }
}

/** Goes through the slices of a selection for one caller after another, each of whom can stop it. */
export class SliceCursor {
  /** The slice last read, which the next caller may still want. */
  current: Slice | undefined;
  private readonly stopper = new AbortController();
  private readonly slices: AsyncGenerator<Slice>;

  constructor(
    selection: Selection,
    private readonly start: Mark,
  ) {
    this.slices = slicesFrom(selection, start, { signal: this.stopper.signal });
  }

  /** Whether the row with this ordinal is reached as soon from here as from `mark`. */
  suits(ordinal: number, mark: Mark): boolean {
    const { current, start } = this;
    const reached = current
      ? current.number + (current.positions?.at(-1) ?? current.count) + 1
      : start.number;
    return (current ?? start).ordinal <= ordinal && reached >= mark.number;
  }

  async advance({ signal }: Job): Promise<boolean> {
    const stop = (): void => this.stopper.abort();
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    try {
      const next = await this.slices.next();
      if (!next.done) this.current = next.value;
      return !next.done;
    } finally {
      signal?.removeEventListener('abort', stop);
    }
  }

  close(): void {
    this.slices.return(undefined).catch(() => undefined);
  }
}
