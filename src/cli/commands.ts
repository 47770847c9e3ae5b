import { listedOptions, type Command } from './command.ts';
import type { Completed } from './commands/completion.ts';

interface Listing {
  summary: string;
  /** Loaded on use, so that a command pays only for its own code. */
  load(): Promise<{ command: Command }>;
}

export const COMMANDS: Map<string, Listing> = new Map<string, Listing>(
  Object.entries({
    info: { summary: 'What the file is, and how to restore it', load: () => import('./commands/info.ts') },
    list: { summary: 'The entries, as pg_restore -l lists them', load: () => import('./commands/list.ts') },
    sql: { summary: 'The dump, or a part of it, as an SQL script', load: () => import('./commands/sql.ts') },
    tables: {
      summary: 'Every table that has data, with exact row counts',
      load: () => import('./commands/tables.ts'),
    },
    export: {
      summary: 'Rows as CSV, JSON lines, SQL or Parquet',
      load: () => import('./commands/export.ts'),
    },
    search: {
      summary: 'Find a value, and name its table, column and row',
      load: () => import('./commands/search.ts'),
    },
    subset: {
      summary: 'Some rows with the rows related to them, as SQL that loads',
      load: () => import('./commands/subset.ts'),
    },
    undo: {
      summary: 'SQL that undoes an UPDATE or a DELETE in a live database',
      load: () => import('./commands/undo.ts'),
    },
    mask: { summary: 'A safe copy, with personal data masked', load: () => import('./commands/mask.ts') },
    diff: { summary: 'What differs between two dumps', load: () => import('./commands/diff.ts') },
    history: {
      summary: 'In which of several dumps a row appeared, changed or vanished',
      load: () => import('./commands/history.ts'),
    },
    query: { summary: 'Answer an SQL query, with no server', load: () => import('./commands/query.ts') },
    serve: {
      summary: 'A port for psql and other clients, read-only',
      load: () => import('./commands/serve.ts'),
    },
    stats: { summary: 'Block and chunk statistics', load: () => import('./commands/stats.ts') },
    verify: {
      summary: 'A verdict for the file and for each table',
      load: () => import('./commands/verify.ts'),
    },
    repair: { summary: 'A new, sound file with data offsets', load: () => import('./commands/repair.ts') },
    completion: {
      summary: 'Shell completion, for bash or zsh',
      load: async () => ({ command: (await import('./commands/completion.ts')).completionCommand(loadAll) }),
    },
    'clear-cache': { summary: 'Empty the index cache', load: () => import('./commands/clear-cache.ts') },
  }),
);

function loadAll(): Promise<Completed[]> {
  return Promise.all(
    [...COMMANDS].map(async ([name, listing]) => ({
      name,
      summary: listing.summary,
      options: listedOptions((await listing.load()).command),
    })),
  );
}
