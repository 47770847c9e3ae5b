import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../core/base/format.ts';
import type { Condition, DataArgs, KeyLink, TableFacts, TableSet } from '../../protocol/rows.ts';
import type { UndoRows } from '../../protocol/undo.ts';
import { useNavigation, useReturnArgs } from '../app/context.ts';
import { notifyOnError, host } from '../app/host.ts';
import { Banner } from '../components/banner.tsx';
import { IconButton, LinkButton } from '../components/button.tsx';
import type { GridModel } from '../grid/grid-model.ts';
import { FilterBar, type Draft } from './filter-bar.tsx';
import { activeValues, chooseLink, conditionsFor, KeyLinks } from './key-links.tsx';
import { chooseStart, UndoButton } from './row-actions.tsx';
import { RowsPanel } from './rows-panel.tsx';
import { useShortcuts, useViewCommand } from './shortcuts.ts';
import { sortedSet, useRows } from './use-rows.ts';
import { TablePicker } from './table-picker.tsx';

interface TableRowsProps {
  table: TableFacts;
  set: TableSet;
  grid: GridModel;
  args: DataArgs | undefined;
  active: boolean;
}

/** The rows of one table under one filter, in one order. Each change of either is a step that Back undoes. */
export function TableRows({ table, set, grid, args, active }: TableRowsProps): JSX.Element {
  const { where = [], withChildren = false } = set;
  const sort = args?.sort;
  const { go } = useNavigation();
  const rows = useRows(grid, sortedSet(set, sort), table.name);
  const [draft, setDraft] = useState<Draft>();
  const activeColumn = grid.columns[grid.selection.active.column];
  const column = activeColumn?.name ?? '';
  const hasRows = grid.rowCount > 0;

  const left = useRef<DataArgs>();
  useReturnArgs(active, () => (left.current = here()));
  useEffect(() => {
    // Back from another tab finds the grid as it was left, scroll and selection included.
    if (!args || args === left.current) return;
    const { active: cursor } = grid.selection;
    const named = grid.columns.findIndex(({ name }) => name === args.column);
    if (args.row !== undefined || named >= 0)
      grid.goTo({ row: args.row ?? cursor.row, column: named < 0 ? cursor.column : named });
  }, [args]);

  function here(): DataArgs {
    const position = grid.awaited ?? grid.selection.active;
    return { ...args, row: position.row, column: grid.columns[position.column]?.name };
  }
  const show = (entry: number, to: DataArgs): void => go({ view: 'data', entry, args: to });
  const filter = (conditions: Condition[]): void => show(table.id, { where: conditions, withChildren, sort });

  function filterColumn(): void {
    const operator = activeColumn?.kind === 'number' ? '=' : '~';
    if (activeColumn) setDraft({ at: where.length, condition: { column, operator } });
  }

  async function filterByValue(): Promise<void> {
    const [value = null] = await activeValues(rows, [column]);
    filter([...where, value === null ? { column, operator: 'is null' } : { column, operator: '=', value }]);
  }

  async function follow(link: KeyLink | undefined): Promise<void> {
    const conditions = link && (await conditionsFor(rows, link));
    if (conditions) show(link.otherTable!, { where: conditions });
  }

  const fromColumn = table.refersTo.filter((link) => link.columns.includes(column));
  const followAny = (title: string, links: KeyLink[]) => (): void => {
    if (hasRows) notifyOnError(chooseLink(title, links).then(follow));
  };
  const followKey = followAny('Go to Referenced Row', fromColumn.length > 0 ? fromColumn : table.refersTo);
  const showReferring = followAny('Show Referring Rows', table.referredBy);

  async function extractRelated(): Promise<void> {
    const start = await chooseStart(rows, set, `Extract Related Rows of ${rows.name}`);
    if (start) await host.call('extractRelated', start);
  }
  async function chooseForUndo(title: string): Promise<UndoRows | undefined> {
    const start = await chooseStart(rows, set, title);
    return start && { start };
  }
  const showHistory = (): Promise<void> =>
    host.call('rowHistory', { table: table.id, withChildren, set: rows.set, row: grid.selection.active.row });

  useShortcuts(active, { F12: followKey, 'Shift+F12': showReferring });
  useViewCommand('followKey', active, followKey);
  useViewCommand('showReferring', active, showReferring);
  useViewCommand('rowHistory', active, () => hasRows && notifyOnError(showHistory()));
  useViewCommand('extractRelated', active, () => notifyOnError(extractRelated()));
  useViewCommand('filterColumn', active, filterColumn);
  useViewCommand('filterByValue', active, () => hasRows && notifyOnError(filterByValue()));

  return (
    <RowsPanel
      rows={rows}
      active={active}
      filtered={where.length > 0}
      sorting={{ sort, onSort: (next) => show(table.id, { where, withChildren, sort: next }) }}
      onGoToRow={(row) => go({ view: 'data', args: { ...here(), row } })}
      title={<TablePicker name={table.name} />}
      tools={
        <>
          <IconButton
            icon={where.length > 0 ? 'filter-filled' : 'filter'}
            label="Add Filter"
            onClick={filterColumn}
          />
          <IconButton
            icon="file-code"
            label="Extract SQL…"
            onClick={() => notifyOnError(host.call('extractSql', { ids: [table.id] }))}
          />
          <IconButton
            icon="type-hierarchy"
            label="Extract Related Rows…"
            onClick={() => notifyOnError(extractRelated())}
          />
          <UndoButton rows={rows} active={active} choose={chooseForUndo} />
        </>
      }
      menu={{
        gridFilters: true,
        gridUndoes: true,
        gridRefers: hasRows && fromColumn.length > 0,
        gridReferred: hasRows && table.referredBy.length > 0,
      }}
      details={<KeyLinks table={table} onFollow={(link) => notifyOnError(follow(link))} />}
    >
      <TableNotes
        table={table}
        withChildren={withChildren}
        onChildren={(include) => show(table.id, { where, withChildren: include })}
      />
      <FilterBar
        columns={grid.columns}
        where={where}
        draft={draft}
        onChange={filter}
        onDraft={(next) => {
          setDraft(next);
          if (!next) rows.focus();
        }}
      />
      {set.timeZone && grid.columns.some(({ type }) => type.includes('with time zone')) && (
        <Banner>The filter reads times in {set.timeZone}, the zone that is chosen in the Query tab.</Banner>
      )}
    </RowsPanel>
  );
}

interface TableNotesProps {
  table: TableFacts;
  withChildren: boolean;
  onChildren: (withChildren: boolean) => void;
}

/** Notes on partitions, child tables and generated columns. */
function TableNotes({ table, withChildren, onChildren }: TableNotesProps): JSX.Element {
  const { partitioned, descendants, generated } = table;
  const children = plural(descendants, partitioned ? 'partition' : 'child table');
  const toggle = (
    <LinkButton onClick={() => onChildren(!withChildren)}>
      {withChildren ? 'Show Only Its Own' : 'Include Them'}
    </LinkButton>
  );
  return (
    <>
      {descendants > 0 && partitioned && (
        <Banner>This table stores no rows itself. These are the rows of its {children}.</Banner>
      )}
      {descendants > 0 && !partitioned && (
        <Banner actions={table.hasData && toggle}>
          {withChildren ? `The rows of its ${children} are included.` : `More rows are in its ${children}.`}
        </Banner>
      )}
      {generated.length > 0 && (
        <Banner>
          Generated, and so not stored in the dump: <span class="mono">{generated.join(', ')}</span>
        </Banner>
      )}
    </>
  );
}
