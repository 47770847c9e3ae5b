import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import '../../../media/styles/search.css';
import { formatCount, plural } from '../../core/base/format.ts';
import { describeFailure, type Failure } from '../../protocol/rpc.ts';
import type { SearchRequest } from '../../protocol/search-findings.ts';
import { useJob, type JobHandle } from '../app/calls.ts';
import type { ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { useSaved } from '../app/saved-state.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { Button, IconButton, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { FetchNote } from '../components/fetch-note.tsx';
import { JobProgress } from '../components/progress-bar.tsx';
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
  const [{ results, run, request }, setSearch] = useState({
    results: new Results(),
    run: 0,
    request: { text, ...options },
  });
  const [version, setVersion] = useState(0);
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const job = useJob('search.run', {
    onPart(findings) {
      for (const finding of findings) results.add(finding);
      setVersion((before) => before + 1);
    },
  });
  if (job.value) results.unlisted = job.value.unlisted;
  const search = (how: Options, wanted = text): void => {
    if (wanted === '' && !how.exact) return;
    const next = { ...how, text: wanted };
    setText(wanted);
    setSearch({ results: new Results(), run: run + 1, request: next });
    setCollapsed(new Set());
    job.start(next);
  };
  const exportMatches = (): void =>
    void host.call('deliver', {
      output: { name: 'search.matches', params: request },
      to: 'file',
      title: 'Export All Matches',
      fileName: 'matches.csv',
    });
  const change = (changed: Partial<Options>): void => {
    setOptions({ ...options, ...changed });
    if (job.status !== 'idle' && text !== '') search({ ...options, ...changed });
  };

  const page = useRef<HTMLDivElement>(null);
  const found = results.total > 0;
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
        <IconButton
          icon="file-binary"
          label="Search Inside bytea and Large Objects"
          pressed={!!options.binary}
          onClick={() => change({ binary: !options.binary })}
        />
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
        <JobProgress key={run} job={job} task="Searching" />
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
      {job.value?.hint && (
        <Offer action="Search Without It" onClick={() => search(options, request.text.trim())}>
          {job.value.hint}
        </Offer>
      )}
      {job.value?.skipped && (
        <Offer action="Search Them Too" onClick={() => change({ binary: true })}>
          Text inside {job.value.skipped} was not searched.
        </Offer>
      )}
      {results.listed < results.total && (
        <Offer action="Export All Matches…" onClick={exportMatches}>
          The list holds {formatCount(results.listed)} of the {formatCount(results.total)} matches.
        </Offer>
      )}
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
        <EmptyState icon="search" title="Find a value in the dump">
          Each match names its table, column and row. Click one to go to the cell.
          <FetchNote subject="Searching the rows" />
        </EmptyState>
      )}
    </div>
  );
}

function statusOf(
  { cells, tables, definitions, largeObjects }: Results,
  { status }: JobHandle<'search.run'>,
): string {
  const counts = [
    cells > 0 && `${plural(cells, 'cell')} in ${plural(tables.size, 'table')}`,
    definitions > 0 && plural(definitions, 'definition'),
    largeObjects > 0 && plural(largeObjects, 'large object'),
  ]
    .filter(Boolean)
    .join(', and ');
  if (status === 'stopped') return `${counts || 'No matches'} before the search was stopped.`;
  return status === 'done' ? `${counts || 'No matches'}.` : counts;
}

function Offer(props: { action: string; onClick: () => void; children: ComponentChildren }): JSX.Element {
  return (
    <Banner actions={<LinkButton onClick={props.onClick}>{props.action}</LinkButton>}>
      {props.children}
    </Banner>
  );
}

function Damage({ failures: [first, ...others] }: { failures: Failure[] }): JSX.Element | null {
  if (!first) return null;
  return (
    <Banner level="warning">
      Not all could be searched. {describeFailure(first)}
      {others.length > 0 && ` There is damage in ${plural(others.length, 'more place')}: see the overview.`}
    </Banner>
  );
}
