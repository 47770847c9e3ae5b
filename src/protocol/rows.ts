export type RowsCalls = Record<never, never>;
export type RowsOutputs = Record<never, never>;
