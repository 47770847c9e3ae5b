import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { Table } from '../../core/catalog/model.ts';
import { findDeleted } from '../../core/features/undo/find-deleted.ts';
import { checkCondition, findUpdated } from '../../core/features/undo/find-updated.ts';
import {
  countChanges,
  undoChanges,
  undoRemovals,
  type ChosenChanges,
} from '../../core/features/undo/from-changes.ts';
import type { Undo } from '../../core/features/undo/model.ts';
import { previewUndo, undoScript } from '../../core/features/undo/script.ts';
import { storedColumns } from '../../core/rows/columns.ts';
import type * as Protocol from '../../protocol/undo.ts';
import { partnerOf } from '../compare/partner.ts';
import { keepingLatest, type DumpSession } from '../dump-session.ts';
import type { OutputHandlers, TrustedHandlers } from '../handler.ts';
import { startOf } from './subset.ts';

function changesOf(session: DumpSession, { run, index, lines }: Protocol.ChosenChanges): ChosenChanges {
  const { archives, found } = partnerOf(session).runNamed(run);
  const rows = found[index];
  if (rows?.status !== 'compared' || !rows.tables)
    throw new DumpError('usage', 'Only the rows of a table can be put back.');
  return { archive: archives.old, rows, lines };
}

async function search(session: DumpSession, request: Protocol.UndoRequest, job: Job): Promise<Undo> {
  const { columns, ifNow } = request;
  if ('changes' in request) {
    const changes = changesOf(session, request.changes);
    return columns ? undoChanges(changes, columns, job) : undoRemovals(changes, job);
  }
  const start = await startOf(session, request.start, job);
  const { archive } = session;
  return columns
    ? findUpdated(archive, start, columns, ifNow ? [ifNow] : [], job)
    : findDeleted(archive, start, job);
}

const undoOf = keepingLatest(search);

function settableColumns(table: Table): string[] {
  return storedColumns(table).flatMap(({ name, identity }) => (identity === 'always' ? [] : name));
}

export const undoCalls: TrustedHandlers<'undo'> = {
  async 'undo.choices'(session, rows, job) {
    if ('start' in rows) {
      const table = session.table(rows.start.table);
      return { table: table.qualifiedName, columns: settableColumns(table).map((name) => ({ name })) };
    }
    const changes = changesOf(session, rows.changes);
    const table = changes.rows.tables!.old;
    const { removed, changed } = await countChanges(changes, job);
    const columns = settableColumns(table).flatMap((name) =>
      changed.has(name) ? { name, changed: changed.get(name) } : [],
    );
    return { table: table.qualifiedName, columns, removed };
  },

  'undo.condition': (_, { text }) => checkCondition(text),

  async 'undo.preview'(session, request, job) {
    const { counts, notices } = previewUndo(await undoOf(session, request, job), {});
    return {
      counts: counts.map(({ table, ...count }) => ({ name: table.qualifiedName, ...count })),
      notices,
    };
  },
};

export const undoOutputs: OutputHandlers<'undo'> = {
  async *'undo.sql'(session, { request, ...options }, job) {
    yield* undoScript(await undoOf(session, request, job), options, job);
  },
};
