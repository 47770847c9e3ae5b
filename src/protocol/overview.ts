import type { Description, Named } from '../core/base/results.ts';
import type { Failure } from './rpc.ts';

/** What the overview says beyond the dump's summary. */
export type DumpFacts = Omit<Description, 'problems'>;

export interface TableListing extends Named {
  id: number;
  /** Its data entries: none where only the definition was dumped. */
  data: number[];
  /** The tables, at any depth, that hold rows of this one. */
  descendants?: number[];
  partitioned?: boolean;
}

/** What is known of one data entry. Later figures replace earlier ones. */
export interface DataFigures {
  entry: number;
  storedBytes?: number;
  /** Set where the size was found without an offset, and without passing over the data. */
  foundBy?: 'bisection' | 'search';
  /** With a `failure`, the rows before it. */
  rows?: number;
  failure?: Failure;
}
