import { useEffect, useRef } from 'preact/hooks';
import { useCommand } from '../app/menus.ts';

/** Like `useCommand`, for a view that may be one of several with a grid: only the one in front answers. */
export function useViewCommand(name: string, active: boolean, run: () => unknown): void {
  useCommand(name, () => active && void run());
}

/** Keys are named as in `Ctrl+Shift+C`, where Ctrl stands for Cmd too. VS Code does not see those handled. */
export function useShortcuts(active: boolean, shortcuts: Record<string, () => unknown>): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useEffect(() => {
    if (!active) return;
    const listener = (event: KeyboardEvent): void => {
      const run = latest.current[shortcutOf(event)];
      if (!run) return;
      event.preventDefault();
      event.stopPropagation();
      run();
    };
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, [active]);
}

export function shortcutOf({ ctrlKey, metaKey, altKey, shiftKey, key, code }: KeyboardEvent): string {
  // On a keyboard without Latin letters, use the key's physical position.
  const name = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.startsWith('Key') ? code.slice(3) : key;
  return [(ctrlKey || metaKey) && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift', name]
    .filter(Boolean)
    .join('+');
}
