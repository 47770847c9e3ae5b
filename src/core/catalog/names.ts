import type { QualifiedName } from '../sql/reader.ts';

/** Where a name is written, which settles what it means. Entries and tables both fit. */
export interface Scope {
  readonly database?: string | undefined;
  /** Empty for a name that the user writes, which has the usual search path. */
  readonly schema: string;
}

function keyOf({ database }: Scope, schema: string, name: string): string {
  return `${database ?? ''}\0${schema || 'public'}\0${name}`;
}

/** Objects by database, schema and name. */
export class Names<T> {
  private readonly values = new Map<string, T>();

  set(scope: Scope, { schema, name }: QualifiedName, value: T): void {
    this.values.set(keyOf(scope, schema ?? scope.schema, name), value);
  }

  /** Only in the schema that is named, or else in the scope's own. */
  exact(scope: Scope, { schema, name }: QualifiedName): T | undefined {
    return this.values.get(keyOf(scope, schema ?? scope.schema, name));
  }

  /** As a server with the usual search path would find it. */
  resolve(scope: Scope, name: QualifiedName): T | undefined {
    return this.exact(scope, name) ?? this.exact(scope, { ...name, schema: name.schema ?? 'public' });
  }
}

export function ownName({ name }: { name: string }): QualifiedName {
  return { schema: undefined, name };
}
