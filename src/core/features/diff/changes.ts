import { fromRaw, KiB, NO_BYTES, toRaw, type Raw } from '../../base/bytes.ts';
import { throwIfCancelled, type Job } from '../../base/job.ts';
import { partitionPoint } from '../../base/lists.ts';
import { collect, type ByteStream } from '../../base/streams.ts';
import { memorySource, readAt } from '../../io/source.ts';
import { rawToText, splitLines } from '../../rows/copy-text.ts';
import { editBetween, versionsOf, type RowMatcher, type UnmatchedRow } from './matcher.ts';
import { AGES, type ChangeLine, type Counts, type DiffHost, type Pair, type RowChanges } from './model.ts';

type Kind = ChangeLine['kind'];

/** Batches of rows, in the order of their keys. */
export type SortedRows = AsyncIterable<UnmatchedRow[]> | UnmatchedRow[][];

const PAGE = 256 * KiB;
/** A page can stand for more, as the copies of a row are one line of it. */
const MAX_LINES = 8192;

export function lineCount({ added, removed, changed }: Counts): number {
  return added + removed + 2 * changed;
}

/** Of rows with one id, what is left when equal rows that were too far apart to meet have cancelled. Old ones first. */
function surplusOf(rows: UnmatchedRow[], matcher: RowMatcher): UnmatchedRow[] {
  const [first, second] = rows;
  if (!second) return rows;
  if (rows.length === 2 && !matcher.areEqual(first!, second))
    return first!.age === 'old' ? rows : rows.reverse();
  const byValue = new Map<Raw, Partial<Pair<UnmatchedRow>>>();
  for (const row of rows) {
    const value = matcher.normalized(row.line);
    const sides = byValue.get(value) ?? {};
    sides[row.age] = { ...row, copies: row.copies + (sides[row.age]?.copies ?? 0) };
    byValue.set(value, sides);
  }
  return AGES.flatMap((age) =>
    [...byValue.values()].flatMap((sides) => {
      const copies = ((sides.old?.copies ?? 0) - (sides.new?.copies ?? 0)) * (age === 'old' ? 1 : -1);
      return copies > 0 ? { ...sides[age]!, copies } : [];
    }),
  );
}

/** The changes of one table, as pages of text. A line is the first letter of its kind, its copies or edit, and the row. */
export class ChangeList implements RowChanges {
  added = 0;
  removed = 0;
  changed = 0;
  private stored = memorySource(NO_BYTES);
  /** Where each page starts, in bytes and in lines, and where the last one ends. */
  private readonly marks = [{ offset: 0, line: 0 }];
  private page = '';

  constructor(private readonly matcher: RowMatcher) {}

  /** Takes all unmatched rows in the order of their keys. Without a host to spool them, the pages stay in memory. */
  async fill(sorted: SortedRows, host?: DiffHost): Promise<this> {
    const pages = this.pages(sorted);
    this.stored = host
      ? await host.spool(pages)
      : memorySource(await collect(pages, Infinity, 'The changes'));
    return this;
  }

  private async *pages(sorted: SortedRows): ByteStream {
    let group: UnmatchedRow[] = [];
    for await (const rows of sorted) {
      for (const row of rows) {
        if (row.id !== group[0]?.id) {
          this.add(group);
          group = [];
          if (this.page.length >= PAGE) yield this.endPage();
        }
        group.push(row);
      }
    }
    this.add(group);
    yield this.endPage();
  }

  async lines(start: number, count: number, wanted?: readonly Kind[]): Promise<ChangeLine[]> {
    const end = Math.min(start + count, lineCount(this));
    if (start >= end) return [];
    const first = this.marks[this.pageOf(start)]!;
    const length = this.marks[this.pageOf(end - 1) + 1]!.offset - first.offset;
    const text = toRaw(await readAt(this.stored, first.offset, length));
    const width = this.matcher.shape.normalizers.length;
    const lines: ChangeLine[] = [];
    let position = first.line;
    for (const line of splitLines(text)) {
      const tab = line.indexOf('\t');
      const from = position;
      if (line[0] === 'c') {
        position += 2;
        if (position <= start || from >= end || (wanted && !wanted.includes('old'))) continue;
        const [before, after] = versionsOf(rawToText(line.slice(tab + 1)));
        if (from >= start) lines.push({ kind: 'old', fields: before });
        if (position <= end) lines.push({ kind: 'new', fields: after });
        continue;
      }
      const kind = line[0] === 'a' ? 'added' : 'removed';
      position += Number(line.slice(1, tab));
      if (wanted && !wanted.includes(kind)) continue;
      for (let at = Math.max(from, start); at < position && at < end; at++)
        lines.push({ kind, fields: width > 0 ? rawToText(line.slice(tab + 1)).split('\t') : [] });
    }
    return lines;
  }

  endOfPage(line: number): number {
    return this.marks[this.pageOf(line) + 1]!.line;
  }

  /**
   * Two rows are one changed row only if they alone have their key: a dump can hold duplicates of a key that only
   * the other declares.
   */
  private add(group: UnmatchedRow[]): void {
    const [only] = group;
    if (group.length === 1 && only!.edit !== undefined) return this.addChanged(only!.line, only!.edit);
    const rows = surplusOf(
      group.flatMap((row) => this.matcher.expand(row)),
      this.matcher,
    );
    const [before, after] = rows;
    if (rows.length === 2 && before!.age !== after!.age && before!.copies + after!.copies === 2)
      return this.addChanged(before!.line, editBetween(before!.line, after!.line));
    for (const { age, copies, line } of rows) {
      const kind = age === 'old' ? 'removed' : 'added';
      this[kind] += copies;
      this.page += `${kind[0]}${copies}\t${line}\n`;
    }
  }

  private addChanged(line: Raw, edit: Raw): void {
    this.changed++;
    this.page += `c\t${edit}\t${line}\n`;
  }

  private endPage(): Uint8Array {
    const bytes = fromRaw(this.page);
    this.page = '';
    this.marks.push({ offset: this.marks.at(-1)!.offset + bytes.length, line: lineCount(this) });
    return bytes;
  }

  private pageOf(line: number): number {
    return partitionPoint(this.marks, (mark) => mark.line <= line) - 1;
  }
}

export interface RowChange {
  before?: string[];
  after?: string[];
}

/** The changes in order, a page at a time: all, or those of one kind. */
export async function* eachChange(
  changes: RowChanges,
  job: Job,
  only?: keyof Counts,
  lines = { start: 0, end: Infinity },
): AsyncGenerator<RowChange[]> {
  const wanted = only && (only === 'changed' ? AGES : [only]);
  let before: string[] | undefined;
  for (let start = lines.start, end; start < Math.min(lineCount(changes), lines.end); start = end) {
    throwIfCancelled(job);
    end = Math.min(changes.endOfPage(start), start + MAX_LINES, lines.end);
    const batch: RowChange[] = [];
    for (const { kind, fields } of await changes.lines(start, end - start, wanted)) {
      if (kind === 'old') before = fields;
      else if (kind === 'removed') batch.push({ before: fields });
      else batch.push({ before: kind === 'new' ? before : undefined, after: fields });
    }
    yield batch;
  }
}
