import type { ComponentType, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ErrorBanner } from '../components/banner.tsx';
import type { ViewProps } from './context.ts';

type ViewComponent = ComponentType<ViewProps<never>>;

export function lazyView(load: () => Promise<ViewComponent>): ViewComponent {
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
