import type { JSX } from 'preact';
import '../../../media/styles/definition.css';
import { formatCount } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { Definition, EntrySql, Truncated } from '../../protocol/definition.ts';
import type { EntryLabel } from '../../protocol/dump.ts';
import { kindOf } from '../../protocol/kinds.ts';
import { useCall } from '../app/calls.ts';
import { useDump, useNavigation, type ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { menuContext } from '../app/menus.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button, CopyButton, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { EntryName } from '../components/entry-name.tsx';
import { Facts } from '../components/facts.tsx';
import { Icon } from '../components/icon.tsx';
import { SqlCode } from './sql-code.tsx';

export function DefinitionView({ entry }: ViewProps): JSX.Element | null {
  const { loaded } = useDump();
  const { value, error, retry } = useCall('definition.get', entry === undefined ? undefined : { entry }, {
    refresh: loaded,
  });
  if (error) return <ErrorBanner error={error} onRetry={retry} />;
  if (entry !== undefined) return value ? <DefinitionPage key={entry} definition={value} /> : null;
  const pick = (
    <Button kind="primary" onClick={() => void host.call('goToObject', null)}>
      Go to Object…
    </Button>
  );
  return (
    <EmptyState icon="code" title="No object is chosen" actions={pick}>
      Choose an object here or in the Dump Contents tree to see its SQL.
    </EmptyState>
  );
}

function DefinitionPage({ definition }: { definition: Definition }): JSX.Element {
  const { entry, sql, cut, facts, attachments, table } = definition;
  const { go } = useNavigation();
  return (
    <>
      <div class="toolbar definition-title">
        <Icon name={kindOf(entry.type).icon} />
        <h2 class="ellipsis">
          <EntryName of={entry} />
        </h2>
        <Kind of={entry} />
        <span class="spacer" />
        {table !== undefined && (
          <Button
            kind="quiet"
            icon="table"
            title="Show Data"
            onClick={() => go({ view: 'data', entry: table })}
          >
            <span class="wide-only">Show Data</span>
          </Button>
        )}
        <Button
          kind="quiet"
          icon="file-code"
          title="Extract SQL…"
          onClick={() => void host.call('extractSql', { ids: [entry.id] })}
        >
          <span class="wide-only">Extract SQL…</span>
        </Button>
        {sql && !cut && <CopyButton text={`${sql}\n`} label="Copy SQL" />}
      </div>
      <div class="page definition" role="region" aria-label="Definition" tabIndex={0}>
        <div class="definition-sql">
          <Statement of={definition} />
          {attachments.total > 0 && <h3 class="section-title">Belongs to it</h3>}
          {attachments.items.map((attachment) => (
            <div key={attachment.entry.id} class="attachment">
              <EntryLink to={{ ...attachment.entry, schema: '' }} />
              <Statement of={attachment} />
            </div>
          ))}
          <Remainder of={attachments} />
        </div>
        <div class="definition-side">
          <h3 class="section-title">Entry</h3>
          <Facts facts={facts.map(([name, value]) => [name, printable(value)])} as="list" />
          <Links title="Depends on" entries={definition.dependsOn} />
          <Links title="Needed by" entries={definition.neededBy} />
        </div>
      </div>
    </>
  );
}

function Statement({ of: { sql, cut } }: { of: EntrySql }): JSX.Element {
  if (sql === '') return <p class="muted">This entry has no SQL.</p>;
  return (
    <>
      <SqlCode sql={sql} />
      {cut && <p class="muted">This is only the start. Extract SQL gives all of it.</p>}
    </>
  );
}

function Kind({ of }: { of: EntryLabel }): JSX.Element {
  return <span class="entry-kind">{printable(of.type.toLowerCase())}</span>;
}

function EntryLink({ to }: { to: EntryLabel }): JSX.Element {
  const { go } = useNavigation();
  return (
    <div class="entry-link" data-vscode-context={menuContext('entry', { entry: to.id })}>
      <Icon name={kindOf(to.type).icon} />
      <LinkButton onClick={() => go({ view: 'definition', entry: to.id })}>
        <EntryName of={to} />
      </LinkButton>
      <Kind of={to} />
    </div>
  );
}

function Links({ title, entries }: { title: string; entries: Truncated<EntryLabel> }): JSX.Element | null {
  if (entries.total === 0) return null;
  return (
    <>
      <h3 class="section-title">{title}</h3>
      <ul aria-label={title}>
        {entries.items.map((entry) => (
          <li key={entry.id}>
            <EntryLink to={entry} />
          </li>
        ))}
      </ul>
      <Remainder of={entries} />
    </>
  );
}

function Remainder({ of: { items, total } }: { of: Truncated<unknown> }): JSX.Element | null {
  return total > items.length ? <p class="muted">and {formatCount(total - items.length)} more</p> : null;
}
