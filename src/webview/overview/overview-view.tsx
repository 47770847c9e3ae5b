import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import '../../../media/styles/overview.css';
import { formatBytes, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { DataFigures } from '../../protocol/overview.ts';
import { useCall, useJob, type JobHandle } from '../app/calls.ts';
import { useDump, type ViewProps } from '../app/context.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { LinkButton } from '../components/button.tsx';
import { qualifiedName } from '../components/entry-name.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { DumpFactsPanel } from './dump-facts.tsx';
import { TableList } from './table-list.tsx';
import { tableRows, totalRows } from './table-rows.ts';

export function OverviewView({ active }: ViewProps): JSX.Element {
  const { entryCount, loaded, problems } = useDump();
  const facts = useCall('overview.facts', null, { refresh: loaded });
  const tables = useCall('overview.tables', null, { refresh: entryCount });
  const [figures, setFigures] = useState<ReadonlyMap<number, DataFigures>>(new Map());
  const measuring = useJob('overview.measure', {
    onPart: (part) =>
      setFigures((known) => new Map([...known, ...part.map((one) => [one.entry, one] as const)])),
  });
  // A long list is drawn sooner if it does not have to share the machine with the counting.
  const isListed = tables.value !== undefined;
  useEffect(() => void (isListed && measuring.start({ all: false })), [isListed, loaded]);

  // Behind another tab, sorting a long list for each new figure would hold up the view in front.
  const drawn = useRef(figures);
  if (active) drawn.current = figures;

  const [filter, setFilter] = useState('');
  const [database, setDatabase] = useState('');
  const databases = facts.value?.databases ?? [];
  const all = useMemo(
    () => tableRows(tables.value ?? [], drawn.current, problems),
    [tables.value, drawn.current, problems.length],
  );
  const rows = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    const within = database ? all.filter((row) => row.database === database) : all;
    return wanted ? within.filter((row) => qualifiedName(row).toLowerCase().includes(wanted)) : within;
  }, [all, filter, database]);
  const total = useMemo(() => totalRows(rows), [rows]);

  return (
    <div class="overview">
      {[facts, tables].map(({ error, retry }) => error && <ErrorBanner error={error} onRetry={retry} />)}
      <DumpFactsPanel facts={facts.value} figures={drawn.current} />
      <div class="toolbar">
        <h2 class="section-title">
          {tables.value ? plural(rows.length, 'table') : 'Tables'}{' '}
          {total !== undefined && <span class="muted">{plural(total, 'row')}</span>}
        </h2>
        <Measuring job={measuring} />
        <span class="spacer" />
        {databases.length > 0 && (
          <select
            aria-label="Database"
            value={database}
            onChange={(event) => setDatabase(event.currentTarget.value)}
          >
            <option value="">All databases</option>
            {databases.map((name) => (
              <option value={name}>{printable(name)}</option>
            ))}
          </select>
        )}
        <input
          type="text"
          aria-label="Filter tables"
          placeholder="Filter tables"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </div>
      {measuring.error && (
        <ErrorBanner error={measuring.error} onRetry={() => measuring.start({ all: false })} />
      )}
      {rows.length > 0 && <TableList rows={rows} hasDatabases={databases.length > 0} />}
      {rows.length === 0 && tables.value && loaded && (
        <p class="list-empty">{all.length > 0 ? 'No table matches.' : 'This dump has no tables.'}</p>
      )}
    </div>
  );
}

function Measuring({ job }: { job: JobHandle<'overview.measure'> }): JSX.Element | null {
  if (job.status === 'running')
    return <ProgressBar progress={job.progress} task="Measuring tables" onStop={job.stop} />;
  const left = job.value?.uncountedBytes;
  if (!left && job.status !== 'stopped') return null;
  return (
    <LinkButton onClick={() => job.start({ all: true })}>
      Count All Rows{left ? ` (reads ${formatBytes(left)})` : ''}
    </LinkButton>
  );
}
