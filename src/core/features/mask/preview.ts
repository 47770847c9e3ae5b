import type { Archive } from '../../archive/archive.ts';
import type { Job } from '../../base/job.ts';
import { columnName } from '../../rows/named-columns.ts';
import type { Cell } from '../../rows/row.ts';
import { sampleValues } from '../subset/samples.ts';
import { Masker } from './masker.ts';
import type { KeyedHash } from './masks.ts';
import { changesValues, planMasks, type ColumnPlan } from './plan.ts';
import type { Rules } from './rules.ts';

export interface Example {
  before: string;
  after: Cell;
}

/** For each masked column, by its name, the first sampled value that its mask changes, or else just the first. */
export async function previewMasks(
  archive: Archive,
  rules: Rules,
  hash: KeyedHash,
  job: Job,
): Promise<Map<string, Example>> {
  const samples = new Map<ColumnPlan, string[]>();
  for (const [table, columns] of planMasks(archive, rules).columns) {
    const plans = [...columns.values()].filter(({ mask }) => changesValues(mask));
    if (table.isPartition || plans.length === 0) continue;
    const values = await sampleValues(archive, table, job);
    for (const plan of plans) samples.set(plan, values.get(plan.column.name) ?? []);
  }
  const masker = new Masker([...samples.keys()], hash);
  for (const [plan, values] of samples) values.forEach(masker.learner(plan, 1) ?? (() => undefined));

  const examples = new Map<string, Example>();
  for (const [plan, values] of samples) {
    const mask = masker.masker(plan, () => undefined);
    const before = values.find((value) => mask(value) !== value) ?? values[0];
    const name = columnName(archive, { table: plan.table, column: plan.column.name });
    if (before !== undefined) examples.set(name, { before, after: mask(before) });
  }
  return examples;
}
