import type { JSX } from 'preact';

export function LargeObjectsView(): JSX.Element {
  return <div />;
}
