import type { QualifiedName } from '../sql/reader.ts';

/** Where a name is written, which settles what it means. Entries and tables both fit. */
export interface Scope {
  readonly database?: string | undefined;
  /** Empty for a name that the user writes, which has the usual search path. */
  readonly schema: string;
}

/** Objects by database, schema and name. */
export class Names<T> {
  /** Joining the three into one key would take longer than the look-ups. */
  private readonly databases = new Map<string, Map<string, Map<string, T>>>();

  set(scope: Scope, { schema, name }: QualifiedName, value: T): void {
    const schemas = mapIn(this.databases, scope.database ?? '');
    mapIn(schemas, (schema ?? scope.schema) || 'public').set(name, value);
  }

  /** Only in the schema that is named, or else in the scope's own. */
  exact(scope: Scope, { schema, name }: QualifiedName): T | undefined {
    const schemas = this.databases.get(scope.database ?? '');
    return schemas?.get((schema ?? scope.schema) || 'public')?.get(name);
  }

  /** As a server with the usual search path would find it. */
  resolve(scope: Scope, name: QualifiedName): T | undefined {
    return this.exact(scope, name) ?? this.exact(scope, { ...name, schema: name.schema ?? 'public' });
  }
}

function mapIn<T>(outer: Map<string, Map<string, T>>, key: string): Map<string, T> {
  let inner = outer.get(key);
  if (!inner) outer.set(key, (inner = new Map<string, T>()));
  return inner;
}

export function ownName({ name }: { name: string }): QualifiedName {
  return { schema: undefined, name };
}

/** The name of a constraint, trigger or rule, whose entry's name starts with that of its table. */
export function partName({ name }: { name: string }, table: { name: string } | undefined): string {
  return table && name.startsWith(`${table.name} `) ? name.slice(table.name.length + 1) : name;
}
