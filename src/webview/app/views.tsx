import type { ComponentType, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { DumpSummary } from '../../protocol/dump.ts';
import type { ViewName } from '../../protocol/tree.ts';
import { CompareView } from '../compare/compare-view.tsx';
import { ErrorBanner } from '../components/banner.tsx';
import { DataView } from '../data/data-view.tsx';
import { DefinitionView } from '../definition/definition-view.tsx';
import { HistoryView } from '../history/history-view.tsx';
import { LargeObjectsView } from '../large-objects/large-objects-view.tsx';
import { OverviewView } from '../overview/overview-view.tsx';
import { SafeCopyView } from '../safe-copy/safe-copy-view.tsx';
import { SearchView } from '../search/search-view.tsx';
import { StatisticsView } from '../statistics/statistics-view.tsx';
import { VerifyView } from '../verify/verify-view.tsx';
import type { ViewProps } from './context.ts';

export interface View {
  name: ViewName;
  title: string;
  component: ComponentType<ViewProps<never>>;
  /** Whether its tab shows before it has been visited. By default it does. */
  offered?: (dump: DumpSummary) => boolean;
}

/** The tabs, in order. A view that needs a large library loads on its first visit. */
export const VIEWS: View[] = [
  { name: 'overview', title: 'Overview', component: OverviewView },
  { name: 'data', title: 'Data', component: DataView },
  { name: 'definition', title: 'Definition', component: DefinitionView },
  { name: 'search', title: 'Search', component: SearchView },
  {
    name: 'query',
    title: 'Query',
    component: lazyView(async () => (await import('../query/query-view.tsx')).QueryView),
  },
  {
    name: 'diagram',
    title: 'Diagram',
    component: lazyView(async () => (await import('../diagram/diagram-view.tsx')).DiagramView),
  },
  {
    name: 'largeObjects',
    title: 'Large Objects',
    component: LargeObjectsView,
    offered: (dump) => dump.hasLargeObjects,
  },
  { name: 'statistics', title: 'Statistics', component: StatisticsView },
  { name: 'verify', title: 'Verify', component: VerifyView, offered: () => false },
  { name: 'compare', title: 'Compare', component: CompareView },
  { name: 'safeCopy', title: 'Safe Copy', component: SafeCopyView, offered: () => false },
  { name: 'history', title: 'Row History', component: HistoryView, offered: () => false },
];

type ViewComponent = ComponentType<ViewProps<never>>;

function lazyView(load: () => Promise<ViewComponent>): ViewComponent {
  return function LazyView(props): JSX.Element | null {
    const [{ View, error }, setState] = useState<{ View?: ViewComponent; error?: Error }>({});
    useEffect(() => {
      load().then(
        (View) => setState({ View }),
        (error: Error) => setState({ error }),
      );
    }, []);
    if (error) return <ErrorBanner error={error} />;
    return View ? <View {...props} /> : null;
  };
}
