import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { fromUtf8 } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { decodeFields, pickColumns, splitLines } from '../../rows/copy-text.ts';
import { bytesWithoutTags, losslessEncoding } from '../../rows/lossless.ts';
import type { RawBatch } from '../../rows/row.ts';
import { RowScan } from '../../rows/scan.ts';
import { positionsOf } from '../subset/keys.ts';
import { checkConditions, Chooser, type Start } from '../subset/start.ts';
import { loadWhole } from '../subset/subset.ts';
import { TakenRows } from '../subset/taken-rows.ts';
import { ROLES, type Role, type RowSource } from './model.ts';
import { hasIdentity } from './tables.ts';

export interface UndoStart extends Start {
  /** Only the rows whose fields in these columns, joined by tabs, are one of these lines. */
  having?: { columns: readonly string[]; lines: ReadonlySet<string> };
}

/** Picks the rows to start from, and remembers which they were. */
export class UndoChooser extends Chooser {
  private readonly picked = new Map<Entry, TakenRows>();

  constructor(
    private readonly dump: Archive,
    private readonly from: UndoStart,
  ) {
    super(dump, from);
  }

  override async choose(batch: RawBatch, job: Job): Promise<number[]> {
    const { table, having } = this.from;
    const lines = having && linesOf(table, batch, having.columns);
    const passed = await super.choose(batch, job);
    const chosen = lines ? passed.filter((at) => having.lines.has(lines[at]!)) : passed;
    const { entry } = batch.origin;
    const rows = this.picked.get(entry) ?? noRowsOf(this.dump, entry);
    for (const at of chosen) rows.add(batch.firstRow + at);
    this.picked.set(entry, rows);
    return chosen;
  }

  rowsOf(entry: Entry): TakenRows | undefined {
    return this.picked.get(entry);
  }
}

function noRowsOf(archive: Archive, entry: Entry, lossless?: Encoding): TakenRows {
  return new TakenRows(archive, catalogOf(archive).tableOf(entry)!, entry, lossless, { left: 0 });
}

function linesOf(table: Table, batch: RawBatch, columns: readonly string[]): string[] {
  return splitLines(fromUtf8(pickColumns(batch.bytes, positionsOf(table, batch.columns, columns))));
}

/** Checks the start. As an UPDATE or DELETE does, it reaches the tables that inherit, unless it says otherwise. */
export async function checkedStart(archive: Archive, given: UndoStart, job: Job): Promise<UndoStart> {
  await loadWhole(archive, job);
  const start = { withChildren: true, ...given };
  const { table, places } = start;
  if (!table.definition) {
    throw new DumpError(
      'unsupported',
      `The dump has no definition of ${table.qualifiedName}, and so no keys.`,
      {
        hint: 'Use a dump that holds the schema too.',
      },
    );
  }
  await checkConditions(archive, start, job);
  if (!places || hasIdentity(table)) return start;

  // Equal rows cannot be told apart in a live table, so one of them stands for all.
  const chooser = new Chooser(archive, start);
  const having = { columns: storedColumns(table).map(({ name }) => name), lines: new Set<string>() };
  await takeRows(archive, chooser.entries, job, async (batch) => {
    const chosen = await chooser.choose(batch, job);
    const lines = chosen.length > 0 ? linesOf(table, batch, having.columns) : [];
    for (const at of chosen) having.lines.add(lines[at]!);
    return [];
  });
  return { ...start, places: undefined, having };
}

/** Reads entries to their ends, and keeps the rows at the positions that `choose` gives. */
export async function takeRows(
  archive: Archive,
  entries: readonly Entry[],
  job: Job,
  choose: (batch: RawBatch) => Promise<number[]> | number[],
): Promise<TakenRows[]> {
  const lossless = losslessEncoding(archive);
  const parts: TakenRows[] = [];
  for (const entry of entries) {
    const taken = noRowsOf(archive, entry, lossless);
    for await (const batch of new RowScan(archive, entry, { ...job, ahead: true, lossless }).batches()) {
      await yieldToForeground(job);
      taken.columns = batch.columns;
      const chosen = await choose({ ...batch, bytes: bytesWithoutTags(batch.bytes, lossless) });
      for (const at of chosen) taken.add(batch.firstRow + at);
    }
    if (taken.count > 0) parts.push(taken);
  }
  return parts;
}

/** The rows in `chosen` have that role, and the others `role`. */
export function sourceOf(taken: TakenRows, role: Role, chosen?: TakenRows): RowSource {
  const { table } = taken;
  const counts = { chosen: chosen?.count ?? 0, cascade: 0, link: 0 };
  counts[role] += taken.count - counts.chosen;
  return {
    table,
    counts,
    async *read(columns, job) {
      const positions = positionsOf(table, taken.columns, columns);
      let row = -1;
      for await (const bytes of taken.read(job)) {
        const byRole: Record<Role, string[][]> = { chosen: [], cascade: [], link: [] };
        for (const fields of decodeFields(bytes, taken.columns.length)) {
          while (!taken.has(++row));
          byRole[chosen?.has(row) ? 'chosen' : role].push(positions.map((at) => fields[at]!));
        }
        for (const one of ROLES) if (byRole[one].length > 0) yield { role: one, rows: byRole[one] };
      }
    },
  };
}
