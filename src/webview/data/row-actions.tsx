import type { JSX } from 'preact';
import { plural } from '../../core/base/format.ts';
import type { RowSetKinds } from '../../protocol/rows.ts';
import type { SubsetStart } from '../../protocol/subset.ts';
import type { UndoRows } from '../../protocol/undo.ts';
import { host, notifyOnError } from '../app/host.ts';
import { IconButton } from '../components/button.tsx';
import { useViewCommand } from './shortcuts.ts';
import type { Rows } from './use-rows.ts';

/**
 * The selected stretch, `all`, or nothing if the user gives up. It asks only if `allLabel` is given: a grid always has a
 * cursor, which the user may not mean as a selection.
 */
export async function chooseRange(
  { grid, count }: Rows,
  title: string,
  allLabel: string | undefined,
  noun = 'row',
): Promise<{ start: number; end?: number } | 'all' | undefined> {
  const { start, end } = grid.range;
  const length = (end ?? Infinity) - start;
  if (grid.rowCount === 0 || (start === 0 && length >= (count.value?.rows ?? Infinity))) return 'all';
  if (!allLabel) return { start, end };
  const items = [
    { label: 'The Selected Rows', description: end === undefined ? '' : plural(length, noun) },
    { label: allLabel, description: count.value ? plural(count.value.rows, noun) : '' },
  ];
  const picked = await host.call('pick', { title, items });
  return picked === null ? undefined : picked === 1 ? 'all' : { start, end };
}

/** The selected rows of a table, or under a filter perhaps all that pass it. */
export async function chooseStart(
  rows: Rows,
  { table, where = [], timeZone, withChildren }: RowSetKinds['table'],
  title: string,
): Promise<SubsetStart | undefined> {
  const range = await chooseRange(rows, title, where.length > 0 ? 'All Matching Rows' : undefined);
  return (
    range && {
      table,
      where,
      timeZone,
      withChildren,
      selected: range === 'all' ? undefined : { set: rows.set, ...range },
    }
  );
}

interface UndoButtonProps {
  rows: Rows;
  active: boolean;
  /** Gives nothing if the user gives up. */
  choose: (title: string) => Promise<UndoRows | undefined>;
}

/** The button and the command that undo what happened to the selected cells or rows. */
export function UndoButton({ rows, active, choose }: UndoButtonProps): JSX.Element {
  async function undo(): Promise<void> {
    const { range, columns: all } = rows.grid;
    // Whole rows say nothing about columns.
    const columns = range.columns.length < all.length ? range.columns.map((at) => all[at]!.name) : [];
    const chosen = await choose(`Undo in ${rows.name}`);
    if (chosen) await host.call('undo', { ...chosen, columns });
  }

  const run = (): void => notifyOnError(undo());
  useViewCommand('undo', active, run);
  return <IconButton icon="discard" label="Undo…" onClick={run} />;
}
