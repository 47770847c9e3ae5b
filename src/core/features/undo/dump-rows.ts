import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { storedColumns } from '../../rows/columns.ts';
import { decodeFields } from '../../rows/copy-text.ts';
import { losslessEncoding } from '../../rows/lossless.ts';
import type { RawBatch } from '../../rows/row.ts';
import { positionsOf } from '../subset/keys.ts';
import { checkConditions, Chooser, fieldsIn, type Start } from '../subset/start.ts';
import { loadWhole } from '../subset/subset.ts';
import { TakenRows, type RowNumbers } from '../subset/taken-rows.ts';
import { ROLES, type Role, type RowSource } from './model.ts';
import { hasIdentity } from './tables.ts';

/** Checks the start. As an UPDATE or DELETE does, it reaches the tables that inherit, unless it says otherwise. */
export async function checkedStart(archive: Archive, given: Start, job: Job): Promise<Start> {
  await loadWhole(archive, job);
  const start = { withChildren: true, ...given };
  const { table, places } = start;
  if (!table.definition) {
    const message = `The dump has no definition of ${table.qualifiedName}, and so no keys.`;
    throw new DumpError('unsupported', message, { hint: 'Use a dump that holds the schema too.' });
  }
  await checkConditions(archive, start, job);
  if (!places || hasIdentity(table)) return start;

  // Equal rows cannot be told apart in a live table, so one of them stands for all.
  const chooser = new Chooser(archive, start);
  const having = { columns: storedColumns(table).map(({ name }) => name), lines: new Set<string>() };
  await takeRows(archive, chooser.entries, job, async (batch) => {
    const chosen = await chooser.choose(batch, job);
    const lines = chosen.length > 0 ? fieldsIn(table, batch, having.columns) : [];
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
    const taken = new TakenRows(archive, catalogOf(archive).tableOf(entry)!, entry, lossless);
    for await (const batch of taken.scan(job))
      for (const at of await choose(taken.untagged(batch))) taken.add(batch.firstRow + at);
    if (taken.count > 0) parts.push(taken);
  }
  return parts;
}

/** The rows in `chosen` have that role, and the others `role`. */
export function sourceOf(taken: TakenRows, role: Role, chosen?: RowNumbers): RowSource {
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
