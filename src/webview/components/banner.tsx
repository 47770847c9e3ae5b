import type { ComponentChildren, JSX } from 'preact';
import { DumpError, type ErrorCode } from '../../core/base/errors.ts';
import { describeError } from '../../protocol/rpc.ts';
import { host } from '../app/host.ts';
import { LinkButton } from './button.tsx';
import { Icon } from './icon.tsx';

interface BannerProps {
  level?: 'info' | 'warning' | 'error';
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Banner({ level = 'info', actions, children }: BannerProps): JSX.Element {
  return (
    <div class={`banner ${level}`} role={level === 'error' ? 'alert' : 'status'}>
      <Icon name={level} />
      <div class="banner-text">{children}</div>
      {actions}
    </div>
  );
}

/** Whether trying again may end otherwise. The other codes follow from the dump and the request alone. */
export function isTransient(code: ErrorCode | undefined): boolean {
  return code === undefined || code === 'io' || code === 'unavailable' || code === 'cancelled';
}

/** Says what is wrong, where, and what to do next. For a `Failure`, pass `fromFailure(failure)`. */
export function ErrorBanner({ error, onRetry }: { error: Error; onRetry?: () => void }): JSX.Element {
  const retry = onRetry && isTransient(error instanceof DumpError ? error.code : undefined) && (
    <LinkButton onClick={onRetry}>Try Again</LinkButton>
  );
  if (error instanceof DumpError && error.details.needs === 'spill') {
    const allow = (
      <LinkButton onClick={() => void host.call('reopenWith', { allowSpill: true })}>
        Allow Temporary Files
      </LinkButton>
    );
    return (
      <Banner level="warning" actions={allow}>
        {error.message}
      </Banner>
    );
  }
  return (
    <Banner level="error" actions={retry}>
      {describeError(error)} {error instanceof DumpError && error.details.hint}
    </Banner>
  );
}
