import { toUtf8 } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Span } from '../../base/text.ts';
import type { PostgresError } from '../../postgres/connection.ts';
import { tokenAt } from '../../sql/tokens.ts';

/** Turns DuckDB's positions, which count bytes, into places in a string. */
export function byteSpans(sql: string): (start: number, length: number) => Span {
  if (!/[\x80-\uffff]/.test(sql)) return (start, length) => ({ start, end: start + length });
  const places: number[] = [];
  let place = 0;
  for (const character of sql) {
    for (let bytes = toUtf8(character).length; bytes > 0; bytes--) places.push(place);
    place += character.length;
  }
  return (start, length) => ({ start: places[start] ?? place, end: places[start + length] ?? place });
}

/** A fault of a query, and where in it. */
export class SqlError extends DumpError {
  constructor(
    message: string,
    readonly span?: Span,
    hint?: string,
  ) {
    super('query', message, { hint });
  }

  /** From DuckDB's words, where advice follows the first line, and its `[start,length]`. */
  static reported(text: string, sql: string, location: string | undefined): SqlError {
    const [message, ...advice] = text.split('\n').map((line) => line.trim());
    const [start, length = 0] = location?.match(/\d+/g)?.map(Number) ?? [];
    const span = start === undefined ? undefined : byteSpans(sql)(start, length);
    // The list of a function's overloads can fill a screen.
    return new SqlError(message!, span, advice.filter(Boolean).slice(0, 4).join(' ') || undefined);
  }

  /** From PostgreSQL's words, where a position counts characters and has no length. */
  static fromPostgres({ message, position, details }: PostgresError, sql: string, hint?: string): SqlError {
    if (message.startsWith('cannot insert multiple commands'))
      return new SqlError('Only one statement can run at a time.');
    const start = position === undefined ? undefined : [...sql].slice(0, position).join('').length;
    const span = start === undefined ? undefined : { start, end: tokenAt(sql, start)?.end ?? start };
    return new SqlError(message, span, hint ?? details.hint);
  }

  at(span: Span | undefined): SqlError {
    return new SqlError(this.message, span, this.details.hint);
  }
}
