import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import '../../../media/styles/verify.css';
import { printable } from '../../core/base/printable.ts';
import { describeError, fromFailure } from '../../protocol/rpc.ts';
import type { EntryVerdict, FileVerdict, VerifyArgs } from '../../protocol/verify.ts';
import { useJob } from '../app/calls.ts';
import { useNavigation, type ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { Icon } from '../components/icon.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { VerdictTable } from './verdict-table.tsx';

export function VerifyView({ entry, args }: ViewProps<VerifyArgs>): JSX.Element {
  const { replace } = useNavigation();
  const [soFar, setSoFar] = useState<EntryVerdict[]>([]);
  const job = useJob('verify.run', { onPart: (part) => setSoFar((before) => [...before, ...part]) });
  const run = (): void => {
    setSoFar([]);
    job.start(null);
  };
  const start = (): void => {
    const place = {
      view: 'verify',
      entry,
      args: { start: true, isFresh: true } satisfies VerifyArgs,
    } as const;
    void host.call('reopenIfChanged', place).then((reopened) => reopened || run());
  };
  useEffect(() => {
    if (!args?.start) return;
    // Going back to this place, or reloading the window, must not read terabytes again.
    replace({ view: 'verify', entry });
    if (job.status !== 'running') (args.isFresh ? run : start)();
  }, [args]);

  if (job.status === 'idle') {
    return (
      <EmptyState
        icon="verified"
        title="Is this backup good?"
        actions={
          <Button kind="primary" onClick={start}>
            Verify
          </Button>
        }
      >
        Verifying reads the whole dump. It checks framing, checksums, and every row against the types of its
        columns.
      </EmptyState>
    );
  }
  const entries = job.value?.entries ?? soFar;
  return (
    <div class="verify">
      {job.value && <Verdict verdict={job.value} onAgain={start} />}
      {job.error && <ErrorBanner error={job.error} onRetry={start} />}
      {job.status === 'running' && (
        <div class="toolbar">
          <ProgressBar progress={job.progress} task="Verifying" onStop={job.stop} />
        </div>
      )}
      {job.status === 'stopped' && (
        <div class="toolbar" role="status">
          <span class="muted">Stopped, so there is no verdict on the dump as a whole.</span>
          <Button kind="link" onClick={start}>
            Verify Again
          </Button>
        </div>
      )}
      {entries.length > 0 && <VerdictTable entries={entries} />}
    </div>
  );
}

function Verdict({ verdict, onAgain }: { verdict: FileVerdict; onAgain: () => void }): JSX.Element {
  const { sound, isBeingWritten, checksummed, summary, problems, notes, entries } = verdict;
  const salvage = entries.some(({ status }) => status !== 'whole');
  const { kind, icon, title } = isBeingWritten
    ? { kind: 'unfinished', icon: 'watch', title: 'Still being written' }
    : sound
      ? { kind: 'sound', icon: checksummed ? 'verified-filled' : 'pass', title: 'Sound' }
      : { kind: 'damaged', icon: 'error', title: 'Damaged' };
  return (
    <section class={`verdict ${kind}`} aria-label="Verdict">
      <Icon name={icon} />
      <div class="verdict-text" role="status">
        <h2>{title}</h2>
        <p>{summary}</p>
        {(isBeingWritten ? [] : problems).map((problem) => (
          <p>{printable(describeError(fromFailure(problem)))}</p>
        ))}
        {notes.map(({ message }) => (
          <p class="muted">{printable(message)}</p>
        ))}
      </div>
      <div class="verdict-actions">
        {kind === 'damaged' && (
          <Button kind="primary" onClick={() => void host.call('repair', { salvage })}>
            {salvage ? 'Salvage…' : 'Repair…'}
          </Button>
        )}
        <Button kind={isBeingWritten ? 'primary' : undefined} onClick={onAgain}>
          Verify Again
        </Button>
      </div>
    </section>
  );
}
