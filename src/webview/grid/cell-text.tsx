import type { JSX } from 'preact';
import '../../../media/styles/cell-text.css';
import type { Cell } from '../../protocol/rows.ts';
import { lineRuns, type Run } from './visible-text.ts';

export function Runs({ runs }: { runs: readonly Run[] }): JSX.Element {
  return <>{runs.map(({ text, sign }) => (sign ? <span class="sign">{text}</span> : text))}</>;
}

/** One value on one line. What is not part of the value is set apart from what is. */
export function CellText({ cell }: { cell: Cell }): JSX.Element {
  if (cell === null) return <span class="no-text null">NULL</span>;
  if (cell === '') return <span class="no-text">empty</span>;
  if (typeof cell === 'string') return <Runs runs={lineRuns(cell)} />;
  return <Runs runs={[...lineRuns(cell.start), { text: '…', sign: true }]} />;
}
