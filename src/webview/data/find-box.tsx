import type { JSX, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Cell } from '../../protocol/rows.ts';
import { useJob } from '../app/calls.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { IconButton } from '../components/button.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { useShortcuts } from './shortcuts.ts';
import type { Rows } from './use-rows.ts';

export interface Search {
  text: string;
  matchCase: boolean;
}

/** Marks the cells on screen that hold the text. */
export function matcher({ text, matchCase }: Search): (cell: Cell) => string | undefined {
  const fold = (value: string): string => (matchCase ? value : value.toLowerCase());
  const wanted = fold(text);
  return (cell) =>
    wanted && cell && fold(typeof cell === 'string' ? cell : cell.start).includes(wanted)
      ? 'found'
      : undefined;
}

interface FindBoxProps {
  rows: Rows;
  active: boolean;
  search: Search;
  input: RefObject<HTMLInputElement>;
  /** Undefined closes the box. */
  onChange: (search: Search | undefined) => void;
}

/** Finds in the whole row set, in the engine. That can be a long read, so it waits for Enter. */
export function FindBox({ rows, active, search, input, onChange }: FindBoxProps): JSX.Element {
  const job = useJob('rows.find');
  const [asked, setAsked] = useState<Search>();
  const current = asked === search;

  function find(backwards: boolean): void {
    if (!search.text) return;
    setAsked(search);
    job.start({ set: rows.set, ...search, backwards, from: rows.grid.selection.active });
  }

  function close(): void {
    onChange(undefined);
    rows.focus();
  }

  useLayoutEffect(() => input.current?.focus(), []);
  useEffect(() => void (current || job.stop()), [current]);
  useEffect(() => void (job.value && rows.grid.goTo(job.value)), [job.value]);
  useShortcuts(active, { F3: () => find(false), 'Shift+F3': () => find(true) });

  return (
    <div class="find-box" role="search" onKeyDown={(event) => event.key === 'Escape' && close()}>
      <div class="find-controls">
        <input
          ref={input}
          placeholder="Find in all rows"
          aria-label="Find"
          spellcheck={false}
          value={search.text}
          onInput={(event) => onChange({ ...search, text: event.currentTarget.value })}
          onKeyDown={(event) => event.key === 'Enter' && find(event.shiftKey)}
        />
        <IconButton
          icon="case-sensitive"
          label="Match Case"
          pressed={search.matchCase}
          onClick={() => onChange({ ...search, matchCase: !search.matchCase })}
        />
        <span class="find-none" role="status">
          {current && job.value === null && 'No results'}
        </span>
        <IconButton icon="arrow-up" label="Previous Match (Shift+Enter)" onClick={() => find(true)} />
        <IconButton icon="arrow-down" label="Next Match (Enter)" onClick={() => find(false)} />
        <IconButton icon="close" label="Close (Escape)" onClick={close} />
      </div>
      {job.status === 'running' && job.progress && <ProgressBar progress={job.progress} onStop={job.stop} />}
      {current && job.error && <ErrorBanner error={job.error} />}
    </div>
  );
}
