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

export interface SafeCopyReport {
  fileName: string;
  /** What was done, what that proves, and any warnings. */
  lines: string[];
}
