import { useEffect, useRef } from 'preact/hooks';
import { host } from './host.ts';

/**
 * A value for `data-vscode-context`. The manifest picks menu items by `webviewSection`; the section `entry`,
 * with `{ entry: id }` and perhaps `isTable`, has those of the tree.
 */
export function menuContext(section: string, context: Record<string, unknown> = {}): string {
  return JSON.stringify({ webviewSection: section, preventDefaultContextMenuItems: true, ...context });
}

/** Handles the command `dumpscope.view.<name>`. From a key or the palette, the context is empty. */
export function useCommand<Context = Record<string, unknown>>(
  name: string,
  run: (context: Context) => void,
): void {
  const latest = useRef(run);
  latest.current = run;
  useEffect(
    () =>
      host.on('command', (command) => command.name === name && latest.current(command.context as Context)),
    [name],
  );
}

/** The keyboard's position: the cursor of a grid or list, its row, or the focused control. */
function cursorIn(control: Element): Element {
  const id = control.getAttribute('aria-activedescendant') ?? '';
  return document.getElementById(id) ?? control.querySelector(':scope > .list-rows .list-row') ?? control;
}

/** Opens the menu at the cursor on Shift+F10. A browser would open it in the middle of the grid. */
export function openMenuAtCursor(event: KeyboardEvent): void {
  const { key, shiftKey, ctrlKey, altKey, metaKey, target } = event;
  if (key !== 'F10' || !shiftKey || ctrlKey || altKey || metaKey || !(target instanceof Element)) return;
  const cursor = cursorIn(target);
  if (cursor === target) return;
  event.preventDefault();
  event.stopPropagation();
  const { left, bottom } = cursor.getBoundingClientRect();
  const clientX = Math.max(left, target.getBoundingClientRect().left);
  cursor.dispatchEvent(
    new MouseEvent('contextmenu', { bubbles: true, cancelable: true, clientX, clientY: bottom }),
  );
}
