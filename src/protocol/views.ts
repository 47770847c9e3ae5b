export type ViewsCalls = Record<never, never>;
export type ViewsOutputs = Record<never, never>;
