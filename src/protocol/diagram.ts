import type { Diagram, DiagramBox, DiagramLine } from '../core/features/diagram/model.ts';

export type { Diagram, DiagramBox, DiagramLine };

/** Also the args of the Diagram view. */
export interface SchemaName {
  schema: string;
  database?: string;
}

export interface DiagramRequest {
  /** The neighbours of a table, up to `depth` keys away, or a whole schema. */
  of: { table: number; depth: number } | SchemaName;
  keysOnly: boolean;
}

export interface DiagramChoices {
  /** The table of the entry asked about. */
  table?: SchemaName & { id: number; name: string };
  /** Those that have tables, the largest first. */
  schemas: SchemaName[];
}
