import type { JSX } from 'preact';
import { formatBytes } from '../../core/base/format.ts';
import type { DumpSummary } from '../../protocol/dump.ts';
import { Button } from '../components/button.tsx';
import { Icon } from '../components/icon.tsx';
import { useDump, useNavigation } from './context.ts';
import { host } from './host.ts';

function facts({
  created,
  serverVersion,
  format,
  hasToc,
  compression,
  wrappers,
  encoding,
  size,
}: DumpSummary): string {
  const kind = [hasToc ? format : 'plain SQL', compression !== 'none' && compression]
    .filter(Boolean)
    .join(', ');
  return [
    created,
    // Packagers add their own name after the number.
    serverVersion && `PostgreSQL ${serverVersion.split(' ')[0]}`,
    [kind, ...wrappers.toReversed()].join(' in '),
    encoding !== 'UTF8' && encoding,
    size !== undefined && formatBytes(size),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** One line that says which dump this is. */
export function Header(): JSX.Element {
  const dump = useDump();
  const { go } = useNavigation();
  const line = facts(dump);
  return (
    <div class="header-line">
      <Icon name="database" />
      <h1 class="ellipsis">{dump.database ?? dump.fileName}</h1>
      <span class="header-facts muted ellipsis" title={line}>
        {line}
      </span>
      {dump.member !== undefined && (
        <Button
          kind="quiet"
          icon="file-zip"
          title="Choose another dump in this file"
          onClick={() => void host.call('reopen', {})}
        >
          <span class="header-member ellipsis">{dump.member}</span>
        </Button>
      )}
      <Button
        kind="quiet"
        icon="go-to-search"
        title="Go to Object"
        aria-label="Go to Object"
        onClick={() => void host.call('goToObject', null)}
      >
        <span class="wide-only">Go to Object</span>
      </Button>
      <Button
        kind="quiet"
        icon="verified"
        title="Verify the whole dump"
        aria-label="Verify"
        onClick={() => go({ view: 'verify', args: { start: true } })}
      >
        <span class="wide-only">Verify</span>
      </Button>
    </div>
  );
}
