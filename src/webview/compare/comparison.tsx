import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { DumpError } from '../../core/base/errors.ts';
import { formatCount, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { ObjectChange } from '../../core/base/results.ts';
import { changedRows, type CompareRequest, type DataLine } from '../../protocol/compare.ts';
import { describeError } from '../../protocol/rpc.ts';
import { useCall, type CallHandle } from '../app/calls.ts';
import { host, pick } from '../app/host.ts';
import { useSaved } from '../app/saved-state.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { Button, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { ChangeList } from './change-list.tsx';
import { ChangedRows } from './changed-rows.tsx';

interface ComparisonProps {
  request: CompareRequest;
  active: boolean;
  /** For the name of the script. */
  stem: string;
  onDatabase: (database: string) => void;
  /** Called as the comparison is run again. */
  onRetry: () => void;
  tools: ComponentChildren;
  /** Names the two dumps. */
  children: ComponentChildren;
}

const NO_LINES: DataLine[] = [];
const NO_CHANGES: ObjectChange[] = [];

export function Comparison({
  request,
  active,
  stem,
  onDatabase,
  onRetry,
  tools,
  children,
}: ComparisonProps): JSX.Element {
  const [counted, setCounted] = useSaved('compare.counted', { owners: true, privileges: true });
  const [attempt, setAttempt] = useState(0);
  const schemaRequest = { ...request, ignoreOwners: !counted.owners, ignorePrivileges: !counted.privileges };
  const schema = useCall('compare.schema', schemaRequest, { background: true, refresh: attempt });
  const run = JSON.stringify([request, attempt]);
  const [found, setFound] = useState({ run, lines: NO_LINES });
  useEffect(() => setFound({ run, lines: NO_LINES }), [run]);
  const data = useCall('compare.data', request, {
    background: true,
    refresh: attempt,
    onPart: (more) => setFound((before) => ({ ...before, lines: [...before.lines, ...more] })),
  });
  const [chosen, setChosen] = useState<string>();

  const lines = found.run === run ? found.lines : NO_LINES;
  const changes = schema.value?.changes ?? NO_CHANGES;
  const report = data.status === 'done' ? data.value : undefined;
  // Both calls report damage.
  const notices = new Map(
    [...(schema.value?.notices ?? []), ...(report?.notices ?? [])].map(({ message, kind }) => [
      message,
      kind,
    ]),
  );
  const error = schema.error ?? data.error;
  const databases = error instanceof DumpError ? error.details.candidates : undefined;
  const shown = lines.find((line) => nameOf(line) === chosen) ?? lines.find(changedRows) ?? lines[0];
  const again = (): void => {
    onRetry();
    setAttempt(attempt + 1);
  };
  const stop = (): void => [schema, data].forEach((call) => call.stop());

  /** A script changes one database. */
  async function pickDatabase(names: string[]): Promise<void> {
    const name = await pick('Compare Which Database?', names, (label) => ({ label }));
    if (name !== undefined) onDatabase(name);
  }
  const differing = [...new Set(lines.flatMap(({ database }) => database ?? []))];
  const saveSql = (): void =>
    void host.call('deliver', {
      output: { name: 'compare.sql', params: { run: report!.run } },
      to: ['editor', 'file', 'clipboard'],
      title: 'SQL That Turns the Old Data into the New',
      fileName: `${stem}.sql`,
      language: 'sql',
    });
  const toggle = (name: keyof typeof counted, label: string): JSX.Element => (
    <label class="compare-switch" title={`Count changes of ${name}`}>
      <input
        type="checkbox"
        checked={counted[name]}
        onChange={() => setCounted({ ...counted, [name]: !counted[name] })}
      />
      {label}
    </label>
  );

  return (
    <div class="compare">
      <div class="toolbar">
        {children}
        <div class="toolbar-end">
          {tools}
          {differing.length > 1 && (
            <Button onClick={() => void pickDatabase(differing)}>Pick Database…</Button>
          )}
          <Button
            kind="primary"
            title="The statements that turn the old data into the new"
            disabled={
              !report ||
              differing.length > 1 ||
              !lines.some((line) => changedRows(line) > 0 || line.status === 'unpopulated')
            }
            onClick={saveSql}
          >
            Save SQL…
          </Button>
        </div>
      </div>
      <div class="compare-status">
        <span role="status">{!error && summaryOf(schema, data, lines)}</span>
        {data.status === 'running' && (
          <ProgressBar progress={data.progress ?? schema.progress} task="Comparing" onStop={stop} />
        )}
        {data.status === 'stopped' && <LinkButton onClick={again}>Compare Again</LinkButton>}
        <div class="toolbar-end">
          {toggle('owners', 'Owners')}
          {toggle('privileges', 'Privileges')}
        </div>
      </div>
      {databases ? (
        <Banner
          actions={<LinkButton onClick={() => void pickDatabase(databases)}>Pick Database…</LinkButton>}
        >
          {describeError(error)}
        </Banner>
      ) : (
        error && <ErrorBanner error={error} onRetry={again} />
      )}
      {[...notices].map(([message, kind]) => (
        <Banner level={kind && 'warning'}>{printable(message)}</Banner>
      ))}
      {lines.length + changes.length > 0 ? (
        <div class={`compare-body${shown ? ' with-rows' : ''}`}>
          <ChangeList
            data={lines}
            schema={changes}
            shown={shown}
            onData={(line) => setChosen(nameOf(line))}
            onSchema={(index) => void host.call('showDefinitionDiff', { ...schemaRequest, index })}
          />
          {shown && <ChangedRows key={`${shown.run} ${shown.index}`} line={shown} active={active} />}
        </div>
      ) : (
        report &&
        schema.value &&
        ![...notices.values()].includes('gap') && (
          <EmptyState icon="pass" title="No differences">
            The schemas are the same
            {report.totals.equal > 0 && `, and so are the rows of ${plural(report.totals.equal, 'table')}`}.
          </EmptyState>
        )
      )}
    </div>
  );
}

/** It stays the same when old and new are swapped. */
function nameOf({ database, schema, name, kind, status }: DataLine): string {
  return JSON.stringify([database, schema, name, kind, status === 'compared']);
}

function rowSummary(data: CallHandle<'compare.data'>, lines: DataLine[]): (string | false)[] {
  const differ = (rows: number, tables: number): string =>
    `${plural(rows, 'row differs', 'rows differ')} in ${plural(tables, 'table')}`;
  if (data.status !== 'done') {
    const counts = lines.flatMap((line) => (line.kind === 'table' && changedRows(line)) || []);
    const rows = counts.reduce((sum, count) => sum + count, 0);
    return [
      data.status === 'stopped' && 'Stopped before the end',
      rows > 0 && `${differ(rows, counts.length)} so far`,
    ];
  }
  const { totals, notices } = data.value!;
  const isComplete = totals.open === 0 && !notices.some(({ kind }) => kind === 'gap');
  return [
    totals.rows > 0
      ? differ(totals.rows, totals.differing)
      : totals.differing > 0
        ? plural(totals.differing, 'table differs', 'tables differ')
        : isComplete && 'No rows differ',
    `${plural(totals.equal, 'table')} equal`,
    totals.open > 0 && `${formatCount(totals.open)} not fully compared`,
  ];
}

function summaryOf(
  schema: CallHandle<'compare.schema'>,
  data: CallHandle<'compare.data'>,
  lines: DataLine[],
): string {
  return [...rowSummary(data, lines), schema.value && plural(schema.value.changes.length, 'schema change')]
    .filter(Boolean)
    .join(' · ');
}
