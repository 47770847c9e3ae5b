import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import '../../../media/styles/search.css';
import { plural } from '../../core/base/format.ts';
import { describeError, fromFailure, type Failure } from '../../protocol/rpc.ts';
import type { SearchRequest } from '../../protocol/search.ts';
import { useJob, type JobHandle } from '../app/calls.ts';
import type { ViewProps } from '../app/context.ts';
import { useSaved } from '../app/saved-state.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { Button, IconButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { ResultTree } from './result-tree.tsx';
import { Results } from './results.ts';

type Options = Omit<SearchRequest, 'text'>;

const DEFAULTS: Options = { ignoreCase: true, exact: false, regex: false, rows: true, definitions: true };
const PLACES = [
  { title: 'Rows and definitions', rows: true, definitions: true },
  { title: 'Rows', rows: true, definitions: false },
  { title: 'Definitions', rows: false, definitions: true },
];

export function SearchView({ active }: ViewProps): JSX.Element {
  // The text is not saved: it is often a value from a row.
  const [text, setText] = useState('');
  const [options, setOptions] = useSaved('search.options', DEFAULTS);
  const [{ results, run }, setSearch] = useState({ results: new Results(), run: 0 });
  const [version, setVersion] = useState(0);
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const job = useJob('search.run', {
    onPart(findings) {
      for (const finding of findings) results.add(finding);
      setVersion((before) => before + 1);
    },
  });
  const search = (how: Options): void => {
    if (text === '' && !how.exact) return;
    setSearch({ results: new Results(), run: run + 1 });
    setCollapsed(new Set());
    job.start({ text, ...how });
  };
  const change = (changed: Partial<Options>): void => {
    setOptions({ ...options, ...changed });
    if (job.status !== 'idle' && text !== '') search({ ...options, ...changed });
  };

  const page = useRef<HTMLDivElement>(null);
  const found = results.cells + results.definitions.length > 0;
  const focus = (selector: string): void => page.current?.querySelector<HTMLElement>(selector)?.focus();
  // Coming back from a match, the keys go on from it.
  useEffect(
    () => void (active && focus(page.current?.querySelector('[aria-activedescendant]') ? '.list' : 'input')),
    [active],
  );

  return (
    <div class="search" ref={page}>
      <div class="toolbar" role="search">
        <div class="search-box">
          <input
            type="text"
            aria-label="Search the dump"
            placeholder="Search the dump"
            data-main
            spellcheck={false}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={({ key, isComposing }) => {
              if (key === 'Enter' && !isComposing) search(options);
              if (key === 'Escape') job.stop();
              if (key === 'ArrowDown') focus('.list');
            }}
          />
          <IconButton
            icon="case-sensitive"
            label="Match Case"
            pressed={!options.ignoreCase}
            onClick={() => change({ ignoreCase: !options.ignoreCase })}
          />
          <IconButton
            icon="whole-word"
            label="Match Whole Cell"
            pressed={options.exact}
            onClick={() => change({ exact: !options.exact })}
          />
          <IconButton
            icon="regex"
            label="Use Regular Expression"
            pressed={options.regex}
            onClick={() => change({ regex: !options.regex })}
          />
        </div>
        <select
          aria-label="Where to search"
          value={PLACES.findIndex(
            ({ rows, definitions }) => rows === options.rows && definitions === options.definitions,
          )}
          onChange={(event) => {
            const { rows, definitions } = PLACES[Number(event.currentTarget.value)]!;
            change({ rows, definitions });
          }}
        >
          {PLACES.map(({ title }, at) => (
            <option value={at}>{title}</option>
          ))}
        </select>
        <Button kind="primary" onClick={() => search(options)}>
          Search
        </Button>
      </div>
      <div class="search-status">
        <span class="muted" role="status">
          {statusOf(results, job)}
        </span>
        {job.status === 'running' && (
          <ProgressBar key={run} progress={job.progress} task="Searching" onStop={job.stop} />
        )}
        {found && (
          <IconButton
            icon={collapsed.size > 0 ? 'expand-all' : 'collapse-all'}
            label={collapsed.size > 0 ? 'Expand All' : 'Collapse All'}
            onClick={() => setCollapsed(collapsed.size > 0 ? new Set() : results.keysAboveMatches())}
          />
        )}
      </div>
      {job.error && <ErrorBanner error={job.error} />}
      <Damage failures={results.damage} />
      {found && (
        <ResultTree
          key={run}
          results={results}
          version={version}
          collapsed={collapsed}
          onCollapse={setCollapsed}
        />
      )}
      {job.status === 'idle' && (
        <EmptyState icon="search" title="Find a value anywhere in the dump">
          Each match names its table, column and row. Click one to go to the cell.
        </EmptyState>
      )}
    </div>
  );
}

function statusOf(
  { cells, tables, definitions }: Results,
  { status, value }: JobHandle<'search.run'>,
): string {
  const more = [...tables.values()].some((table) => table.more) ? 'More than ' : '';
  const counts = [
    cells > 0 && `${more}${plural(cells, 'cell')} in ${plural(tables.size, 'table')}`,
    definitions.length > 0 && plural(definitions.length, 'definition'),
  ]
    .filter(Boolean)
    .join(', and ');
  if (status === 'stopped') return `${counts || 'No matches'} before the search was stopped.`;
  if (value && !value.complete) return `${counts}. The search ended there: make it narrower to see the rest.`;
  return status === 'done' ? `${counts || 'No matches'}.` : counts;
}

function Damage({ failures: [first, ...others] }: { failures: Failure[] }): JSX.Element | null {
  if (!first) return null;
  return (
    <Banner level="warning">
      Not all could be searched. {describeError(fromFailure(first))}
      {others.length > 0 && ` There is damage in ${plural(others.length, 'more place')}: see the overview.`}
    </Banner>
  );
}
