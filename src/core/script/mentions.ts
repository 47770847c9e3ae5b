import type { Entry } from '../archive/entry.ts';
import { tokenize, type Token } from '../sql/tokens.ts';
import { append } from '../catalog/relations.ts';
import { isRelation, isRoutine } from './entry-types.ts';

const BEFORE_A_TABLE = new Set(['from', 'join', 'into', 'update', 'only', 'table']);

function isName(token: Token | undefined): token is Token {
  return token?.kind === 'word' || token?.kind === 'name';
}

/**
 * Finds the objects that SQL names. PostgreSQL records nothing of what the body of a function uses, and old
 * dumps refer to entries that they do not hold. A wrong guess costs only a definition too many.
 */
export class Mentions {
  private readonly byName = new Map<string, Entry[]>();
  private readonly extensions: Entry[] = [];

  constructor(entries: readonly Entry[]) {
    for (const entry of entries) {
      const { type } = entry;
      if (type === 'EXTENSION') this.extensions.push(entry);
      if (isRoutine(type))
        append(this.byName, entry.name.replace(/\(.*/s, '').replace(/^"(.*)"$/s, '$1'), entry);
      else if (isRelation(type) || /^(TYPE|DOMAIN|SEQUENCE|EXTENSION)$/.test(type)) {
        append(this.byName, entry.name, entry);
      }
    }
  }

  of(entry: Entry): Entry[] {
    return [...this.inSql(entry.text('sql'), entry, 2)].filter((other) => other.database === entry.database);
  }

  /** Looks `depth` strings deep: into a function's body, and there into the argument of `nextval`. */
  private *inSql(sql: string, entry: Entry, depth: number): Generator<Entry> {
    const tokens = [...tokenize(sql, entry.standardStrings)];
    for (const [at, token] of tokens.entries()) {
      if (token.kind === 'string' && depth > 0) yield* this.inSql(token.value, entry, depth - 1);
      if (!isName(token)) continue;
      const [qualifier, before, after] = [tokens[at - 2], tokens[at - 1], tokens[at + 1]];
      const schema = before?.value === '.' && isName(qualifier) ? qualifier.value : undefined;
      const found = (this.byName.get(token.value) ?? []).filter((other) => {
        if (other.type === 'EXTENSION') return true;
        if (schema !== undefined) return other.schema === schema;
        if (isRoutine(other.type)) return after?.value === '(';
        const inPath = other.schema === entry.schema || other.schema === 'public';
        return inPath && (!isRelation(other.type) || BEFORE_A_TABLE.has(before?.value ?? ''));
      });
      yield* found.length > 0 || schema === undefined ? found : this.extensionsIn(schema);
    }
  }

  /** The members of an extension are not in the dump, so an unknown name in its schema may be one. */
  private extensionsIn(schema: string): Entry[] {
    if (schema === 'pg_catalog') return [];
    return this.extensions.filter((extension) => {
      const tokens = [...tokenize(extension.text('sql'))];
      return tokens.some((token, at) => token.value === schema && tokens[at - 1]?.value === 'schema');
    });
  }
}
