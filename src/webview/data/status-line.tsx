import type { ComponentChildren, JSX } from 'preact';
import { formatCount, plural } from '../../core/base/format.ts';
import { useDump } from '../app/context.ts';
import { LinkButton } from '../components/button.tsx';
import { JobProgress } from '../components/progress-bar.tsx';
import type { GridModel } from '../grid/grid-model.ts';
import { visibleRows } from '../grid/scroll.ts';
import type { Rows } from './use-rows.ts';

export function StatusLine({ rows, children }: { rows: Rows; children?: ComponentChildren }): JSX.Element {
  const { grid, count } = rows;
  const { remote } = useDump();
  const task = rows.set.kind === 'sorted' ? 'Sorting' : 'Indexing';
  const awaitedRow = count.status === 'running' ? grid.awaited?.row : undefined;
  return (
    <div class="status-line">
      <JobProgress job={count} task={task} />
      {count.status === 'stopped' && (
        <span>
          {task} is stopped{remote && ', so as not to fetch the whole table'}.{' '}
          <LinkButton onClick={count.retry}>Resume</LinkButton>
        </span>
      )}
      <span class="muted">
        {awaitedRow === undefined
          ? describeSelection(grid)
          : `Waiting for ${awaitedRow === Infinity ? 'the last row' : `row ${formatCount(awaitedRow + 1)}`}`}
      </span>
      {children}
      <span class="muted ellipsis status-origin" title="Where the rows on screen are stored">
        {describeOrigin(grid, rows.name)}
      </span>
    </div>
  );
}

function describeSelection(grid: GridModel): string {
  const { start, end = grid.rowCount, columns } = grid.range;
  if ((end - start) * columns.length <= 1) return '';
  return `${plural(end - start, 'row')} × ${plural(columns.length, 'column')} selected`;
}

function describeOrigin(grid: GridModel, table: string): string {
  const { start, end } = visibleRows(grid.scroll);
  const origins = [start, end - 1].flatMap((row) => grid.locate(row)?.page.origins ?? []);
  const [first] = origins;
  if (!first) return '';
  // Children are stored apart, so one range cannot cover two of them.
  const last = origins.findLast((origin) => origin.table === first.table)!;
  const others = new Set(origins.map((origin) => origin.table)).size - 1;
  const parts = [
    first.table !== table && first.table,
    first.file,
    first.chunks && last.chunks && span('chunk', first.chunks[0], last.chunks[1]),
    span('byte', first.offsets[0], last.offsets[1]),
    others > 0 && `then ${plural(others, 'more table')}`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function span(unit: string, first: number, last: number): string {
  return first >= last
    ? `${unit} ${formatCount(first)}`
    : `${unit}s ${formatCount(first)}–${formatCount(last)}`;
}
