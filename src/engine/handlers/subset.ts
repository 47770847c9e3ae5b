import { DumpError, type Notice } from '../../core/base/errors.ts';
import { plural } from '../../core/base/format.ts';
import type { Job } from '../../core/base/job.ts';
import { dataScript } from '../../core/features/subset/data-script.ts';
import { schemaScript } from '../../core/features/subset/schema-script.ts';
import { checkConditions, type Start } from '../../core/features/subset/start.ts';
import { findSubset, loadWhole } from '../../core/features/subset/subset.ts';
import type { SelectedRows, SubsetStart } from '../../protocol/subset.ts';
import { keepingLatest, type DumpSession } from '../dump-session.ts';
import type { OutputHandlers, TrustedHandlers } from '../handler.ts';
import { readInSteps } from '../rows/row-set.ts';
import { withRowSet } from '../rows/row-sets.ts';

const MAX_SELECTED = 1_000_000;

/** Where in their table the selected rows are, whatever the grid's filter and order. */
function placesOf(
  session: DumpSession,
  { set, start, end = Infinity }: SelectedRows,
  job: Job,
): Promise<Set<number>> {
  return withRowSet(session, set, job, async (rows) => {
    const places = new Set<number>();
    for await (const page of readInSteps(rows, start, end, job)) {
      const first = start + places.size;
      page.rows.forEach((_, at) => places.add(page.sourceRows?.[at] ?? first + at));
      job.onProgress?.({ task: 'Reading the selection', done: places.size, unit: 'rows' });
      if (places.size > MAX_SELECTED) {
        throw new DumpError('limit', `More than ${plural(MAX_SELECTED, 'row')} are selected.`, {
          hint: 'Choose them with a filter instead.',
        });
      }
    }
    return places;
  });
}

export async function startOf(session: DumpSession, start: SubsetStart, job: Job): Promise<Start> {
  const { table, where, timeZone, withChildren, selected } = start;
  const places = selected && (await placesOf(session, selected, job));
  return { table: session.table(table), where, timeZone, withChildren, places };
}

const subsetOf = keepingLatest(async (session, start: SubsetStart, job) =>
  findSubset(session.archive, await startOf(session, start, job), job),
);

export const subsetCalls: TrustedHandlers<'subset'> = {
  async 'subset.table'(session, { entry }, job) {
    await loadWhole(session.archive, job);
    const { id, qualifiedName, primaryKey, columns } = session.table(entry);
    return { id, name: qualifiedName, keyColumn: primaryKey?.columns[0] ?? columns[0]?.name };
  },

  async 'subset.condition'(session, { table, text }, job) {
    const notices: Notice[] = [];
    const start = { table: session.table(table), where: [text] };
    await checkConditions(session.archive, start, { ...job, onNotice: (notice) => notices.push(notice) });
    return notices;
  },

  async 'subset.count'(session, start, job) {
    const { counts, notices } = await subsetOf(session, start, job);
    return {
      counts: counts.map(({ table, ...count }) => ({ name: table.qualifiedName, ...count })),
      notices,
    };
  },
};

export const subsetOutputs: OutputHandlers<'subset'> = {
  async *'subset.sql'(session, { start, dataOnly }, job) {
    const subset = await subsetOf(session, start, job);
    yield* dataOnly ? dataScript(subset, job) : schemaScript(subset, { utf8: job.asText }, job);
  },
};
