/**
 * What was learnt about one file on an earlier visit: positions and counts, never row data.
 * The store drops its contents when the file changes, and never fails: a miss is `undefined`.
 * Put a format version in each section's name, and check what comes back.
 */
export interface IndexStore {
  load(section: string): Promise<unknown>;
  save(section: string, value: unknown): Promise<void>;
}

export const NO_STORE: IndexStore = {
  load: () => Promise.resolve(undefined),
  save: () => Promise.resolve(),
};
