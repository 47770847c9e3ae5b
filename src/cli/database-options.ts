import { DumpError } from '../core/base/errors.ts';
import { ROW_FORMATS } from '../core/rows/formats.ts';
import { DEFAULT_MEMORY, MIN_MEMORY, type SpillOptions } from '../node/duckdb/database.ts';
import type { OptionValues } from './command.ts';
import { wholeNumber } from './common-options.ts';

/** For every command that can need a query engine. */
export const MEMORY_OPTION = {
  memory: {
    value: 'MIB',
    help: `Memory for each query engine, past which it uses the disk; ${DEFAULT_MEMORY} unless given`,
  },
  'allow-spill': { help: 'Let DuckDB put rows of an encrypted dump in temporary files, unencrypted' },
} as const;

export const FILE_FORMATS = [...ROW_FORMATS, 'parquet' as const];

export function spillOptionsOf(options: OptionValues<typeof MEMORY_OPTION>): SpillOptions {
  const memory = wholeNumber('memory', options.memory);
  if (memory !== undefined && memory < MIN_MEMORY)
    throw new DumpError('usage', `--memory counts MiB, and takes ${MIN_MEMORY} or more.`);
  return { memory, allowSpill: options['allow-spill'] };
}

/** `onTerminal` tells that the output would be shown, which Parquet's cannot be. */
export function refuseParquet(format: string, onTerminal: boolean): void {
  if (format === 'parquet' && onTerminal)
    throw new DumpError('usage', 'Parquet is not text.', { hint: 'Name a file with -f.' });
}
