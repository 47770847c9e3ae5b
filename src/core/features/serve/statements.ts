import { tokenize, type Token } from '../../sql/tokens.ts';

/** One statement of a client's, and what it does to the state of a session. */
export interface Statement {
  sql: string;
  /** Characters before it in the message that brought it. */
  offset: number;
  effect: Effect;
  /** The cursor or prepared statement that it is about; absent for all of them. */
  target?: string;
}

const EFFECTS = [
  ['begin', /^(begin|start transaction)\b/],
  ['savepoint', /^(savepoint|release)\b/],
  ['rollback to', /^rollback (work |transaction )?to\b/],
  ['commit', /^(commit|end)\b(?! prepared)/],
  ['rollback', /^(rollback|abort)\b(?! prepared)/],
  ['set transaction', /^set (local |session )?transaction[ _]/],
  ['set', /^(set|reset)\b/],
  ['discard all', /^discard all\b/],
  ['prepare', /^prepare\b(?! transaction$)/],
  ['deallocate', /^deallocate\b/],
  ['execute', /^execute\b/],
  ['declare', /^declare\b/],
  ['fetch', /^(fetch|move)\b/],
  ['close', /^close\b/],
  ['call', /^(call|do)\b/],
  ['query', /^/],
] as const;

export type Effect = (typeof EFFECTS)[number][0];

/** The server is sent each by itself, in a way that makes it refuse one which is really two. */
export function splitStatements(text: string, standardStrings: boolean): Statement[] {
  const statements: Statement[] = [];
  let tokens: Token[] = [];
  let [start, offset, depth] = [0, 0, 0];
  const cut = (end: number): void => {
    const sql = text.slice(start, end);
    if (tokens.length > 0) statements.push({ sql, offset, ...describe(tokens) });
    [tokens, start, offset] = [[], end, offset + [...sql].length];
  };
  for (const token of tokenize(text, standardStrings)) {
    const symbol = token.kind === 'symbol' ? token.value : '';
    depth += Number(symbol === '(') - Number(symbol === ')');
    if (symbol === ';' && depth <= 0) cut(token.end);
    else tokens.push(token);
  }
  cut(text.length);
  return statements;
}

function describe(tokens: readonly Token[]): Pick<Statement, 'effect' | 'target'> {
  const opening = tokens
    .slice(0, 4)
    .flatMap(({ kind, value }) => (kind === 'word' ? value : kind === 'name' ? '"' : []))
    .join(' ');
  const [effect] = EFFECTS.find(([, pattern]) => pattern.test(opening))!;
  const name = /^(fetch|close|deallocate)$/.test(effect) ? tokens.at(-1) : tokens[1];
  return { effect, target: name?.kind === 'word' && name.value === 'all' ? undefined : name?.value };
}
