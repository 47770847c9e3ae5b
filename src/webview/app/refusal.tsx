import type { JSX } from 'preact';
import type { ErrorCode } from '../../core/base/errors.ts';
import { describeFailure, type Failure } from '../../protocol/rpc.ts';
import { isTransient } from '../components/banner.tsx';
import { Button, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { host } from './host.ts';

interface RefusalProps {
  fileName: string;
  failure: Failure;
  canOpenAsText: boolean;
}

const VERDICTS: Partial<Record<ErrorCode, string>> = {
  'not-a-dump': 'cannot be read as a PostgreSQL dump',
  truncated: 'is cut short',
  corrupt: 'is damaged',
  checksum: 'is damaged',
  'no-key': 'is encrypted',
  'wrong-key': 'is encrypted',
  cancelled: 'was not opened',
};

/** Takes the place of the views when the file did not open. */
export function Refusal({ fileName, failure, canOpenAsText }: RefusalProps): JSX.Element {
  const { code, details } = failure;
  if (code === 'ambiguous' && details?.candidates)
    return <MemberList fileName={fileName} members={details.candidates} />;
  if (details?.needs === 'identity' || details?.needs === 'passphrase')
    return <Locked fileName={fileName} message={failure.message} needs={details.needs} />;
  const foreign = code === 'not-a-dump';
  // A file that changes is opened again unasked.
  const canRetry = isTransient(code) || code === 'not-found' || code === 'wrong-key';
  const actions = (
    <>
      {canOpenAsText && (
        <Button kind={foreign ? 'primary' : 'secondary'} onClick={() => void host.call('openAsText', null)}>
          Open as Text
        </Button>
      )}
      {canRetry && (
        <Button kind="primary" onClick={() => void host.call('reopen', {})}>
          Try Again
        </Button>
      )}
    </>
  );
  return (
    <main class="fill">
      <EmptyState
        icon={foreign ? 'question' : 'warning'}
        title={`${fileName} ${(code && VERDICTS[code]) ?? 'cannot be opened'}`}
        actions={actions}
      >
        <p role="alert">{describeFailure(failure)}</p>
        {details?.hint && <p>{details.hint}</p>}
      </EmptyState>
    </main>
  );
}

interface LockedProps {
  fileName: string;
  message: string;
  needs: 'identity' | 'passphrase';
}

function Locked({ fileName, message, needs }: LockedProps): JSX.Element {
  const action = (
    <Button kind="primary" onClick={() => void host.call('unlock', needs)}>
      {needs === 'identity' ? 'Choose Key File…' : 'Enter Passphrase…'}
    </Button>
  );
  return (
    <main class="fill">
      <EmptyState icon="lock" title={`${fileName} is encrypted`} actions={action}>
        <p role="alert">{message}</p>
        {needs === 'identity' && (
          <p>The setting dumpscope.decryption.identityFiles names keys for all dumps.</p>
        )}
      </EmptyState>
    </main>
  );
}

function MemberList({ fileName, members }: { fileName: string; members: string[] }): JSX.Element {
  return (
    <main class="fill">
      <EmptyState icon="file-zip" title={`${fileName} holds several dumps`}>
        <p>Choose the one to open.</p>
        <ul class="members">
          {members.map((member) => (
            <li key={member}>
              <LinkButton icon="database" onClick={() => void host.call('reopen', { member })}>
                {member}
              </LinkButton>
            </li>
          ))}
        </ul>
      </EmptyState>
    </main>
  );
}
