import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import '../../../media/styles/verify.css';
import type { EntryVerdict, VerifyArgs } from '../../protocol/verify.ts';
import { useJob } from '../app/calls.ts';
import { useDump, useNavigation, type ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { FetchNote } from '../components/fetch-note.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { Verdict } from './verdict.tsx';
import { VerdictTable } from './verdict-table.tsx';

export function VerifyView({ entry, args }: ViewProps<VerifyArgs>): JSX.Element {
  const { replace } = useNavigation();
  const { remote } = useDump();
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
    if (job.status === 'running') return;
    if (args.isFresh) run();
    // The user is first told how much of a dump behind a URL it fetches.
    else if (!remote || job.status !== 'idle') start();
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
        columns. You can then try a restore, or compare its row counts with an earlier backup's.
        <FetchNote subject="It" />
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
          <LinkButton onClick={start}>Verify Again</LinkButton>
        </div>
      )}
      {entries.length > 0 && <VerdictTable entries={entries} />}
    </div>
  );
}
