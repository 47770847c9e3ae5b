import { MiB } from '../../core/base/bytes.ts';
import { throwIfCancelled, type Job } from '../../core/base/job.ts';
import type { Page, PageRequest } from '../../protocol/rows.ts';
import type { RowSet, WholePage } from './row-set.ts';
import { truncateCell } from './values.ts';

const FIRST_STEP = 2;
const MAX_ROWS = 4096;
const MAX_TEXT = 2 * MiB;

/** Whole rows, a few at a time where they are large: a screenful of files in `bytea` may not fit in memory. */
export async function* readInSteps(
  set: RowSet,
  start: number,
  end: number,
  job: Job,
): AsyncGenerator<WholePage> {
  for (let row = start, step = FIRST_STEP; row < end;) {
    throwIfCancelled(job);
    const wanted = Math.min(step, end - row);
    const page = await set.page(row, wanted, job);
    yield page;
    if (page.rows.length < wanted) return;
    row += wanted;
    const text = page.rows.flat().reduce((sum, cell) => sum + (cell?.length ?? 0) + 1, 1);
    step = Math.min(Math.ceil((wanted * MAX_TEXT) / text), wanted * 32, MAX_ROWS);
  }
}

export async function readPage(set: RowSet, request: PageRequest, job: Job): Promise<Page> {
  const { start, count, firstColumn, columns } = request;
  const page: Page = { rows: [] };
  for await (const step of readInSteps(set, start, Math.min(start + count, set.pageable), job)) {
    page.rows.push(
      ...step.rows.map((row) => row.slice(firstColumn, firstColumn + columns).map(truncateCell)),
    );
    if (step.sourceRows) (page.sourceRows ??= []).push(...step.sourceRows);
    if (step.changes) (page.changes ??= []).push(...step.changes);
    if (step.origins) (page.origins ??= []).push(...step.origins);
  }
  return page;
}
