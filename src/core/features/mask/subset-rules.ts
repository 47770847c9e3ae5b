import type { Archive } from '../../archive/archive.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { keysNamed, resolveKey, type SubsetKey } from '../subset/added-keys.ts';
import { checkConditions, type Start } from '../subset/start.ts';
import { findSubset, type Subset } from '../subset/subset.ts';
import { atRule, placed, RuleError, type Name, type Placed, type SubsetRules } from './rules.ts';

/** The `subset` of the rules, matched to a dump. */
export class SubsetPlan {
  readonly keys: SubsetKey[];
  private readonly starts: (Start & Placed)[];
  private readonly guards: (Start & Placed)[];
  private readonly whole: Table[];
  private readonly noFollow: SubsetKey[];

  constructor(
    private readonly archive: Archive,
    rules: SubsetRules,
  ) {
    const find = (rule: Name): Table => atRule(rule, () => catalogOf(archive).find({ table: rule.name }));
    const keys = rules.keys.flatMap((rule) =>
      atRule(rule, () => resolveKey(archive, rule)).map((key) => ({ key, line: rule.line })),
    );
    this.keys = keys.map(({ key }) => key);
    this.guards = keys.map(({ key, line }) => ({ table: key.table, where: key.when, line }));
    this.starts = rules.start.map((rule) => ({ table: find(rule), where: rule.where, line: rule.line }));
    this.whole = rules.whole.map(find);
    this.noFollow = rules.noFollow.flatMap((rule) =>
      atRule(rule, () => keysNamed(archive, rule.name, this.keys)),
    );
  }

  /** Nothing if the rules ask for all rows. */
  async find(timeZone: string | undefined, job: Job): Promise<Subset | undefined> {
    const { archive, starts, keys, whole, noFollow } = this;
    if (starts.length + whole.length === 0) return undefined;
    const filter = { timeZone, storesNoRows: true };
    for (const start of [...starts, ...this.guards]) {
      await checkConditions(archive, { ...start, ...filter }, { signal: job.signal }).catch(
        (error: unknown) => {
          throw placed(start, error);
        },
      );
    }
    const subset = await findSubset(archive, starts, job, {
      filter,
      keys,
      whole,
      noFollow,
      largeObjects: true,
    });
    if (starts[0] && !subset.counts.some(({ chosen }) => chosen > 0))
      throw new RuleError(starts[0], 'No row matches, so the copy would be empty.');
    for (const notice of subset.notices) job.onNotice?.(notice);
    return subset;
  }
}
