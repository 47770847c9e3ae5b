import { tokenize } from '../../sql/tokens.ts';

/** Text that may go on in a later piece, and a position in it. */
export interface Input {
  readonly text: string;
  readonly ended: boolean;
  at: number;
}

// One call passes a whole row of an INSERT. The count bounds the matcher's stack.
const ORDINARY = /(?:[^'";$\\/-]+|(?<![eE])'[^']*'|"[^"]*"|-(?=[^-])){0,256}/y;
const ORDINARY_BUT_STRINGS = /[^'";$\\/-]*/y;
const ESCAPE_STRING_OPENING = /(?<=(?<![\w$\x80-\xff])[eE])'/y;
const DOLLAR_QUOTE = /(?<![\w\x80-\xff])\$(?:[A-Za-z_\x80-\xff][\w\x80-\xff]{0,126})?\$/y;
const SEND_COMMAND = /\\g(?:exec|set|x)?\b[^\n]{0,126}/y;
const QUOTE_OR_BACKSLASH = /['\\]/g;
const COMMENT_MARK = /\/\*|\*\//g;
const MAX_OPENING = 136;

function endOfMatch(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** Finds the semicolon that ends a statement, as psql does, without holding the statement. */
export class StatementEnd {
  /** What closes the quote or line comment that the position is in. */
  private closer = '';
  private inEscapeString = false;
  private commentDepth = 0;

  constructor(private readonly standardStrings: boolean) {}

  /** Whether the position is inside a quote or a block comment. */
  get enclosed(): boolean {
    return (this.closer !== '' && this.closer !== '\n') || this.inEscapeString || this.commentDepth > 0;
  }

  /** Moves past the next semicolon, or else as far as it safely can and gives false. */
  find(input: Input): boolean {
    const { text } = input;
    const ordinary = this.standardStrings ? ORDINARY : ORDINARY_BUT_STRINGS;
    while (this.leaveEnclosure(input)) {
      const at = (input.at = endOfMatch(ordinary, text, input.at));
      const character = text[at];
      if (character === undefined) return false;
      const needsLookahead = character !== ';' && character !== "'";
      if (needsLookahead && !input.ended && text.length - at < MAX_OPENING) return false;
      input.at++;
      if (character === ';') return true;
      if (character === '\\' && endOfMatch(SEND_COMMAND, text, at) > 0) {
        input.at = SEND_COMMAND.lastIndex;
        return true;
      }
      this.enter(input, at);
    }
    return false;
  }

  /** Moves past the block comment that starts here, or that an earlier call did not finish. */
  skipComment(input: Input): boolean {
    if (this.commentDepth === 0) this.enter(input, input.at);
    return this.leaveEnclosure(input);
  }

  private enter(input: Input, at: number): void {
    const { text } = input;
    if (text[at] === "'") {
      if (this.standardStrings && endOfMatch(ESCAPE_STRING_OPENING, text, at) < 0) this.closer = "'";
      else this.inEscapeString = true;
    } else if (text[at] === '"') {
      this.closer = '"';
    } else if (text.startsWith('--', at)) {
      this.closer = '\n';
    } else if (text.startsWith('/*', at)) {
      this.commentDepth = 1;
      input.at = at + 2;
    } else if (endOfMatch(DOLLAR_QUOTE, text, at) > 0) {
      input.at = DOLLAR_QUOTE.lastIndex;
      this.closer = text.slice(at, input.at);
    }
  }

  private leaveEnclosure(input: Input): boolean {
    const { text } = input;
    while (this.inEscapeString) {
      const after = endOfMatch(QUOTE_OR_BACKSLASH, text, input.at);
      if (after < 0) return stopShort(input, 0);
      if (after === text.length && (!input.ended || text[after - 1] === '\\')) return stopShort(input, 1);
      this.inEscapeString = text[after - 1] === '\\' || text[after] === "'";
      input.at = this.inEscapeString ? after + 1 : after;
    }
    while (this.commentDepth > 0) {
      const after = endOfMatch(COMMENT_MARK, text, input.at);
      if (after < 0) return stopShort(input, 1);
      this.commentDepth += text[after - 1] === '*' ? 1 : -1;
      input.at = after;
    }
    if (this.closer) {
      const at = text.indexOf(this.closer, input.at);
      if (at < 0) return stopShort(input, this.closer.length - 1);
      input.at = at + this.closer.length;
      this.closer = '';
    }
    return true;
  }
}

/** Leaves the characters that may be the start of a mark. */
function stopShort(input: Input, characters: number): false {
  input.at = Math.max(input.at, input.text.length - characters);
  return false;
}

const RULE = /^create\s+(?:or\s+replace\s+)?rule\b/i;
const ROUTINE = /^create\s+(?:or\s+replace\s+)?(?:function|procedure)\b/i;

/** Follows the two things that hold semicolons of their own: a rule's parentheses and `BEGIN ATOMIC`. */
export class Nesting {
  private kind: 'rule' | 'routine' | undefined;
  private depth = 0;

  constructor(private readonly standardStrings: boolean) {}

  /** Takes the text up to each semicolon in turn, and says whether the statement goes on. */
  continues(part: string): boolean {
    if (this.depth === 0) {
      this.kind = RULE.test(part)
        ? 'rule'
        : ROUTINE.test(part) && /atomic/i.test(part)
          ? 'routine'
          : undefined;
    }
    if (!this.kind) return false;
    let previous = '';
    for (const { kind, value } of tokenize(part, this.standardStrings)) {
      const token = kind === 'word' || kind === 'symbol' ? value : '';
      if (this.kind === 'rule') this.depth += token === '(' ? 1 : token === ')' ? -1 : 0;
      else if (token === 'atomic' && previous === 'begin') this.depth = 1;
      // The END of a CASE never starts a statement.
      else if (token === 'end' && (previous === 'atomic' || previous === '')) this.depth = 0;
      previous = token || kind;
    }
    return this.depth > 0;
  }
}
