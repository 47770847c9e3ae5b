import { useCallback, useEffect, useLayoutEffect, useReducer, useRef } from 'preact/hooks';
import type { EntryLabel } from '../../protocol/dump.ts';
import type { Place } from '../../protocol/editor.ts';
import type { ViewName } from '../../protocol/tree.ts';
import { useCall } from './calls.ts';
import type { Navigation } from './context.ts';
import { releaseFocus } from './focus.ts';
import { move, startAt, type History, type Move } from './history.ts';
import { call, host } from './host.ts';
import { useCommand } from './menus.ts';
import { readSaved, writeSaved } from './saved-state.ts';
import { VIEWS } from './views.tsx';

/** A place without its args, which can hold row data. */
interface Bookmark {
  fingerprint: string;
  view: ViewName;
  label?: EntryLabel;
}

const HOME: Place = { view: 'overview' };

/** Where the editor is. It follows the extension, and comes back to the same object after a reload. */
export function useHistory(
  fingerprint: string,
  loaded: boolean,
  returnArgs: Navigation['returnArgs'],
): [History, (step: Move) => void] {
  const bookmark = useRef(readSaved<Bookmark>('place')).current;
  const known = VIEWS.some(({ name }) => name === bookmark?.view) ? bookmark : undefined;
  // Ids mean nothing in a file that has changed, or in a plain dump until it is read that far.
  const mustFind = useRef(
    known && !(loaded && known.fingerprint === fingerprint) ? known.label : undefined,
  ).current;
  const [history, apply] = useReducer(
    move,
    known && !mustFind ? { view: known.view, entry: known.label?.id } : HOME,
    startAt,
  );
  const dispatch = useCallback((step: Move) => apply({ ...step, from: returnArgs.current?.() }), []);
  const { view, entry } = history.place;

  useEffect(() => {
    if (!known || !mustFind || history.place !== HOME) return;
    const controller = new AbortController();
    call('dump.find', mustFind, { signal: controller.signal, background: true }).then(
      (found) => found !== null && dispatch({ type: 'replace', place: { view: known.view, entry: found } }),
      () => undefined, // The overview shows what is wrong.
    );
    return () => controller.abort();
  }, [history.place]);

  const label = useCall('dump.label', entry === undefined ? undefined : { entry }).value;
  useEffect(() => {
    if (entry === label?.id && !(mustFind && history.place === HOME))
      writeSaved('place', { fingerprint, view, label } satisfies Bookmark);
  }, [view, entry, label]);
  useEffect(() => host.emit('moved', { view, entry }), [view, entry]);

  const jump = (step: Move): void => {
    releaseFocus();
    dispatch(step);
  };
  useLayoutEffect(() => host.on('navigate', (place) => jump({ type: 'go', place })), []);
  useLayoutEffect(() => host.on('select', (target) => jump({ type: 'select', target })), []);
  useCommand('back', () => dispatch({ type: 'back' }));
  useCommand('forward', () => dispatch({ type: 'forward' }));
  return [history, dispatch];
}
