import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Notice } from '../../core/base/errors.ts';
import { ENGINE_NAMES, type Engine } from '../../core/base/engines.ts';
import type { Column, RowSetKinds, Sort } from '../../protocol/rows.ts';
import { Banner } from '../components/banner.tsx';
import { RowsPanel } from '../data/rows-panel.tsx';
import { sortedSet, useRows, type Sorting } from '../data/use-rows.ts';
import { GridModel } from '../grid/grid-model.ts';

interface QueryResultProps {
  query: RowSetKinds['query'];
  engine: Engine;
  columns: Column[];
  notices: Notice[];
  started: number;
  active: boolean;
}

export function QueryResult(props: QueryResultProps): JSX.Element {
  const [grid] = useState(() => new GridModel(props.columns));
  const [seconds] = useState(() => (Date.now() - props.started) / 1000);
  const [{ sort, resorted }, setOrder] = useState<{ sort?: Sort; resorted: boolean }>({ resorted: false });
  const onSort = (next: Sort | undefined): void => setOrder({ sort: next, resorted: true });
  return (
    <ResultRows
      key={JSON.stringify(sort)}
      {...props}
      grid={grid}
      seconds={seconds}
      resorted={resorted}
      sorting={{ sort, onSort }}
    />
  );
}

function ResultRows(
  props: QueryResultProps & { grid: GridModel; seconds: number; resorted: boolean; sorting: Sorting },
): JSX.Element {
  const { query, engine, notices, active, grid, seconds, sorting } = props;
  const rows = useRows(grid, sortedSet({ kind: 'query', ...query }, sorting.sort), 'result');
  // A new order replaces the grid, and the focus should not fall back to the editor.
  useLayoutEffect(() => void (props.resorted && rows.focus()), []);
  const title = (
    <span class="query-result-title">
      Result in {seconds.toFixed(seconds < 10 ? 2 : 0)} s, from {ENGINE_NAMES[engine]}
    </span>
  );
  return (
    <RowsPanel rows={rows} active={active} title={title} sorting={sorting}>
      {notices.length > 0 && (
        <Banner level="warning">
          <div class="query-notices" tabIndex={0}>
            {notices.map(({ message }) => (
              <div key={message}>{message}</div>
            ))}
          </div>
        </Banner>
      )}
    </RowsPanel>
  );
}
