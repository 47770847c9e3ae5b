import type { RefObject } from 'preact';
import { useEffect } from 'preact/hooks';

/** The first of these in a view is what its keys are for. */
const MAIN_CONTROL = '[data-main], .cm-content, [tabindex="0"], .empty-state button';

function isFocusLost(): boolean {
  const focused = document.activeElement;
  return document.hasFocus() && (!focused || focused === document.body || !!focused.closest('[inert]'));
}

/**
 * Gives the focus to the view in front whenever it would be nowhere: on entering the editor, on leaving a view by
 * one of its links, and when the control that had it is replaced. `visit` differs at each move.
 */
export function useFocusInView(panels: RefObject<HTMLElement>, visit: unknown): void {
  useEffect(() => {
    const rescue = (): void => {
      if (!isFocusLost()) return;
      const panel = panels.current?.querySelector('.panel:not([inert])');
      panel?.querySelector<HTMLElement>(MAIN_CONTROL)?.focus({ preventScroll: true });
    };
    // A view draws its controls only once the engine has answered.
    const observer = new MutationObserver(rescue);
    observer.observe(panels.current!, { childList: true, subtree: true });
    window.addEventListener('focus', rescue);
    rescue();
    return () => {
      observer.disconnect();
      window.removeEventListener('focus', rescue);
    };
  }, [visit]);
}

/** Blurs the focused element, so that the next view takes the focus. */
export function releaseFocus(): void {
  (document.activeElement as HTMLElement | null)?.blur();
}
