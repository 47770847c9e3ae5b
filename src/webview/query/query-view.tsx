import type { EditorView } from '@codemirror/view';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import '../../../media/styles/query.css';
import { DumpError } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/format.ts';
import type { QueryChoice } from '../../core/base/engines.ts';
import { lineAndColumn } from '../../core/base/text.ts';
import type { RowSetKinds } from '../../protocol/rows.ts';
import { describeError } from '../../protocol/rpc.ts';
import { useCall, useJob } from '../app/calls.ts';
import { useDump, type ViewProps } from '../app/context.ts';
import { notifyOnError, host } from '../app/host.ts';
import { readSaved, useSaved, writeSaved } from '../app/saved-state.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { Button, IconButton, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { useShortcuts } from '../data/shortcuts.ts';
import { QueryOptions } from './query-options.tsx';
import { QueryResult } from './query-result.tsx';
import { markFault, replaceText, SqlEditor } from './sql-editor.tsx';

const DRAFT = 'query.draft';

/** What was last run: the editor's text or its selection, which starts at `offset`. */
interface Run {
  query: RowSetKinds['query'];
  offset: number;
  text: string;
  started: number;
}

export function QueryView({ entry, active }: ViewProps): JSX.Element {
  const { loaded } = useDump();
  const duckdb = useCall('query.start', null);
  const tables = useCall('query.tables', null, { refresh: loaded, background: true }).value;
  const [choice, setChoice] = useSaved<QueryChoice>('query.choice', {});
  const dialect = { engine: choice.engine === 'duckdb' ? 'duckdb' : 'postgres' } as const;
  const vocabulary = useCall('query.vocabulary', dialect, { background: true }).value;
  const job = useJob('query.run');
  const editor = useRef<EditorView>(null);
  const [run, setRun] = useState<Run>();
  const outcome = job.value;
  const fault = outcome && 'fault' in outcome ? outcome : undefined;
  const span = fault?.span &&
    run && { start: fault.span.start + run.offset, end: fault.span.end + run.offset };

  function start(): void {
    const view = editor.current;
    if (!view) return;
    const text = view.state.doc.toString();
    const { from, to, empty } = view.state.selection.main;
    const sql = empty ? text : text.slice(from, to);
    if (!sql.trim()) return;
    markFault(view);
    const started = Date.now();
    const query = { sql, run: started, ...choice };
    setRun({ query, offset: empty ? 0 : from, text, started });
    job.start(query);
    notifyOnError(host.call('rememberQuery', { sql }));
  }

  async function recall(): Promise<void> {
    const sql = await host.call('pickQuery', null);
    if (sql !== null) replaceText(editor.current!, sql);
    editor.current!.focus();
  }

  function showFault(): void {
    const view = editor.current!;
    view.dispatch({
      selection: { anchor: Math.min(span!.start, view.state.doc.length) },
      scrollIntoView: true,
    });
    view.focus();
  }

  useShortcuts(active, { 'Ctrl+Enter': start });

  useEffect(() => {
    const view = editor.current;
    if (view && span && view.state.doc.toString() === run.text)
      markFault(view, { ...span, message: fault.fault });
  }, [outcome]);

  // An empty editor gets a first query, on the table that is chosen.
  useEffect(() => {
    const view = editor.current;
    const table = tables?.find(({ id }) => id === entry);
    if (active && table && view?.state.doc.length === 0)
      replaceText(view, `SELECT *\nFROM ${table.written}\nLIMIT 100`);
  }, [tables, entry, active]);

  if (duckdb.error) {
    return (
      <EmptyState
        icon="warning"
        title="Queries cannot run here"
        actions={<Button onClick={duckdb.retry}>Try Again</Button>}
      >
        {describeError(duckdb.error)} {duckdb.error instanceof DumpError && duckdb.error.details.hint}{' '}
        Sorting, column profiles and Parquet need it too. Everything else works.
      </EmptyState>
    );
  }
  const running = job.status === 'running';
  return (
    <div class="query-view">
      <div class="toolbar">
        <Button
          kind="primary"
          icon="play"
          title="Run the query, or the selection (Ctrl+Enter)"
          onClick={start}
        >
          Run
        </Button>
        <IconButton icon="history" label="Query History…" onClick={() => notifyOnError(recall())} />
        {running && <ProgressBar task="Running the query" progress={job.progress} onStop={job.stop} />}
        {!running && <span class="spacer" />}
        <QueryOptions choice={choice} onChange={setChoice} />
        {duckdb.value && (
          <IconButton
            icon="settings-gear"
            label={`Memory Limit: ${formatCount(duckdb.value.memory)} MiB`}
            onClick={() => notifyOnError(host.call('openQuerySettings', null))}
          />
        )}
      </div>
      <SqlEditor
        editor={editor}
        initial={readSaved(DRAFT) ?? ''}
        tables={tables}
        vocabulary={vocabulary}
        onChange={(text) => writeSaved(DRAFT, text)}
        onRun={start}
      />
      {job.error && <ErrorBanner error={job.error} onRetry={start} />}
      {job.status === 'stopped' && (
        <Banner>The query was stopped. Tables that were read to their end are kept.</Banner>
      )}
      {fault && (
        <Banner
          level="error"
          actions={span && <LinkButton onClick={showFault}>{describePlace(run.text, span.start)}</LinkButton>}
        >
          <div>{fault.fault}</div>
          {fault.hint && <div>{fault.hint}</div>}
        </Banner>
      )}
      {outcome && run && 'columns' in outcome && (
        <QueryResult key={run.started} {...outcome} {...run} active={active} />
      )}
      {job.status === 'idle' && (
        <EmptyState icon="database" title="Query the dump without restoring it">
          Write PostgreSQL, as for a server. Ctrl+Enter runs the query, and Ctrl+Space completes a name. Only
          the tables that it needs are read, and the next query uses them again.
        </EmptyState>
      )}
    </div>
  );
}

function describePlace(text: string, position: number): string {
  const { line, column } = lineAndColumn(text, position);
  return `Line ${line}, column ${column}`;
}
