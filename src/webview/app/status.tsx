import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Notice } from '../../core/base/errors.ts';
import { plural } from '../../core/base/format.ts';
import { describeFailure } from '../../protocol/rpc.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { IconButton, LinkButton } from '../components/button.tsx';
import { FetchNote } from '../components/fetch-note.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { useCall } from './calls.ts';
import { useDump } from './context.ts';
import { host } from './host.ts';

const isScriptFailure = ({ code }: Notice): boolean => code.startsWith('script-failure');

/** Whether a script was run, and which of its statements failed. */
function ScriptBanner({ dismiss }: { dismiss: JSX.Element }): JSX.Element {
  const { script, notices } = useDump();
  const [showAll, setShowAll] = useState(false);
  const wasRun = script === 'run';
  const failures = notices.filter(isScriptFailure);
  return (
    <Banner level={failures.length > 0 ? 'warning' : undefined} actions={dismiss}>
      {wasRun
        ? 'These are the tables that the script leaves in an empty database. '
        : 'The script is not run, so values are as typed. '}
      <LinkButton onClick={() => void host.call('reopenWith', { asWritten: wasRun })}>
        {wasRun ? 'Show as Written' : 'Run the Script'}
      </LinkButton>
      {failures.slice(0, showAll ? undefined : 1).map(({ message }) => (
        <span key={message} class="problem">
          {message}
        </span>
      ))}
      {failures.length > 1 && (
        <LinkButton aria-expanded={showAll} onClick={() => setShowAll(!showAll)}>
          {showAll ? 'Show less' : `Show ${plural(failures.length - 1, 'more failure')}`}
        </LinkButton>
      )}
    </Banner>
  );
}

/** What was odd about the file, and the damage met so far. */
export function Notices(): JSX.Element {
  const { notices, problems, problemCount, isBeingWritten, script } = useDump();
  const [dismissed, setDismissed] = useState<string[]>([]);
  const [showAll, setShowAll] = useState(false);
  const dismiss = (key: string): JSX.Element => (
    <IconButton icon="close" label="Dismiss" onClick={() => setDismissed([...dismissed, key])} />
  );
  // New damage brings the banner back.
  const damageKey = `damage ${problemCount}`;
  return (
    <div class="notices">
      {isBeingWritten && (
        <Banner>
          <strong>Still being written. </strong>
          This shows what was there when the dump was opened, and is read again when the writing stops.
        </Banner>
      )}
      {!isBeingWritten && problems.length > 0 && !dismissed.includes(damageKey) && (
        <Banner level="warning" actions={dismiss(damageKey)}>
          <strong>This dump is damaged. </strong>
          {problems.slice(0, showAll ? undefined : 1).map((problem, at) => (
            <span key={at} class={showAll ? 'problem' : undefined}>
              {describeFailure(problem)}{' '}
            </span>
          ))}
          {showAll && problemCount > problems.length && `And ${problemCount - problems.length} more. `}
          {problems.some(({ details }) => details?.mayBeWhole) && (
            <LinkButton onClick={() => void host.call('reopenWith', { assumeComplete: true })}>
              Assume It Is Complete
            </LinkButton>
          )}{' '}
          {problems.length > 1 && (
            <LinkButton aria-expanded={showAll} onClick={() => setShowAll(!showAll)}>
              {showAll ? 'Show less' : `Show ${plural(problemCount - 1, 'more problem')}`}
            </LinkButton>
          )}
        </Banner>
      )}
      {script && !dismissed.includes(script) && <ScriptBanner dismiss={dismiss(script)} />}
      {notices
        .filter((notice) => !isScriptFailure(notice) && !dismissed.includes(notice.message))
        .map(({ code, message }) => (
          <Banner key={message} actions={dismiss(message)}>
            {message}{' '}
            {code.includes('encoding') && (
              <LinkButton onClick={() => void host.call('reopenWithEncoding', null)}>
                Reopen with Encoding…
              </LinkButton>
            )}
          </Banner>
        ))}
    </div>
  );
}

/** Reads a plain dump to its end, and says so while the list of objects is not whole. */
export function Loading(): JSX.Element {
  const { entryCount } = useDump();
  const { status, progress, error, stop, retry } = useCall('dump.load', null, {
    background: true,
    unasked: true,
  });
  if (error) return <ErrorBanner error={error} onRetry={retry} />;
  if (status === 'stopped') {
    return (
      <Banner actions={<LinkButton onClick={retry}>Resume</LinkButton>}>
        Reading was stopped after {plural(entryCount, 'object')}. The rest of the file is not shown.
        <FetchNote subject="Reading on" />
      </Banner>
    );
  }
  return (
    <footer class="loading">
      <ProgressBar task="Finding objects" progress={progress} onStop={stop} />
    </footer>
  );
}
