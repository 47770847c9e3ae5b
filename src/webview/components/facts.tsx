import type { ComponentChildren, JSX } from 'preact';
import '../../../media/styles/facts.css';

/** One without a value is left out. */
export type Fact = [name: string, value: ComponentChildren];

/** Named values: as `tiles` across the page, or as a `list` in two columns. */
export function Facts({ facts, as }: { facts: Fact[]; as: 'tiles' | 'list' }): JSX.Element {
  return (
    <dl class={`facts-${as}`}>
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
