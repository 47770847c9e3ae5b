import type { JSX } from 'preact';
import type { UndoRows } from '../../protocol/undo.ts';
import { host, notifyOnError } from '../app/host.ts';
import { IconButton } from '../components/button.tsx';
import { useViewCommand } from '../data/shortcuts.ts';
import type { Rows } from '../data/use-rows.ts';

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
