import { KiB, toUtf8 } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import { toFailure } from '../../protocol/rpc.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';
import { rowsAsParquet } from '../query/stored-rows.ts';
import { exportRange } from '../rows/export-range.ts';
import { readPage, readRow } from '../rows/row-set.ts';
import { streamRowSet, withRowSet } from '../rows/row-sets.ts';
import { tableChoices, tableFacts, tableFiles, tableSet } from '../rows/table-facts.ts';
import { bytesOf, valuePiece } from '../rows/values.ts';

const COUNT_INTERVAL = 100;
const MAX_FILTER_VALUE = 64 * KiB;

export const rowsCalls: CallHandlers<'rows'> = {
  'rows.tables': tableChoices,
  'rows.table': (session, { entry }) => tableFacts(session, entry),
  'rows.files': async (session, { selection, format }, job) => {
    await session.archive.load(job);
    return tableFiles(session, selection, format);
  },

  async 'rows.open'(session, { entry, withChildren }, job) {
    const set = tableSet(session, entry, withChildren);
    return set ? withRowSet(session, set, job, ({ columns }) => ({ set, columns: [...columns] })) : null;
  },

  'rows.columns': (session, { set }, job) => withRowSet(session, set, job, ({ columns }) => [...columns]),

  'rows.page': (session, { set, ...request }, job) =>
    withRowSet(session, set, job, (rows, paging) => paging.run(() => readPage(rows, request, job))),

  'rows.count': (session, { set }, job) =>
    withRowSet(session, set, job, async (rows) => {
      const report = (): void => job.onPart({ rows: rows.rows, final: rows.final ?? false });
      report();
      const timer = setInterval(report, COUNT_INTERVAL);
      await rows.count(job).finally(() => clearInterval(timer));
      const notices = rows.notices?.length ? [...rows.notices] : undefined;
      return { rows: rows.rows, damage: rows.damage && toFailure(rows.damage), notices };
    }),

  'rows.find': (session, { set, ...request }, job) =>
    withRowSet(session, set, job, async (rows) => {
      const found = await rows.find(request, job);
      if (found) return found;
      if (!request.backwards)
        return (await rows.find({ ...request, from: { row: 0, column: -1 } }, job)) ?? null;
      await rows.count(job);
      const from = { row: rows.rows - 1, column: rows.columns.length };
      return (await rows.find({ ...request, from }, job)) ?? null;
    }),

  'rows.cells': (session, { set, row, columns }, job) =>
    withRowSet(session, set, job, async (rows) => {
      const cells = await readRow(rows, row, job);
      return columns.map((name) => {
        const cell = cells[rows.columns.findIndex((column) => column.name === name)];
        if (cell === undefined) throw new DumpError('not-found', `The dump holds no values of "${name}".`);
        if (cell === null || cell.length <= MAX_FILTER_VALUE) return cell;
        throw new DumpError('limit', `This value of "${name}" is too long to filter by.`);
      });
    }),

  'rows.value': (session, { set, row, column, form, piece }, job) =>
    withRowSet(session, set, job, async (rows) => {
      const value = (await readRow(rows, row, job))[column] ?? null;
      return value === null ? null : valuePiece(value, rows.columns[column], form, piece);
    }),
};

export const rowsOutputs: OutputHandlers<'rows'> = {
  'rows.export': (session, request, job) => {
    const { set, format, range } = request;
    if (format === 'parquet') return rowsAsParquet(session, request, job);
    return streamRowSet(session, set, job, (rows) =>
      range ? exportRange(rows, range, { ...request, format }, job) : rows.export(format, job),
    );
  },

  'rows.value': (session, { set, row, column }, job) =>
    streamRowSet(session, set, job, async function* (rows) {
      const value = (await readRow(rows, row, job))[column] ?? '';
      yield (job.asText ? undefined : bytesOf(value, rows.columns[column])) ?? toUtf8(value);
    }),
};
