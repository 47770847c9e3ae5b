import type { DumpError } from '../base/errors.ts';

/** What a parser made of some lines. */
export interface Parsed {
  /** Rows as a raw batch spells them. */
  bytes: Uint8Array;
  count: number;
  undecoded: boolean;
  /** How many of the given bytes are done with. The rest come again, with more. */
  used: number;
  /** What is wrong with the row after these, which starts in the line at `used`. */
  fault?: Fault;
}

export interface Fault {
  code: DumpError['code'];
  /** Completes "Row 5 of public.orders …". */
  problem: string;
  /** How many of the given bytes to pass over to go on after the row. The parser's state is ready for that. */
  resume?: number;
}

export const ZERO_BYTE = 'holds a zero byte';

export const CUT_SHORT: Fault = { code: 'truncated', problem: 'is cut short' };

/** Turns lines of table data into rows. No encoding of PostgreSQL has LF inside a character. */
export interface RowParser<State extends ParserState = ParserState> {
  /** All that the parser remembers. It is JSON without row data. Each `parse` leaves the last one as it was. */
  readonly state: State;
  /** Takes whole lines, except at the end of the data. */
  parse(lines: Uint8Array): Parsed;
  /** What is wrong if the data ends here, with `rest` unused. */
  end(rest: Uint8Array): Fault | undefined;
}

export interface ParserState {
  /** The columns of the rows. The first row may be needed to tell them. */
  names?: string[];
}

export function placeholderNames(count: number): string[] {
  return Array.from({ length: count }, (_, at) => `column${at + 1}`);
}
