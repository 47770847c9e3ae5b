import type { Archive } from '../../archive/archive.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { Table } from '../../catalog/model.ts';
import { findColumn, storedColumns } from '../../rows/columns.ts';
import { losslessEncoding } from '../../rows/lossless.ts';
import { SqlReader } from '../../sql/reader.ts';
import { Chooser, type Start } from '../subset/start.ts';
import { checkedStart, sourceOf, takeRows } from './dump-rows.ts';
import type { Undo } from './model.ts';

const OVERWRITES: Notice = {
  code: 'overwrites',
  message: 'Newer values are overwritten too, as no condition says what the live rows must hold.',
};

/** The values that the chosen rows have in the columns `names`. */
export async function findUpdated(
  archive: Archive,
  from: Start,
  names: readonly string[],
  ifNow: readonly string[] = [],
  job: Job = {},
): Promise<Undo> {
  const { table } = from;
  const start = await checkedStart(archive, from, job);
  const columns = updatableColumns(table, names);
  ifNow.forEach(checkCondition);
  const chooser = new Chooser(archive, start);
  const parts = await takeRows(archive, chooser.entries, job, (batch) => chooser.choose(batch, job));
  return {
    archive,
    change: { kind: 'columns', table, columns, ifNow, isWholeTable: !from.where?.length && !from.places },
    sources: parts.map((taken) => sourceOf(taken, 'chosen')),
    lossless: losslessEncoding(archive),
    notices: ifNow.length === 0 ? [OVERWRITES] : [],
  };
}

export function updatableColumns(table: Table, names: readonly string[]): string[] {
  if (names.length === 0) throw new DumpError('usage', 'Name the columns to put back.');
  const stored = storedColumns(table);
  const columns = names.map((name) => stored[findColumn(table, stored, name)]!);
  const fixed = columns.find(({ identity }) => identity === 'always');
  if (fixed)
    throw new DumpError('usage', `"${fixed.name}" is GENERATED ALWAYS, so no UPDATE can give it a value.`);
  return [...new Set(columns.map(({ name }) => name))];
}

/** The live server judges its meaning. Here it only has to stay inside its parentheses. */
export function checkCondition(condition: string): void {
  const sql = new SqlReader(`${condition}\n)`);
  if (sql.until().trim() && sql.accept(')') && !sql.token) return;
  throw new DumpError('usage', `"${condition}" is not one condition.`, {
    hint: `Write it in SQL, as in phone = '000', and close its quotes and parentheses.`,
  });
}
