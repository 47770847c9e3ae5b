import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import '../../../media/styles/sql.css';
import { blockRuns, Runs } from '../grid/cell-text.tsx';
import type * as Highlighting from './highlight.ts';

let highlighting: typeof Highlighting | undefined;

/** Coloured SQL. The grammar is large, so it loads on first use and the text shows plain meanwhile. */
export function SqlCode({ sql }: { sql: string }): JSX.Element {
  const [loaded, setLoaded] = useState(highlighting);
  useEffect(() => void import('./highlight.ts').then((module) => setLoaded((highlighting = module))), []);
  const spans = useMemo(() => {
    // Bodies written on Windows would show a sign at the end of every line.
    const text = sql.replaceAll('\r\n', '\n');
    return loaded?.highlight(text) ?? [{ text, style: '' }];
  }, [loaded, sql]);
  return (
    <pre class="sql-code">
      {spans.map(({ text, style }) => (
        <span class={style}>
          <Runs runs={blockRuns(text)} />
        </span>
      ))}
    </pre>
  );
}
