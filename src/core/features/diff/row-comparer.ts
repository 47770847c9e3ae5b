import { fromRaw } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { isDamage, type DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { Column } from '../../catalog/model.ts';
import { joinLines } from '../../rows/copy-text.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { bytesWithoutTags } from '../../rows/lossless.ts';
import type { RawBatch } from '../../rows/row.ts';
import { ChangeList, type SortedRows } from './changes.ts';
import { inKeyOrder, RowMatcher, type RowShape, type UnmatchedRow } from './matcher.ts';
import {
  AGES,
  both,
  type Age,
  type ComparedRows,
  type DataDifference,
  type DataSubject,
  type DiffHost,
  type Pair,
  type RowChanges,
  type UncomparedRows,
} from './model.ts';
import { sortOnDisk } from './sort.ts';
import { memoryOf, unmatchedRows } from './unmatched.ts';

type Batch = Pick<RawBatch, 'bytes' | 'count'>;

/** Rows to compare, which need not be a table's. */
export interface RowPlan
  extends RowShape, Pick<ComparedRows, 'tables' | 'columns' | 'ignored' | 'lossless' | 'disregarded'> {
  subject: DataSubject;
  filters?: Pair<RowFilter>;
  read: (age: Age, job: Job) => AsyncIterable<Batch> | Iterable<Batch>;
}

/** However much earlier tables have kept, this share of the memory is left for the next. */
const MIN_SHARE = 1 / 16;

export function unreadable(subject: DataSubject, side: Age, error: DumpError): UncomparedRows {
  const status = isDamage(error) ? 'damaged' : 'incomparable';
  const reason = `${isDamage(error) ? 'Damaged' : 'Not readable'} in the ${side} dump: ${error.describe()}`;
  return { ...subject, status, side, reason, error };
}

/** Compares one set of rows after another, within one budget of memory and behind one progress bar. */
export class RowComparer {
  private held = 0;
  private finishedBytes = 0;

  constructor(
    readonly host: DiffHost,
    readonly job: Job,
    private readonly totalBytes: number | undefined,
  ) {}

  /** A job for each side that reports as part of the whole. */
  jobsFor({ schema, name }: DataSubject): Pair<Job> {
    const task = `Comparing ${schema ? `${schema}.${name}` : name.toLowerCase()}`;
    return both(() => {
      let reported = 0;
      const onProgress = ({ done }: { done: number }): void => {
        // The count starts again with each entry.
        this.finishedBytes += done >= reported ? done - reported : done;
        reported = done;
        this.job.onProgress?.({ task, done: this.finishedBytes, total: this.totalBytes });
      };
      return { signal: this.job.signal, onProgress };
    });
  }

  async compare(plan: RowPlan): Promise<DataDifference> {
    const { subject, read, tables, columns, ignored, disregarded, key, lossless } = plan;
    const matcher = new RowMatcher(plan);
    const jobs = this.jobsFor(subject);
    const rows = { old: 0, new: 0 };
    let fault: UncomparedRows | undefined;
    async function* stream(age: Age): ByteStream {
      try {
        for await (const { bytes, count } of read(age, jobs[age])) {
          rows[age] += count;
          yield bytes;
        }
      } catch (error) {
        if (spoilsOneTable(error)) fault = unreadable(subject, age, error);
        throw error;
      }
    }
    try {
      const changes = await this.changesOf(both(stream), matcher, plan);
      const differing = matcher.differing.bind(matcher);
      const facts = { tables, columns, ignored, disregarded, key, lossless };
      return { ...subject, ...facts, status: 'compared', rows, changes, differing };
    } catch (error) {
      if (fault) return fault;
      throw error;
    }
  }

  /** For rows that are no table's. Their first column is their key. */
  compareList(
    subject: DataSubject,
    columns: readonly Column[],
    read: RowPlan['read'],
  ): Promise<DataDifference> {
    const normalizers = columns.map(() => undefined);
    return this.compare({ subject, columns, ignored: { old: [], new: [] }, normalizers, key: [0], read });
  }

  private async changesOf(
    streams: Pair<ByteStream>,
    matcher: RowMatcher,
    { filters, lossless }: RowPlan,
  ): Promise<RowChanges> {
    const { host, job } = this;
    const chosen = (sorted: SortedRows): SortedRows =>
      filters ? passingRows(sorted, matcher, filters, lossless, job) : sorted;
    const changes = new ChangeList(matcher);
    const memory = Math.max(host.memory - this.held, host.memory * MIN_SHARE);
    const batches = unmatchedRows(streams, matcher, memory, job);
    let next = await batches.next();
    const memoryUsed = next.value.reduce((sum, row) => sum + memoryOf(row), 0);
    if (next.done && (memoryUsed === 0 || this.held + memoryUsed <= 2 * host.memory)) {
      this.held += memoryUsed;
      return changes.fill(chosen([next.value.sort(inKeyOrder)]));
    }
    async function* all(): AsyncGenerator<UnmatchedRow[]> {
      for (; !next.done; next = await batches.next()) yield next.value;
      yield next.value;
    }
    return changes
      .fill(chosen(sortOnDisk(all(), matcher, host, job)), host)
      .finally(() => batches.return([]));
  }
}

/** Of rows in the order of their keys, keeps those of which any with the same key passes its dump's filter. */
async function* passingRows(
  sorted: SortedRows,
  matcher: RowMatcher,
  filters: Pair<RowFilter>,
  lossless: Encoding | undefined,
  job: Job,
): AsyncGenerator<UnmatchedRow[]> {
  async function passing(rows: UnmatchedRow[]): Promise<UnmatchedRow[]> {
    const ids = new Set<string>();
    for (const age of AGES) {
      const own = rows.flatMap((row) => matcher.expand(row)).filter((row) => row.age === age);
      const bytes = bytesWithoutTags(fromRaw(joinLines(own.map(({ line }) => line))), lossless);
      for (const at of (await filters[age](bytes, job)).positions) ids.add(own[at]!.id);
    }
    return rows.filter(({ id }) => ids.has(id));
  }
  // The rows of the last key may go on in the next batch.
  let waiting: UnmatchedRow[] = [];
  for await (const batch of sorted) {
    const rows = waiting.concat(batch);
    waiting = rows.splice(rows.findLastIndex(({ id }) => id !== rows.at(-1)!.id) + 1);
    yield await passing(rows);
  }
  yield await passing(waiting);
}
