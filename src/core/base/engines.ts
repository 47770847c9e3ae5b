export const ENGINE_NAMES = { postgres: 'PostgreSQL', duckdb: 'DuckDB' } as const;
export const ENGINE_CHOICES = ['auto', 'postgres', 'duckdb'] as const;

export type Engine = keyof typeof ENGINE_NAMES;

export interface QueryChoice {
  /** `auto`, the default, takes DuckDB where its answer is known to be PostgreSQL's, or where PostgreSQL has none. */
  engine?: (typeof ENGINE_CHOICES)[number];
  /** Overrides the dump's. */
  timeZone?: string;
}

/** The words of an engine, for completion. */
export interface Vocabulary {
  keywords: string[];
  functions: string[];
}
