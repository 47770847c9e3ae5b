import { createContext } from 'preact';
import { useContext, useLayoutEffect } from 'preact/hooks';
import type { DumpSummary } from '../../protocol/dump.ts';
import type { Place } from '../../protocol/editor.ts';

export interface ViewProps<Args = object> {
  /** The chosen entry, of any type. It is kept when the user changes tabs. */
  entry?: number;
  /** A new object for each visit, so an effect can depend on it. */
  args?: Args;
  /** False while another tab is in front. A view stays mounted, with the props it last had. */
  active: boolean;
}

export interface Navigation {
  go: (place: Place) => void;
  /** Changes the place without a step in the history. */
  replace: (place: Place) => void;
  back: () => void;
  /** Set through `useReturnArgs`. */
  returnArgs: { current?: () => object };
}

export const DumpContext = createContext<DumpSummary | undefined>(undefined);
export const NavigationContext = createContext<Navigation | undefined>(undefined);

export function useDump(): DumpSummary {
  return useContext(DumpContext) as DumpSummary;
}

export function useNavigation(): Navigation {
  return useContext(NavigationContext) as Navigation;
}

/** When the user leaves this view's place by any way, `args` says how to come back to the same spot. */
export function useReturnArgs(active: boolean, args: () => object): void {
  const { returnArgs } = useNavigation();
  useLayoutEffect(() => {
    if (!active) return;
    returnArgs.current = args;
    return () => {
      if (returnArgs.current === args) returnArgs.current = undefined;
    };
  });
}
