import type { JSX } from 'preact';

export function DiagramView(): JSX.Element {
  return <div />;
}
