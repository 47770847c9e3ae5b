import type { Archive } from '../core/archive/archive.ts';
import { DumpError } from '../core/base/errors.ts';
import { catalogOf } from '../core/catalog/catalog.ts';
import { loadWhole } from '../core/features/subset/subset.ts';
import { findDeleted } from '../core/features/undo/find-deleted.ts';
import { findUpdated } from '../core/features/undo/find-updated.ts';
import type { Undo } from '../core/features/undo/model.ts';
import type * as Api from './types.ts';

export async function findUndo(archive: Archive, name: string, options: Api.UndoOptions): Promise<Undo> {
  const { signal, onProgress, onNotice, schema, timeZone, columns, where = [], ifNow = [] } = options;
  const job = { signal, onProgress, onNotice };
  const guards = [ifNow].flat();
  if (!columns && guards.length > 0)
    throw new DumpError(
      'usage',
      'A condition for the live row goes with --columns: a deleted row has no live values.',
    );
  await loadWhole(archive, job);
  const start = { table: catalogOf(archive).find({ table: name, schema }), where: [where].flat(), timeZone };
  return columns ? findUpdated(archive, start, columns, guards, job) : findDeleted(archive, start, job);
}
