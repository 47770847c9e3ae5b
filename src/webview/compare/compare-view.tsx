import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import '../../../media/styles/compare.css';
import { printable } from '../../core/base/printable.ts';
import type { Age } from '../../core/base/results.ts';
import { dumpStem } from '../../core/base/safe-name.ts';
import type { PairedDump, Pairing } from '../../protocol/compare.ts';
import { useCall } from '../app/calls.ts';
import type { ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button, IconButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { Comparison } from './comparison.tsx';

const chooseOther = (): void => void host.call('compareWith', null);

export function CompareView({ args, active }: ViewProps): JSX.Element | null {
  const pairing = useCall('compare.pairing', null, { refresh: args });
  const { retry } = pairing;
  // The other dump may have been replaced while the user was elsewhere, which gives a new pairing.
  useEffect(() => {
    if (!active) return;
    if (pairing.value) retry();
    window.addEventListener('focus', retry);
    return () => window.removeEventListener('focus', retry);
  }, [active]);
  if (pairing.error) return <ErrorBanner error={pairing.error} onRetry={pairing.retry} />;
  if (pairing.value)
    return <Paired key={pairing.value.id} pairing={pairing.value} active={active} onRetry={retry} />;
  if (pairing.value === undefined) return null;
  const choose = (
    <Button kind="primary" onClick={chooseOther}>
      Compare With…
    </Button>
  );
  return (
    <EmptyState icon="git-compare" title="See what changed between two dumps" actions={choose}>
      Objects are matched by name and rows by key, whatever the format or version of each dump.
    </EmptyState>
  );
}

interface PairedProps {
  pairing: Pairing;
  active: boolean;
  onRetry: () => void;
}

function Paired({ pairing, active, onRetry }: PairedProps): JSX.Element {
  const [ownIs, setOwnIs] = useState(pairing.ownIs);
  const [database, setDatabase] = useState<string>();
  const facts = (age: Age): PairedDump => (age === ownIs ? pairing.own : pairing.other);
  return (
    <Comparison
      request={{ pairing: pairing.id, ownIs, database }}
      active={active}
      stem={`${dumpStem(facts('old').fileName)}-to-${dumpStem(facts('new').fileName)}`}
      onDatabase={setDatabase}
      onRetry={onRetry}
      tools={<Button onClick={chooseOther}>Compare With…</Button>}
    >
      <div class="compare-pair">
        <DumpName label="Old" facts={facts('old')} />
        <IconButton
          icon="arrow-swap"
          label="Swap Old and New"
          onClick={() => setOwnIs(ownIs === 'old' ? 'new' : 'old')}
        />
        <DumpName label="New" facts={facts('new')} />
      </div>
    </Comparison>
  );
}

function DumpName({ label, facts }: { label: string; facts: PairedDump }): JSX.Element {
  const { fileName, member, created, serverVersion } = facts;
  const name = printable(member ? `${fileName} › ${member}` : fileName);
  const title = [name, created, serverVersion && `PostgreSQL ${printable(serverVersion)}`]
    .filter(Boolean)
    .join(' · ');
  return (
    <div class="compare-dump" title={title}>
      <span class={`compare-age ${label.toLowerCase()}`}>{label}</span>
      <strong class="ellipsis">{name}</strong>
      {created && <span class="muted compare-date">{created}</span>}
    </div>
  );
}
