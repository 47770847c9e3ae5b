import type { ComponentChildren, JSX, RefObject } from 'preact';
import { useRef, useState } from 'preact/hooks';
import '../../../media/styles/data.css';
import { plural } from '../../core/base/format.ts';
import type { CellPosition, RowFormat } from '../../protocol/rows.ts';
import { menuContext } from '../app/menus.ts';
import { useSaved } from '../app/saved-state.ts';
import { IconButton, LinkButton } from '../components/button.tsx';
import { Grid } from '../grid/grid.tsx';
import { FindBox, matcher, type Search } from './find-box.tsx';
import { ProfilePane } from './profile-pane.tsx';
import { copyAs, copySelection, exportRows } from './row-output.ts';
import { RowProblems } from './row-problems.tsx';
import { shortcutOf, useShortcuts, useViewCommand } from './shortcuts.ts';
import { nextSort, type Rows, type Sorting } from './use-rows.ts';
import { StatusLine } from './status-line.tsx';
import { ValuePane } from './value-pane.tsx';

interface RowsPanelProps {
  rows: Rows;
  active: boolean;
  /** The rows are those that pass a filter. */
  filtered?: boolean;
  /** What is counted, if not rows. */
  noun?: string;
  /** Classes for cells that should stand out. */
  decorate?: (position: CellPosition) => string | undefined;
  /** Given for rows that can be sorted and profiled. */
  sorting?: Sorting;
  /** Given where Go to Row is a step in the history. */
  onGoToRow?: (row: number) => void;
  /** At the start of the toolbar. */
  title: ComponentChildren;
  /** More buttons for the toolbar. */
  tools?: ComponentChildren;
  /** More keys for the `when` clauses of the context menu. */
  menu?: Record<string, unknown>;
  /** Beneath the value, about the active row. */
  details?: ComponentChildren;
  /** Between the toolbar and the grid. */
  children?: ComponentChildren;
}

const COPY_COMMANDS: Record<string, RowFormat> = {
  copyWithHeaders: 'tsv',
  copyAsTsv: 'tsv',
  copyAsCsv: 'csv',
  copyAsJson: 'json',
  copyAsMarkdown: 'markdown',
  copyAsInsert: 'insert',
};

/** A grid with all that any row set needs around it: count, find, value pane, copy and export. */
export function RowsPanel(props: RowsPanelProps): JSX.Element {
  const { rows, active, filtered } = props;
  const { grid, count, counted } = rows;
  const { sorting } = props;
  const sort = sorting?.sort;
  const { kind } = rows.set.kind === 'sorted' ? rows.set.of : rows.set;
  const [paneOpen, setPaneOpen] = useSaved(`rows.paneOpen.${kind}`, false);
  // Not saved: it reads the whole table, which should never start unasked.
  const [profiling, setProfiling] = useState(false);
  const [search, setSearch] = useState<Search>();
  const findInput = useRef<HTMLInputElement>(null);
  const rowInput = useRef<HTMLInputElement>(null);
  const noun = props.noun ?? (filtered ? 'matching row' : 'row');
  const found = search && matcher(search);

  function find(): void {
    setSearch(search ?? { text: '', matchCase: false });
    findInput.current?.select();
  }
  function showValue(open = true): void {
    setProfiling(false);
    setPaneOpen(open);
  }
  function closePane(): void {
    if (profiling) setProfiling(false);
    else setPaneOpen(false);
    rows.focus();
  }
  const sortActive = (descending: boolean): void =>
    sorting?.onSort({ column: grid.selection.active.column, descending });
  const goToRow = (): void => rowInput.current?.select();
  const exportAll = (): void => void exportRows(rows, `the ${noun}s`);

  useShortcuts(active, { 'Ctrl+F': find, 'Ctrl+G': goToRow });
  useViewCommand('findInTable', active, find);
  useViewCommand('goToRow', active, goToRow);
  useViewCommand('showValue', active, showValue);
  useViewCommand('sortAscending', active, () => sortActive(false));
  useViewCommand('sortDescending', active, () => sortActive(true));
  useViewCommand('clearSort', active, () => sort && sorting.onSort(undefined));
  useViewCommand('profileColumn', active, () => setProfiling(!!sorting));
  useViewCommand('exportRows', active, exportAll);
  useViewCommand('exportSelection', active, () => exportRows(rows, 'the selection', grid.range));
  useViewCommand('fitColumns', active, () => grid.fit(grid.range.columns));
  useViewCommand('hideColumns', active, () => grid.setHidden([...grid.hidden, ...grid.range.columns]));
  useViewCommand('showAllColumns', active, () => grid.setHidden([]));
  useViewCommand('copyCells', active, () => copySelection(rows));
  for (const [name, format] of Object.entries(COPY_COMMANDS)) {
    useViewCommand(name, active, () => copyAs(rows, format));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const target = event.target as Element;
    const shortcut = shortcutOf(event);
    if (shortcut === 'Escape' && target.closest('.value-pane')) closePane();
    else if (target !== rows.element.current) return;
    else if (shortcut === 'Ctrl+C') void copySelection(rows);
    else if (shortcut === 'Ctrl+Shift+C') void copyAs(rows, 'tsv');
    else if (shortcut === 'Escape' && search) setSearch(undefined);
    else if (shortcut === 'Escape' && (profiling || paneOpen)) closePane();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const valueShown = paneOpen && !profiling;
  const whole = count.status === 'done' && !count.value?.damage;
  return (
    <div class="rows-panel" onKeyDown={onKeyDown}>
      <div class="toolbar">
        {props.title}
        <span
          class="muted rows-count"
          hidden={!!count.error || (!!sort && !counted)}
          aria-live={count.status === 'running' ? 'off' : 'polite'}
        >
          {plural(grid.rowCount, noun)}
          {counted ? count.value?.damage && ' readable' : ' so far'}
        </span>
        <div class="rows-tools">
          <GoToRow
            rows={rows}
            input={rowInput}
            onGo={props.onGoToRow ?? ((row) => grid.goTo({ ...grid.selection.active, row }))}
            label={sort ? 'Go to place' : filtered ? 'Go to match' : 'Go to row'}
          />
          <IconButton icon="search" label="Find (Ctrl+F)" onClick={find} />
          {props.tools}
          {sorting && (
            <IconButton
              icon="graph"
              label="Column Profile"
              pressed={profiling}
              onClick={() => setProfiling(!profiling)}
            />
          )}
          <IconButton icon="desktop-download" label="Export Rows…" onClick={exportAll} />
          <IconButton
            icon={valueShown ? 'layout-sidebar-right' : 'layout-sidebar-right-off'}
            label="Value Pane"
            pressed={valueShown}
            onClick={() => showValue(!valueShown)}
          />
        </div>
      </div>
      {props.children}
      <RowProblems rows={rows} noun={noun} />
      <div class="rows-body">
        <div class="rows-grid">
          <Grid
            grid={grid}
            element={rows.element}
            label={`Rows of ${rows.name}`}
            counted={counted}
            menu={menuContext('grid', {
              gridHides: grid.hidden.size > 0,
              gridSorts: !!sorting,
              gridSorted: !!sort,
              ...props.menu,
            })}
            decorate={(cell, position) =>
              [found?.(cell), props.decorate?.(position)].filter(Boolean).join(' ')
            }
            onOpen={() => showValue()}
            sort={sort}
            onSort={sorting && ((column) => sorting.onSort(nextSort(sort, column)))}
          />
          {whole && grid.rowCount === 0 && (
            <p class="rows-none muted">{filtered ? 'No rows match the filter.' : 'There are no rows.'}</p>
          )}
          {search && (
            <FindBox rows={rows} active={active} search={search} input={findInput} onChange={setSearch} />
          )}
        </div>
        {profiling && grid.columns.length > 0 && <ProfilePane rows={rows} onClose={closePane} />}
        {valueShown && grid.rowCount > 0 && grid.columns.length > 0 && (
          <ValuePane rows={rows} onClose={closePane}>
            {props.details}
          </ValuePane>
        )}
      </div>
      <StatusLine rows={rows}>
        {sort && <LinkButton onClick={() => sorting.onSort(undefined)}>Clear Sort</LinkButton>}
        {grid.hidden.size > 0 && (
          <LinkButton onClick={() => grid.setHidden([])}>
            Show {plural(grid.hidden.size, 'hidden column')}
          </LinkButton>
        )}
      </StatusLine>
    </div>
  );
}

interface GoToRowProps {
  rows: Rows;
  input: RefObject<HTMLInputElement>;
  label: string;
  /** From 0. */
  onGo: (row: number) => void;
}

function GoToRow({ rows, input, label, onGo }: GoToRowProps): JSX.Element {
  const [text, setText] = useState('');
  const digits = text.replace(/[\s,._']/g, '');
  const valid = /^0*[1-9]\d{0,14}$/.test(digits);

  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Enter' && valid) onGo(Number(digits) - 1);
    else if (key !== 'Escape') return;
    setText('');
    rows.focus();
  }

  return (
    <input
      ref={input}
      class="go-to-row"
      inputMode="numeric"
      placeholder={label}
      aria-label={label}
      aria-invalid={text !== '' && !valid}
      title={`${label} (Ctrl+G)`}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
