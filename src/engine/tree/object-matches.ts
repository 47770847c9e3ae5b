import type { Archive } from '../../core/archive/archive.ts';
import type { Entry } from '../../core/archive/entry.ts';
import { kindOf } from '../../protocol/kinds.ts';
import type { Match } from '../../protocol/tree.ts';
import { labelOf } from '../summary.ts';

interface Candidate {
  entry: Entry;
  name: string;
  /** The type and the qualified name. */
  words: string;
  file: string;
  /** Breaks ties: tables come first, and their data, which leads to the same place, last. */
  rank: number;
}

const LAST_RANK = 99;

/** Finds entries by name, id or data file name as the user types. */
export class EntrySearch {
  private readonly candidates: Candidate[] = [];

  constructor(private readonly archive: Pick<Archive, 'entries'>) {}

  find(text: string, limit: number): { matches: Match[]; total: number } {
    this.catchUp();
    const query = text.trim().toLowerCase();
    const words = query.replaceAll('"', '').split(/\s+/);
    // A file may be named with its folder, and with the suffix of its compression.
    const file = query.replace(/^.*[\\/]/, '').replace(/\.(gz|lz4|zst)$/, '');
    const id = /^\d+$/.test(query) ? Number(query) : undefined;

    const closeness = (candidate: Candidate): number | undefined => {
      if (candidate.entry.id === id || (file && candidate.file === file)) return 0;
      if (candidate.name === query) return 1;
      if (!words.every((word) => candidate.words.includes(word))) return undefined;
      if (candidate.words.endsWith(` ${query}`)) return 1;
      // Of several words the first is often a type, which also starts the names of comments and grants.
      return words.length === 1 && candidate.name.startsWith(query) ? 2 : 3;
    };

    // Few scores are possible, so one short list for each spares a sort of everything.
    const byScore: Entry[][] = [];
    let total = 0;
    for (const candidate of this.candidates) {
      const close = closeness(candidate);
      if (close === undefined) continue;
      total++;
      const list = (byScore[close * (LAST_RANK + 1) + candidate.rank] ??= []);
      if (list.length < limit) list.push(candidate.entry);
    }
    const best = byScore.flat().slice(0, limit);
    return {
      matches: best.map((entry) => ({ ...labelOf(entry), file: entry.text('file') || undefined })),
      total,
    };
  }

  private catchUp(): void {
    for (const entry of this.archive.entries.slice(this.candidates.length)) {
      this.candidates.push({
        entry,
        name: entry.name.toLowerCase(),
        words: `${entry.type} ${entry.qualifiedName}`.toLowerCase(),
        file: entry.text('file').toLowerCase(),
        rank: entry.type === 'TABLE DATA' ? LAST_RANK : kindOf(entry.type).rank,
      });
    }
  }
}
