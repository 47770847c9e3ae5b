import type { JSX } from 'preact';
import '../../../media/styles/history.css';
import { plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { TimelineStep } from '../../protocol/history.ts';
import { useCall } from '../app/calls.ts';
import type { ViewProps } from '../app/context.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { Icon } from '../components/icon.tsx';
import { CellText } from '../grid/cell-text.tsx';

const STATES: Record<TimelineStep['state'], { icon: string; label: string }> = {
  first: { icon: 'circle-large-filled', label: 'First seen' },
  added: { icon: 'diff-added', label: 'Added' },
  changed: { icon: 'diff-modified', label: 'Changed' },
  removed: { icon: 'diff-removed', label: 'Removed' },
  unchanged: { icon: 'circle-small-filled', label: 'No change' },
  absent: { icon: 'circle-small', label: 'Not there' },
  gap: { icon: 'warning', label: 'Unknown' },
};

export function HistoryView({ args }: ViewProps): JSX.Element | null {
  const { value: timeline, error, retry } = useCall('history.timeline', null, { refresh: args });
  if (error) return <ErrorBanner error={error} onRetry={retry} />;
  if (timeline === undefined) return null;
  if (timeline === null) {
    return (
      <EmptyState icon="history" title="See when a row changed">
        In the Data tab, choose Row History… in the menu of a row.
      </EmptyState>
    );
  }
  const { table, row, steps, notices } = timeline;
  return (
    <div class="history">
      <div class="toolbar">
        <strong class="ellipsis">{printable(table)}</strong>
        <span class="mono ellipsis">{printable(row)}</span>
        <span class="muted" role="status">
          in {plural(steps.length, 'dump')}, oldest first
        </span>
      </div>
      {notices.map(({ message }) => (
        <Banner>{printable(message)}</Banner>
      ))}
      <ol class="timeline" aria-label="Timeline" tabIndex={0}>
        {steps.map((step) => (
          <Step step={step} />
        ))}
      </ol>
    </div>
  );
}

function Step({ step }: { step: TimelineStep }): JSX.Element {
  const { file, created, isOwn, state, note, columns } = step;
  const { icon, label } = STATES[state];
  const sides =
    state === 'changed' ? (['old', 'new'] as const) : ([state === 'removed' ? 'old' : 'new'] as const);
  const values = (
    <table class="timeline-values" aria-label={`${label} in ${printable(file)}`}>
      {columns.map((column) => (
        <tr>
          <th scope="row">{printable(column.name)}</th>
          {sides.map((side) => (
            <td class={state === 'changed' ? side : undefined}>
              {state === 'changed' && side === 'new' && <span class="timeline-arrow">→ </span>}
              <span class="timeline-value mono">
                <CellText cell={column[side]} />
              </span>
            </td>
          ))}
        </tr>
      ))}
    </table>
  );
  return (
    <li class={`timeline-step ${state}`}>
      <Icon name={icon} />
      <div class="timeline-head">
        <strong>{label}</strong>
        <span>{printable(file)}</span>
        {created && <span class="muted">{created}</span>}
        {isOwn && <span class="muted">this dump</span>}
      </div>
      {note && <p class="muted">{printable(note)}</p>}
      {state === 'changed'
        ? values
        : columns.length > 0 && (
            <details>
              <summary class="muted">{plural(columns.length, 'value')}</summary>
              {values}
            </details>
          )}
    </li>
  );
}
