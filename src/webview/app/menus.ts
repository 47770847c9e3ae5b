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
