import type { JSX } from 'preact';
import { plural } from '../../core/base/format.ts';
import type { RowSetKinds } from '../../protocol/rows.ts';
import { notifyOnError, host } from '../app/host.ts';
import { IconButton } from '../components/button.tsx';
import { useViewCommand } from '../data/shortcuts.ts';
import type { Rows } from '../data/use-rows.ts';

interface ExtractRelatedProps {
  rows: Rows;
  set: RowSetKinds['table'];
  active: boolean;
}

/** The button and the command that start from the selected rows, or under a filter from all that pass it. */
export function ExtractRelated({ rows, set, active }: ExtractRelatedProps): JSX.Element {
  async function extract(): Promise<void> {
    const { table, where = [], timeZone, withChildren } = set;
    const { grid, count } = rows;
    const { start, end } = grid.range;
    const length = (end ?? Infinity) - start;
    let all = grid.rowCount === 0 || (start === 0 && length >= (count.value?.rows ?? Infinity));
    if (!all && where.length > 0) {
      const items = [
        { label: 'The Selected Rows', description: end === undefined ? '' : plural(length, 'row') },
        { label: 'All Matching Rows', description: count.value ? plural(count.value.rows, 'row') : '' },
      ];
      const picked = await host.call('pick', { title: `Extract Related Rows of ${rows.name}`, items });
      if (picked === null) return;
      all = picked === 1;
    }
    await host.call('extractRelated', {
      table,
      where,
      timeZone,
      withChildren,
      selected: all ? undefined : { set: rows.set, start, end },
    });
  }

  const run = (): void => notifyOnError(extract());
  useViewCommand('extractRelated', active, run);
  return <IconButton icon="type-hierarchy" label="Extract Related Rows…" onClick={run} />;
}
