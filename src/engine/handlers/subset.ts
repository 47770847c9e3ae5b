import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { dataScript } from '../../core/features/subset/data-script.ts';
import { schemaScript } from '../../core/features/subset/schema-script.ts';
import { checkConditions } from '../../core/features/subset/start.ts';
import { findSubset, loadWhole, type Subset } from '../../core/features/subset/subset.ts';
import { parseCondition } from '../../core/rows/filter.ts';
import type { SubsetCalls, SubsetOutputs, SubsetStart } from '../../protocol/subset.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';
import { sessionState } from '../session-state.ts';
import type { Session } from '../session.ts';

/** The rows that were counted last are about to be written, perhaps in both forms. */
const latestOf = sessionState<{ key?: string; subset?: Subset }>(() => ({}));

function tableOf(session: Session, entry: number): Table {
  const table = catalogOf(session.archive).tableOf(session.entry(entry));
  if (!table) throw new DumpError('not-found', `Entry ${entry} is not a table.`);
  return table;
}

async function subsetOf(session: Session, start: SubsetStart, job: Job): Promise<Subset> {
  const latest = latestOf(session);
  const key = JSON.stringify(start);
  if (latest.key === key) return latest.subset!;
  const subset = await findSubset(session.archive, { ...start, table: tableOf(session, start.table) }, job);
  Object.assign(latest, { key, subset });
  return subset;
}

export const subsetCalls: CallHandlers<SubsetCalls> = {
  async 'subset.table'(session, { entry }, job) {
    await loadWhole(session.archive, job);
    const { id, qualifiedName, primaryKey, columns } = tableOf(session, entry);
    return { id, name: qualifiedName, keyColumn: primaryKey?.columns[0] ?? columns[0]?.name };
  },

  'subset.condition'(session, { table, text }) {
    const condition = parseCondition(text);
    checkConditions(session.archive, { table: tableOf(session, table), where: [condition] });
    return condition;
  },

  async 'subset.count'(session, start, job) {
    const { counts, notices } = await subsetOf(session, start, job);
    return {
      counts: counts.map(({ table, ...count }) => ({ name: table.qualifiedName, ...count })),
      notices,
    };
  },
};

export const subsetOutputs: OutputHandlers<SubsetOutputs> = {
  async *'subset.sql'(session, { start, dataOnly }, job) {
    const subset = await subsetOf(session, start, job);
    yield* (dataOnly ? dataScript : schemaScript)(subset, { utf8: job.asText, onNotice: job.onNotice }, job);
  },
};
