import type { Archive } from '../../archive/archive.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { withoutTags } from '../../rows/lossless.ts';
import { eachChange, type RowChange } from '../diff/changes.ts';
import type { ComparedRows } from '../diff/model.ts';
import { checkedStart } from './dump-rows.ts';
import { findDeleted } from './find-deleted.ts';
import { updatableColumns } from './find-updated.ts';
import type { RowSource, Undo } from './model.ts';

/** Some of the differences between two dumps in one table. */
export interface ChosenChanges {
  /** The old dump. */
  archive: Archive;
  rows: ComparedRows;
  /** Only the rows that have a line in this stretch of the list. */
  lines?: { start: number; end?: number };
}

async function* changesOf(
  { rows, lines }: ChosenChanges,
  kind: 'changed' | 'removed',
  job: Job,
): AsyncGenerator<RowChange[]> {
  const { changes } = rows;
  let { start = 0, end = Infinity } = lines ?? {};
  // A changed row is two lines.
  if (start > 0 && (await changes.lines(start, 1))[0]?.kind === 'new') start--;
  if (end < Infinity && (await changes.lines(end, 1))[0]?.kind === 'new') end++;
  yield* eachChange(changes, job, kind, { start, end });
}

/** How many of the rows were removed, and how many changed in each column. */
export async function countChanges(
  chosen: ChosenChanges,
  job: Job,
): Promise<{ removed: number; changed: Map<string, number> }> {
  const { rows } = chosen;
  const counts = { removed: 0, changed: new Map<string, number>() };
  for await (const batch of changesOf(chosen, 'removed', job)) counts.removed += batch.length;
  for await (const batch of changesOf(chosen, 'changed', job)) {
    for (const at of batch.flatMap(({ before, after }) => rows.differing(before!, after!))) {
      const { name } = rows.columns[at]!;
      counts.changed.set(name, (counts.changed.get(name) ?? 0) + 1);
    }
  }
  return counts;
}

/** Takes the rows that the new dump lacks for those that a DELETE named. */
export async function undoRemovals(chosen: ChosenChanges, job: Job): Promise<Undo> {
  const { columns, key, tables, lossless } = chosen.rows;
  const isKeyed = key.length > 0 && key.every((at) => columns[at]!.notNull);
  const positions = isKeyed ? key : [...columns.keys()];
  const lines = new Set<string>();
  for await (const batch of changesOf(chosen, 'removed', job))
    for (const { before } of batch)
      lines.add(withoutTags(positions.map((at) => before![at]).join('\t'), lossless));
  const having = { columns: positions.map((at) => columns[at]!.name), lines };
  return findDeleted(chosen.archive, { table: tables!.old, withChildren: false, having }, job);
}

/** Puts back the old value of each changed cell of these columns, if it still has the new dump's value. */
export async function undoChanges(chosen: ChosenChanges, names: readonly string[], job: Job): Promise<Undo> {
  const { archive, rows } = chosen;
  const { table } = await checkedStart(archive, { table: rows.tables!.old }, job);
  const columns = updatableColumns(table, names);
  const positionOf = (name: string): number => {
    const position = rows.columns.findIndex((column) => column.name === name);
    if (position >= 0) return position;
    throw new DumpError(
      'unsupported',
      `The new dump has no column "${name}", which is needed to find the rows.`,
    );
  };
  const updated = columns.map(positionOf);
  async function* affected(reading: Job): AsyncGenerator<RowChange[]> {
    for await (const batch of changesOf(chosen, 'changed', reading))
      yield batch.filter(({ before, after }) =>
        rows.differing(before!, after!).some((at) => updated.includes(at)),
      );
  }
  const source: RowSource = {
    table,
    counts: { chosen: 0, cascade: 0, link: 0 },
    async *read(loaded, reading) {
      const positions = loaded.map(positionOf);
      for await (const batch of affected(reading)) {
        const fields = batch.map(({ before, after }) => [
          ...positions.map((at) => before![at]!),
          ...updated.map((at) => after![at]!),
        ]);
        yield { role: 'chosen', rows: fields };
      }
    },
  };
  for await (const batch of affected(job)) source.counts.chosen += batch.length;
  return {
    archive,
    change: { kind: 'columns', table, columns, ifNow: [], hasNewValues: true },
    sources: source.counts.chosen > 0 ? [source] : [],
    lossless: rows.lossless,
    notices: [],
  };
}
