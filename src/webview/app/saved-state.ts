import { useCallback, useState } from 'preact/hooks';
import { vscode } from './host.ts';

/** Raise it when the shape of any saved value changes: older state is then dropped. */
const VERSION = 1;

interface Saved {
  version: number;
  values: Record<string, unknown>;
}

const found = vscode.getState() as Saved | undefined;
const saved: Saved = found?.version === VERSION ? found : { version: VERSION, values: {} };

export function readSaved<T>(key: string): T | undefined {
  return saved.values[key] as T | undefined;
}

export function writeSaved(key: string, value: unknown): void {
  saved.values[key] = value;
  vscode.setState(saved);
}

/** State that survives a window reload. VS Code writes it to disk, so it should hold no row data. */
export function useSaved<T>(key: string, initial: T): [T, (value: T) => void] {
  const [, redraw] = useState({});
  const set = useCallback(
    (value: T) => {
      writeSaved(key, value);
      redraw({});
    },
    [key],
  );
  return [readSaved<T>(key) ?? initial, set];
}
