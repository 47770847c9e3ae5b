import type { Place } from '../../protocol/editor.ts';
import type { Target, ViewName } from '../../protocol/tree.ts';

export interface History {
  behind: Place[];
  place: Place;
  ahead: Place[];
  /** Where each view that has been visited was last. */
  visited: Partial<Record<ViewName, Place>>;
  /** The tab that the user last chose by hand. */
  preferred?: ViewName;
}

export type Move = (
  | { type: 'go' | 'replace'; place: Place }
  | { type: 'tab'; view: ViewName }
  | { type: 'select'; target: Target }
  | { type: 'back' | 'forward' }
) & {
  /** Replaces the args of the place being left, so that coming back finds the same spot. */
  from?: object;
};

const DEPTH = 100;

export function startAt(place: Place): History {
  return { behind: [], place, ahead: [], visited: { [place.view]: place } };
}

function arrive(history: History, place: Place): History {
  return { ...history, place, visited: { ...history.visited, [place.view]: place } };
}

function go(history: History, place: Place, left: Place): History {
  const stays =
    place === history.place || JSON.stringify(place) === JSON.stringify(place.args ? left : history.place);
  if (stays) return arrive(history, place);
  return arrive({ ...history, behind: [...history.behind, left].slice(-DEPTH), ahead: [] }, place);
}

/** A view that already shows the entry is left as it is, filters and all. */
function placeFor({ visited }: History, view: ViewName, entry: number | undefined): Place {
  const last = visited[view];
  return last && last.entry === entry ? last : { view, entry };
}

export function move(history: History, step: Move): History {
  const { behind, place, ahead, preferred } = history;
  const left = step.from ? { ...place, args: step.from } : place;
  switch (step.type) {
    case 'go': {
      // A view that is not about one entry passes the chosen one on to the next.
      const { view, entry = place.entry, args } = step.place;
      return go(history, { view, entry, args }, left);
    }
    case 'replace':
      return arrive(history, step.place);
    case 'tab':
      return { ...go(history, placeFor(history, step.view, place.entry), left), preferred: step.view };
    case 'select': {
      const { entry, views, args } = step.target;
      const to = placeFor(history, views.find((view) => view === preferred) ?? views[0]!, entry);
      return go(history, args ? { ...to, args: { ...to.args, ...args } } : to, left);
    }
    case 'back':
      return behind.length === 0
        ? history
        : arrive({ ...history, behind: behind.slice(0, -1), ahead: [left, ...ahead] }, behind.at(-1)!);
    case 'forward':
      return ahead.length === 0
        ? history
        : arrive({ ...history, behind: [...behind, left], ahead: ahead.slice(1) }, ahead[0]!);
  }
}
