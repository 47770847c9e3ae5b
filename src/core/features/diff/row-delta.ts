import type { Job } from '../../base/job.ts';
import type { RowDelta } from '../../base/results.ts';
import { toCell } from '../../rows/copy-text.ts';
import { withoutTags } from '../../rows/lossless.ts';
import type { Cell } from '../../rows/row.ts';
import { eachChange, type RowChange } from './changes.ts';
import type { ComparedRows } from './model.ts';

export function rowDelta(
  names: readonly string[],
  key: readonly string[],
  { before, after }: RowChange,
  differing: Iterable<number> = names.keys(),
): RowDelta {
  const cell = (fields: string[] | undefined, at: number): Cell => (fields ? toCell(fields[at]!) : null);
  return {
    change: !before ? 'added' : after ? 'changed' : 'removed',
    key: Object.fromEntries(key.map((name) => [name, cell(after ?? before, names.indexOf(name))])),
    columns: Object.fromEntries(
      [...differing].map((at) => [names[at]!, { old: cell(before, at), new: cell(after, at) }]),
    ),
  };
}

/** The rows that differ in one table, in the order of their keys, a page at a time. */
export async function* rowDeltas(rows: ComparedRows, job: Job): AsyncGenerator<RowDelta[]> {
  const names = rows.columns.map(({ name }) => name);
  const key = rows.key.map((at) => names[at]!);
  const shown = (fields?: string[]): string[] | undefined =>
    fields?.map((field) => withoutTags(field, rows.lossless));
  for await (const batch of eachChange(rows.changes, job)) {
    yield batch.map(({ before, after }) =>
      rowDelta(
        names,
        key,
        { before: shown(before), after: shown(after) },
        before && after && rows.differing(before, after),
      ),
    );
  }
}
