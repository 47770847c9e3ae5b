import type { JSX } from 'preact';

export function DefinitionView(): JSX.Element {
  return <div />;
}
