import type { JSX } from 'preact';

/** A codicon. Without a label it is decoration. */
export function Icon({ name, label, spin }: { name: string; label?: string; spin?: boolean }): JSX.Element {
  return (
    <span
      class={`codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`}
      role={label ? 'img' : undefined}
      aria-label={label}
      aria-hidden={!label}
      title={label}
    />
  );
}
