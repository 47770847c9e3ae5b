import { fromRaw, KiB, toRaw, type Raw } from '../../base/bytes.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { splitLines } from '../../rows/copy-text.ts';
import { inKeyOrder, type RowMatcher, type UnmatchedRow } from './matcher.ts';
import type { DiffHost } from './model.ts';

/** Each run holds one block in memory while the runs are merged. */
const BLOCK = 64 * KiB;
const BATCH_ROWS = 512;

/** A letter and a number come first: the age and the copies, or `e` and the length of an edit. */
function formatRow({ age, copies, edit, line }: UnmatchedRow): Raw {
  return edit === undefined ? `${age[0]}${copies}\t${line}\n` : `e${edit.length}\t${edit}${line}\n`;
}

function parseRow(text: Raw, matcher: RowMatcher): UnmatchedRow {
  const start = text.indexOf('\t') + 1;
  const number = Number(text.slice(1, start - 1));
  if (text[0] === 'e')
    return matcher.row('old', text.slice(start + number), 1, text.slice(start, start + number));
  return matcher.row(text[0] === 'o' ? 'old' : 'new', text.slice(start), number);
}

/** Reads one sorted stretch of the temporary file. */
class Run {
  /** Where each of its blocks starts, and where the last one ends. */
  readonly offsets: number[];
  /** Those of the current block, last first. */
  rows: UnmatchedRow[] = [];
  private block = 0;

  constructor(offset: number) {
    this.offsets = [offset];
  }

  async refill(file: ByteSource, matcher: RowMatcher): Promise<void> {
    const [start, end] = [this.offsets[this.block], this.offsets[++this.block]];
    if (end === undefined) return;
    const lines = splitLines(toRaw(await readAt(file, start!, end - start!)));
    this.rows = lines.reverse().map((line) => parseRow(line, matcher));
  }
}

/** An external merge sort, for more rows than memory holds. */
export async function* sortOnDisk(
  batches: AsyncIterable<UnmatchedRow[]>,
  matcher: RowMatcher,
  host: DiffHost,
  job: Job,
): AsyncGenerator<UnmatchedRow[]> {
  const written: Run[] = [];
  let total = 0;
  async function* blocks(): ByteStream {
    let offset = 0;
    for await (const rows of batches) {
      const run = new Run(offset);
      written.push(run);
      total += rows.length;
      // Taking rows off the end frees each as it is written.
      rows.sort(inKeyOrder).reverse();
      while (rows.length > 0) {
        let text = '';
        for (let row; text.length < BLOCK && (row = rows.pop());) text += formatRow(row);
        run.offsets.push((offset += text.length));
        yield fromRaw(text);
      }
    }
  }

  const file = await host.spool(blocks());
  try {
    /** By their next rows, the first last. */
    const runs: Run[] = [];
    const requeue = (run: Run): void => {
      const next = run.rows.at(-1);
      let at = runs.length;
      while (next && at > 0 && inKeyOrder(runs[at - 1]!.rows.at(-1)!, next) < 0) at--;
      if (next && at === runs.length) runs.push(run);
      else if (next) runs.splice(at, 0, run);
    };
    for (const run of written) {
      await run.refill(file, matcher);
      requeue(run);
    }
    for (let done = 0; runs.length > 0;) {
      const sorted: UnmatchedRow[] = [];
      let size = 0;
      for (let run; sorted.length < BATCH_ROWS && size < 4 * BLOCK && (run = runs.pop()); requeue(run)) {
        const row = run.rows.pop()!;
        sorted.push(row);
        size += row.line.length;
        if (run.rows.length === 0) await run.refill(file, matcher);
      }
      await yieldToForeground(job);
      job.onProgress?.({ task: 'Matching rows', done: (done += sorted.length), total, unit: 'rows' });
      yield sorted;
    }
  } finally {
    await file.close();
  }
}
