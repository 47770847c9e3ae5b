import type { Command } from './command.ts';

interface Listing {
  summary: string;
  /** Loaded on use, so that a command pays only for its own code. */
  load(): Promise<{ command: Command }>;
}

export const COMMANDS = new Map<string, Listing>(
  Object.entries({
    info: { summary: 'What the file is, and how to restore it', load: () => import('./commands/info.ts') },
    stats: { summary: 'Block and chunk statistics', load: () => import('./commands/stats.ts') },
    'clear-cache': { summary: 'Empty the index cache', load: () => import('./commands/clear-cache.ts') },
  }),
);
