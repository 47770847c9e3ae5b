import type { Encoding } from '../../base/encoding.ts';
import { isDamage, type DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import type { RowFilter } from '../../rows/filter.ts';
import type { RawBatch } from '../../rows/row.ts';
import { ChangeList, type SortedRows } from './changes.ts';
import { inKeyOrder, RowMatcher, type RowShape, type UnmatchedRow } from './matcher.ts';
import {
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
import { passingRows } from './row-options.ts';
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
    private readonly host: DiffHost,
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
    const { subject, normalizers, filters, read, ...facts } = plan;
    const matcher = new RowMatcher({ normalizers, key: plan.key });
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
      const changes = await this.changesOf(both(stream), matcher, filters, plan.lossless);
      const differing = matcher.differing.bind(matcher);
      return { ...subject, ...facts, status: 'compared', rows, changes, differing };
    } catch (error) {
      if (fault) return fault;
      throw error;
    }
  }

  private async changesOf(
    streams: Pair<ByteStream>,
    matcher: RowMatcher,
    filters: Pair<RowFilter> | undefined,
    lossless: Encoding | undefined,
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
