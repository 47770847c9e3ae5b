import type { JSX } from 'preact';
import { useErrorBoundary, useMemo, useRef } from 'preact/hooks';
import type { Place } from '../../protocol/editor.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { IconButton } from '../components/button.tsx';
import { NavigationContext, useDump, type Navigation } from './context.ts';
import { useFocusInView } from './focus.ts';
import { Header } from './header.tsx';
import { Loading, Notices } from './status.tsx';
import { Tabs } from './tabs.tsx';
import { useHistory } from './use-history.ts';
import { VIEWS, type View } from './views.tsx';

/** An open dump: the header line, the tabs, and every view that has been visited. */
export function Workspace({ fingerprint }: { fingerprint: string }): JSX.Element {
  const dump = useDump();
  const returnArgs = useRef<() => object>();
  const [history, dispatch] = useHistory(fingerprint, dump.loaded, returnArgs);
  const { place, behind, ahead, visited } = history;
  const panels = useRef<HTMLElement>(null);
  useFocusInView(panels, history);
  const navigation = useMemo<Navigation>(
    () => ({
      go: (place) => dispatch({ type: 'go', place }),
      replace: (place) => dispatch({ type: 'replace', place }),
      back: () => dispatch({ type: 'back' }),
      returnArgs,
    }),
    [dispatch],
  );
  return (
    <NavigationContext.Provider value={navigation}>
      <header>
        <Header />
        <Notices />
        <nav class="tab-bar" aria-label="Views">
          <Tabs
            tabs={VIEWS.filter(({ name, offered }) => visited[name] ?? offered?.(dump) ?? true)}
            current={place.view}
            onChoose={(view) => dispatch({ type: 'tab', view })}
          />
          <IconButton
            icon="arrow-left"
            label="Back"
            disabled={behind.length === 0}
            onClick={navigation.back}
          />
          <IconButton
            icon="arrow-right"
            label="Forward"
            disabled={ahead.length === 0}
            onClick={() => dispatch({ type: 'forward' })}
          />
        </nav>
      </header>
      <main class="panels" ref={panels}>
        {VIEWS.map((view) => {
          const last = visited[view.name];
          return last && <Panel key={view.name} view={view} place={last} active={view.name === place.view} />;
        })}
      </main>
      {!dump.loaded && <Loading />}
    </NavigationContext.Provider>
  );
}

/** A panel behind another keeps its size, and so its scroll position. */
function Panel({ view, place, active }: { view: View; place: Place; active: boolean }): JSX.Element {
  const [error, retry] = useErrorBoundary((error) => console.error(error)) as [Error | undefined, () => void];
  return (
    <section
      id={`panel-${view.name}`}
      class="panel"
      role="tabpanel"
      aria-labelledby={`tab-${view.name}`}
      tabIndex={-1}
      inert={!active}
    >
      {error ? (
        <ErrorBanner error={error} onRetry={retry} />
      ) : (
        <view.component entry={place.entry} args={place.args as never} active={active} />
      )}
    </section>
  );
}
