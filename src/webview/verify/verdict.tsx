import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { describeFailure } from '../../protocol/rpc.ts';
import type { Check, FileVerdict } from '../../protocol/verify.ts';
import { useJob } from '../app/calls.ts';
import { useNavigation } from '../app/context.ts';
import { host, notifyOnError } from '../app/host.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button, LinkButton } from '../components/button.tsx';
import { Icon } from '../components/icon.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';

const MAX_CHECKS = 500;
/** Worst first. */
const STATUSES = {
  failed: { icon: 'error', label: 'Failed' },
  untried: { icon: 'question', label: 'Not tried' },
  passed: { icon: 'check', label: 'Passed' },
};

function headingOf(
  { sound, isBeingWritten, checksummed, summary }: FileVerdict,
  failures: number,
): Record<'kind' | 'icon' | 'title' | 'summary', string> {
  if (isBeingWritten) return { kind: 'unfinished', icon: 'watch', title: 'Still being written', summary };
  if (!sound) return { kind: 'damaged', icon: 'error', title: 'Damaged', summary };
  if (failures === 0)
    return { kind: 'sound', icon: checksummed ? 'verified-filled' : 'pass', title: 'Sound', summary };
  const failed = `The file is whole, but it fails ${plural(failures, 'check')}.`;
  return { kind: 'failed', icon: 'error', title: 'Failed', summary: failed };
}

/** The verdict on the file, and the checks that can follow it. */
export function Verdict({ verdict, onAgain }: { verdict: FileVerdict; onAgain: () => void }): JSX.Element {
  const { sound, isBeingWritten, problems, notes, entries } = verdict;
  const trial = useJob('verify.trialRestore');
  const [comparison, setComparison] = useState<{ fileName: string; checks: Check[] }>();
  const compare = (): void =>
    notifyOnError(host.call('verifyAgainst', null).then((result) => result && setComparison(result)));
  const failures = [...(trial.value ?? []), ...(comparison?.checks ?? [])].filter(
    ({ status }) => status === 'failed',
  );
  const { kind, icon, title, summary } = headingOf(verdict, failures.length);
  const salvage = entries.some(({ status }) => status !== 'whole');
  return (
    <>
      <section class={`verdict ${kind}`} aria-label="Verdict">
        <Icon name={icon} />
        <div class="verdict-text" role="status">
          <h2>{title}</h2>
          <p>{summary}</p>
          {(isBeingWritten ? [] : problems).map((problem) => (
            <p>{printable(describeFailure(problem))}</p>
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
          {sound && (
            <>
              <Button
                title="Restore into an embedded PostgreSQL, and list every error"
                disabled={trial.status === 'running'}
                onClick={() => trial.start(null)}
              >
                Trial Restore
              </Button>
              <Button
                title="Name the tables that have vanished or shrunk since an earlier backup"
                onClick={compare}
              >
                Compare Row Counts…
              </Button>
            </>
          )}
          <Button kind={isBeingWritten ? 'primary' : undefined} onClick={onAgain}>
            Verify Again
          </Button>
        </div>
      </section>
      {trial.status === 'running' && (
        <div class="toolbar">
          <ProgressBar progress={trial.progress} task="Restoring" onStop={trial.stop} />
        </div>
      )}
      {trial.error && <ErrorBanner error={trial.error} onRetry={() => trial.start(null)} />}
      {trial.value && <Checks title="Trial restore" checks={trial.value} />}
      {comparison && (
        <Checks title={`Row counts since ${printable(comparison.fileName)}`} checks={comparison.checks} />
      )}
    </>
  );
}

function Checks({ title, checks }: { title: string; checks: readonly Check[] }): JSX.Element {
  const { go } = useNavigation();
  const sorted = Object.keys(STATUSES).flatMap((wanted) => checks.filter(({ status }) => status === wanted));
  return (
    <section class="checks" aria-label={title} tabIndex={0}>
      <h3>{title}</h3>
      <ul>
        {sorted.slice(0, MAX_CHECKS).map(({ status, subject, entry, message }) => (
          <li class={status}>
            <Icon name={STATUSES[status].icon} />
            <span>
              {STATUSES[status].label}:{' '}
              {entry === undefined ? (
                printable(subject ?? '')
              ) : (
                <LinkButton onClick={() => go({ view: 'definition', entry })}>
                  {printable(subject!)}
                </LinkButton>
              )}
              {subject && ': '}
              {printable(message)}
            </span>
          </li>
        ))}
        {sorted.length > MAX_CHECKS && (
          <li class="muted">
            And {formatCount(sorted.length - MAX_CHECKS)} more, which dumpscope verify lists.
          </li>
        )}
      </ul>
    </section>
  );
}
