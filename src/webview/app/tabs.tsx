import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { ViewName } from '../../protocol/tree.ts';
import { releaseFocus } from './focus.ts';
import { useCommand } from './menus.ts';

interface TabsProps {
  tabs: { name: ViewName; title: string }[];
  current: ViewName;
  onChoose: (view: ViewName) => void;
}

/** Arrow keys move the focus and Enter chooses, so that passing over a tab starts no work. Choosing enters the view. */
export function Tabs({ tabs, current, onChoose }: TabsProps): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const tabAt = (index: number): HTMLElement | undefined =>
    list.current?.children[(index + tabs.length) % tabs.length] as HTMLElement;
  const at = tabs.findIndex(({ name }) => name === current);
  const choose = (view: ViewName): void => {
    releaseFocus();
    onChoose(view);
  };
  const step = (by: number): void => choose(tabs.at((at + by) % tabs.length)!.name);
  useCommand('nextTab', () => step(1));
  useCommand('previousTab', () => step(-1));

  const onKeyDown = (event: KeyboardEvent, index: number): void => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    tabAt(next)?.focus();
  };
  return (
    <div class="tabs" role="tablist" ref={list}>
      {tabs.map(({ name, title }, index) => (
        <button
          key={name}
          id={`tab-${name}`}
          type="button"
          role="tab"
          aria-selected={name === current}
          aria-controls={name === current ? `panel-${name}` : undefined}
          tabIndex={name === current ? 0 : -1}
          onClick={() => choose(name)}
          onKeyDown={(event) => onKeyDown(event, index)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
