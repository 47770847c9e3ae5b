import type { JSX } from 'preact';
import { printable } from '../../core/base/printable.ts';
import type { Named } from '../../core/base/results.ts';

/** Their names are phrases such as `TABLE people`, which a schema in front would garble. */
const PHRASES = ['COMMENT', 'ACL', 'DEFAULT ACL', 'SECURITY LABEL'];

export function qualifiedName({ schema, name }: Named): string {
  return printable(schema ? `${schema}.${name}` : name);
}

/** A name after its dimmed schema, with control characters spelt out. */
export function EntryName({ of }: { of: Named & { type?: string } }): JSX.Element {
  const title = qualifiedName(of) + (of.database === undefined ? '' : ` in ${printable(of.database)}`);
  return (
    <span class="ellipsis" title={title}>
      {of.schema && !PHRASES.includes(of.type ?? '') && <span class="muted">{printable(of.schema)}.</span>}
      {printable(of.name)}
    </span>
  );
}
