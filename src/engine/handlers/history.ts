import { DumpError, type Notice } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { rowHistory, type HistorySource, type HistoryStep } from '../../core/features/history/history.ts';
import type { ColumnTest } from '../../core/rows/filter.ts';
import type { Cell } from '../../core/rows/row.ts';
import { historySource } from '../../node/open.ts';
import type { HistoryRow, Timeline, TimelineStep } from '../../protocol/history.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';
import type { CallHandlers, TrustedHandlers } from '../handler.ts';
import { readRow } from '../rows/row-set.ts';
import { withRowSet } from '../rows/row-sets.ts';
import { summarize } from '../summary.ts';

const MAX_SHOWN = 2000;

const latestOf = sessionState<{ timeline?: Timeline }>(() => ({}));

/** The conditions that find the row, by the first key in which it has no NULL. */
async function keyOf(
  session: DumpSession,
  { table: id, set, row }: HistoryRow,
  job: Job,
): Promise<ColumnTest[]> {
  await session.archive.load(job);
  const table = session.table(id);
  const cells = await withRowSet(session, set, job, async (rows) => {
    const values = await readRow(rows, row, job);
    return new Map(rows.columns.map(({ name }, at) => [name, values[at] ?? null]));
  });
  const key = table.keys.find(({ columns }) => columns.every((name) => typeof cells.get(name) === 'string'));
  if (key) return key.columns.map((column) => ({ column, operator: '=', value: cells.get(column)! }));
  throw new DumpError(
    'unsupported',
    `No key of ${table.qualifiedName} tells this row from others, so it cannot be followed.`,
  );
}

function nameOf(key: readonly ColumnTest[]): string {
  return key.map(({ column, value }) => `${column} = ${value}`).join(', ');
}

function shortened(cell: Cell): Cell {
  return cell && cell.length > MAX_SHOWN ? `${cell.slice(0, MAX_SHOWN)}…` : cell;
}

function timelineSteps(steps: readonly HistoryStep[], own: HistorySource): TimelineStep[] {
  let isThere = false;
  return steps.map(({ source, created, gap, isFirst, changes: [delta], uncomparedColumns }) => {
    if (delta) isThere = delta.change !== 'removed';
    const change = delta && (isFirst ? 'first' : delta.change);
    const uncompared =
      uncomparedColumns.length > 0
        ? `Not in both dumps, so not compared: ${uncomparedColumns.join(', ')}.`
        : undefined;
    return {
      file: source.file,
      created,
      isOwn: source === own,
      state: gap ? 'gap' : (change ?? (isThere ? 'unchanged' : 'absent')),
      note: gap?.describe() ?? uncompared,
      columns: Object.entries(delta?.columns ?? {}).map(([name, cells]) => ({
        name,
        old: shortened(cells.old),
        new: shortened(cells.new),
      })),
    };
  });
}

export const trustedHistoryCalls: TrustedHandlers<'history'> = {
  'history.row': async (session, row, job) => nameOf(await keyOf(session, row, job)),

  async 'history.read'(session, { others, modified, ...row }, job) {
    const where = await keyOf(session, row, job);
    const { schema, name, database, qualifiedName } = session.table(row.table);
    const own: HistorySource = { file: summarize(session).fileName, open: (use) => use(session.dump) };
    const notices: Notice[] = [];
    const onNotice = (notice: Notice): void => void notices.push(notice);
    const dated = others.map(({ fileName, modified, ...address }) => ({
      modified,
      source: {
        ...historySource(address.path, session.optionsFor(address), { signal: job.signal, onNotice }),
        file: fileName,
      },
    }));
    const sources = [...dated, { modified, source: own }]
      .sort((a, b) => a.modified - b.modified)
      .map(({ source }) => source);
    const options = {
      table: name,
      schema: schema || undefined,
      database,
      where,
      withChildren: row.withChildren,
    };
    const { steps } = await rowHistory(sources, options, { ...job, onNotice });
    latestOf(session).timeline = {
      table: qualifiedName,
      row: nameOf(where),
      steps: timelineSteps(steps, own),
      notices,
    };
  },
};

export const historyCalls: CallHandlers<'history'> = {
  'history.timeline': (session) => latestOf(session).timeline ?? null,
};
