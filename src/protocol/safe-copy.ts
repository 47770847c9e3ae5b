import type { Call } from './rpc.ts';

/** The masks that the user has picked instead of the suggested ones, by column. Null is for none. */
export type MaskChoices = Record<string, string | null>;

/** Stands for the large objects among the columns, whose names all have a dot. */
export const LARGE_OBJECTS = 'largeObjects';

export interface MaskedColumn {
  name: string;
  type: string;
  /** The suggestion, as the rules spell it. */
  mask?: string;
  reason?: string;
  /** The masks that suit its type. */
  fitting: string[];
  example?: string;
}

export interface MaskExample {
  before: string;
  after: string | null;
}

export interface SafeCopyCalls {
  'mask.suggest': Call<null, MaskedColumn[]>;
  /** By column. It fails if a choice cannot work. */
  'mask.preview': Call<MaskChoices, Record<string, MaskExample>>;
}

export interface SafeCopyOutputs {
  'mask.rules': MaskChoices;
}

export interface SafeCopyReport {
  fileName: string;
  /** What was done, what that proves, and any warnings. */
  lines: string[];
}

export interface TrustedSafeCopyCalls {
  'mask.write': Call<{ rules: string; secret?: string; path: string; protect: string[] }, string[]>;
}

export interface SafeCopyHostCalls {
  saveMaskRules: Call<MaskChoices, void>;
  /** Saves the rules, or with null asks for a file of them, and then asks where the copy goes. Null if the user leaves. */
  makeSafeCopy: Call<MaskChoices | null, SafeCopyReport | null>;
}
