import type { JSX } from 'preact';
import { describeFullRead } from '../../core/base/url.ts';
import { useDump } from '../app/context.ts';

/** Says what a pass over a dump behind a URL will download, before the user starts it. */
export function FetchNote({ subject }: { subject: string }): JSX.Element | null {
  const { remote } = useDump();
  return remote ? (
    <strong>{` ${subject} fetches ${describeFullRead(remote)} from the server.`}</strong>
  ) : null;
}
