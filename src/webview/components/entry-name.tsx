import type { JSX } from 'preact';
import { printable } from '../../core/base/printable.ts';

interface Named {
  schema: string;
  name: string;
  database?: string;
}

export function qualifiedName({ schema, name }: Named): string {
  return printable(schema ? `${schema}.${name}` : name);
}

/** A name after its dimmed schema, with control characters spelt out. */
export function EntryName({ of }: { of: Named }): JSX.Element {
  const title = qualifiedName(of) + (of.database === undefined ? '' : ` in ${printable(of.database)}`);
  return (
    <span class="ellipsis" title={title}>
      {of.schema && <span class="muted">{printable(of.schema)}.</span>}
      {printable(of.name)}
    </span>
  );
}
