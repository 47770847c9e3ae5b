import type { JSX } from 'preact';
import '../../../media/styles/profile.css';
import { formatCount, plural } from '../../core/base/format.ts';
import type { Profile } from '../../protocol/query.ts';
import { useCall } from '../app/calls.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { IconButton, LinkButton } from '../components/button.tsx';
import { Facts } from '../components/facts.tsx';
import { JobProgress } from '../components/progress-bar.tsx';
import { CellText } from '../grid/cell-text.tsx';
import type { Rows } from './use-rows.ts';

interface ProfilePaneProps {
  rows: Rows;
  onClose: () => void;
}

/** Figures for the column of the active cell, over all rows of the set. */
export function ProfilePane({ rows: { set, grid }, onClose }: ProfilePaneProps): JSX.Element {
  const { column } = grid.selection.active;
  const { name, type } = grid.columns[column]!;
  const call = useCall('query.profile', { set, column }, { background: true });
  return (
    <aside class="value-pane profile-pane" aria-label="Column profile">
      <div class="value-title">
        <h2 class="ellipsis">
          <CellText cell={name} /> <span class="muted">{type}</span>
        </h2>
        <IconButton icon="close" label="Close Column Profile" onClick={onClose} />
      </div>
      <div class="value-content" tabIndex={0}>
        <JobProgress job={call} task="Profiling" />
        {call.status === 'stopped' && (
          <p>
            Profiling is stopped. <LinkButton onClick={call.retry}>Start Again</LinkButton>
          </p>
        )}
        {call.error && <ErrorBanner error={call.error} onRetry={call.retry} />}
        {call.value && <Figures profile={call.value} />}
        {call.value?.notices.map(({ message }) => (
          <p key={message} class="muted">
            {message}
          </p>
        ))}
      </div>
    </aside>
  );
}

function share(part: number, whole: number): string {
  const percent = (100 * part) / whole;
  if (part === 0 || part === whole) return `${part && 100}%`;
  return percent < 0.1 ? '<0.1%' : percent > 99.9 ? '>99.9%' : `${percent.toFixed(1)}%`;
}

function Value({ text }: { text: string }): JSX.Element {
  return (
    <span class="profile-value" title={text}>
      {text === '' ? <i class="muted">empty</i> : <CellText cell={text} />}
    </span>
  );
}

function Figures({ profile }: { profile: Profile }): JSX.Element {
  const { rows, nulls, distinct, minimum, maximum, frequent, histogram } = profile;
  return (
    <>
      <Facts
        as="list"
        facts={[
          ['Rows', formatCount(rows)],
          ['NULL', `${formatCount(nulls)} (${share(nulls, rows)})`],
          ['Distinct', formatCount(distinct)],
          ['Minimum', minimum !== undefined && <Value text={minimum} />],
          ['Maximum', maximum !== undefined && <Value text={maximum} />],
        ]}
      />
      {histogram.buckets.length > 1 && <Histogram {...histogram} />}
      {distinct > 0 && <h3>Most frequent</h3>}
      {distinct > 0 && frequent.length === 0 && <p class="muted">No value comes twice.</p>}
      <ol class="profile-frequent">
        {frequent.map(({ value, rows: count }, at) => (
          <li key={at}>
            <Value text={value} />
            <span>{formatCount(count)}</span>
            <span class="muted">{share(count, rows)}</span>
            <div class="profile-share" style={{ width: `${(100 * count) / frequent[0]!.rows}%` }} />
          </li>
        ))}
      </ol>
    </>
  );
}

function Histogram({ of, buckets }: Profile['histogram']): JSX.Element {
  const most = Math.max(...buckets.map(({ rows }) => rows));
  return (
    <>
      <h3>{of === 'values' ? 'Histogram' : 'Histogram of lengths'}</h3>
      <div class="profile-histogram">
        {buckets.map(({ range, rows }, at) => {
          const label = range && `${[...new Set(range)].join(' to ')}: ${plural(rows, 'row')}`;
          return (
            <div key={at} role={label ? 'img' : undefined} aria-label={label} title={label}>
              {rows > 0 && <div style={{ height: `${(100 * rows) / most}%` }} />}
            </div>
          );
        })}
      </div>
      <div class="profile-axis muted">
        <span class="ellipsis">{buckets[0]!.range?.[0]}</span>
        <span class="ellipsis">{buckets.at(-1)!.range?.[1]}</span>
      </div>
    </>
  );
}
