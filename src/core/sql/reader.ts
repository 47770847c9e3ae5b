import { tokenAt, type Token } from './tokens.ts';

export interface QualifiedName {
  schema: string | undefined;
  name: string;
}

/** Steps through SQL, tokenizing only as far as it is asked to. Keywords are given in lower case. */
export class SqlReader {
  /** The next token. */
  token: Token | undefined;
  /** Where the last token that was passed ends. */
  consumed: number;

  constructor(
    readonly sql: string,
    readonly standardStrings = true,
    from = 0,
  ) {
    this.consumed = from;
    this.token = tokenAt(sql, from, standardStrings);
  }

  next(): Token | undefined {
    const { token } = this;
    if (token) this.token = tokenAt(this.sql, (this.consumed = token.end), this.standardStrings);
    return token;
  }

  /** Whether the next token is one of these keywords or symbols. */
  at(...choices: string[]): boolean {
    return this.isKeyword && choices.includes(this.token!.value);
  }

  private get isKeyword(): boolean {
    return this.token?.kind === 'word' || this.token?.kind === 'symbol';
  }

  /** Moves past these keywords or symbols if all of them come next, in order. */
  accept(...sequence: string[]): boolean {
    const { token, consumed } = this;
    for (const expected of sequence) {
      if (this.token?.value === expected && this.isKeyword) this.next();
      else {
        this.token = token;
        this.consumed = consumed;
        return false;
      }
    }
    return true;
  }

  /** As `accept`, without moving. */
  sees(...sequence: string[]): boolean {
    const { token, consumed } = this;
    const found = this.accept(...sequence);
    this.token = token;
    this.consumed = consumed;
    return found;
  }

  name(): string | undefined {
    return this.token?.kind === 'word' || this.token?.kind === 'name' ? this.next()!.value : undefined;
  }

  /** The parts of `a.b.c`. */
  path(): string[] {
    const parts: string[] = [];
    do {
      const part = this.name();
      if (part === undefined) break;
      parts.push(part);
    } while (this.accept('.'));
    return parts;
  }

  qualifiedName(): QualifiedName | undefined {
    const parts = this.path();
    return parts.length > 0 ? { schema: parts.at(-2), name: parts.at(-1)! } : undefined;
  }

  /** Reads `(item, item)`, skipping what `item` leaves of each. Undefined if no list starts here. */
  list<T>(item: () => T | undefined): T[] | undefined {
    if (!this.accept('(')) return undefined;
    const items: T[] = [];
    while (this.token && !this.at(')', ';')) {
      const value = item();
      if (value !== undefined) items.push(value);
      this.until(',');
      this.accept(',');
    }
    this.accept(')');
    return items;
  }

  nameList(): string[] | undefined {
    return this.list(() => this.name());
  }

  /** Moves past one token, or all that is in one pair of brackets, and gives its text. */
  skip(): string {
    const start = this.token?.start ?? this.consumed;
    let depth = 0;
    do {
      if (this.at('(', '[')) depth++;
      else if (this.at(')', ']')) depth--;
    } while (this.next() && depth > 0);
    return this.sql.slice(start, this.consumed);
  }

  /** The text up to one of `stops` outside brackets, or to the end of the enclosing list or statement. */
  until(...stops: string[]): string {
    const start = this.token?.start ?? this.consumed;
    while (this.token && !this.at(')', ';') && !this.at(...stops)) this.skip();
    return this.sql.slice(start, this.consumed);
  }

  /** Moves to the start of the next statement; false if there is none. */
  nextStatement(): boolean {
    while (this.token && !this.accept(';')) this.skip();
    return this.token !== undefined;
  }
}
