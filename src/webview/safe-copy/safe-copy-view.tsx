import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import '../../../media/styles/safe-copy.css';
import { DumpError } from '../../core/base/errors.ts';
import { formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import {
  LARGE_OBJECTS,
  type MaskChoices,
  type MaskedColumn,
  type SafeCopyReport,
} from '../../protocol/safe-copy.ts';
import { useCall, useTask, type Task } from '../app/calls.ts';
import { host, notifyOnError } from '../app/host.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { Button } from '../components/button.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { maskOf, MaskTable, pickMask } from './mask-table.tsx';

export function SafeCopyView(): JSX.Element {
  const suggestion = useCall('mask.suggest', null, { background: true });
  const [choices, setChoices] = useState<MaskChoices>({});
  const preview = useCall('mask.preview', suggestion.value && choices);
  const [filter, setFilter] = useState('');
  const copying = useTask<SafeCopyReport | null>();

  const columns = suggestion.value;
  if (suggestion.error) return <ErrorBanner error={suggestion.error} onRetry={suggestion.retry} />;
  if (!columns) {
    return (
      <div class="toolbar">
        {suggestion.status === 'stopped' ? (
          <Button onClick={suggestion.retry}>Suggest Masks</Button>
        ) : (
          <ProgressBar progress={suggestion.progress} task="Sampling rows" onStop={suggestion.stop} />
        )}
      </div>
    );
  }

  const choose = async (column: MaskedColumn): Promise<void> => {
    const mask = await pickMask(column);
    if (mask !== undefined) setChoices((before) => ({ ...before, [column.name]: mask }));
  };
  const real = columns.filter(({ name }) => name !== LARGE_OBJECTS);
  const masked = real.filter((column) => !['keep', undefined].includes(maskOf(column, choices)));
  const start = (rules: MaskChoices | null): void =>
    copying.run((job) => host.call('makeSafeCopy', rules, job));
  const isCopying = copying.status === 'running';
  const isBlocked = isCopying || !!preview.error;
  return (
    <div class="safe-copy">
      <div class="toolbar">
        <Button kind="primary" disabled={isBlocked} onClick={() => start(choices)}>
          Make Copy…
        </Button>
        <Button disabled={isBlocked} onClick={() => notifyOnError(host.call('saveMaskRules', choices))}>
          Save Rules…
        </Button>
        <Button
          disabled={isCopying}
          title="Make the copy from saved rules, which can also choose a subset"
          onClick={() => start(null)}
        >
          Use Rules File…
        </Button>
        <span class="muted ellipsis safe-copy-count">
          {formatCount(masked.length)} of {plural(real.length, 'column')} masked. Choose one to change its
          mask.
        </span>
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter columns"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </div>
      {copying.progress && (
        <div class="toolbar">
          <ProgressBar progress={copying.progress} onStop={copying.stop} />
        </div>
      )}
      {preview.error && <ErrorBanner error={preview.error} onRetry={preview.retry} />}
      <Outcome {...copying} />
      <MaskTable
        columns={columns.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()))}
        choices={choices}
        examples={preview.value ?? {}}
        onChoose={(column) => notifyOnError(choose(column))}
      />
    </div>
  );
}

function Outcome({ status, value: report, error }: Task<SafeCopyReport | null>): JSX.Element | null {
  if (status === 'stopped') return <Banner>Stopped. No file was written.</Banner>;
  const details = error instanceof DumpError ? error.details : {};
  const lines = report
    ? [`Saved ${report.fileName}.`, ...report.lines]
    : error && [error.message, ...(details.candidates ?? []), details.hint ?? ''];
  if (!lines) return null;
  return (
    <Banner level={error ? 'error' : 'info'}>
      {lines.map((line) => (
        <p>{printable(line)}</p>
      ))}
    </Banner>
  );
}
