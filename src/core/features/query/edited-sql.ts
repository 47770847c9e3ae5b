import type { Span } from '../../base/text.ts';
import { SqlError } from './sql-error.ts';

export interface Edit extends Span {
  text: string;
}

/** SQL with some stretches replaced, which can still tell where in the original an error lies. */
export class EditedSql {
  readonly text: string;
  private readonly edits: Edit[];

  constructor(original: string, edits: readonly Edit[]) {
    this.edits = edits.toSorted((a, b) => a.start - b.start || a.end - b.end);
    const kept = (at: number): string => original.slice(this.edits[at - 1]?.end ?? 0, this.edits[at]?.start);
    this.text = this.edits.map((edit, at) => kept(at) + edit.text).join('') + kept(this.edits.length);
  }

  /** Runs `use` on the text after `prefix`, and moves the place of its error to the original. */
  async run<T>(use: (sql: string) => Promise<T>, prefix = '', suffix = ''): Promise<T> {
    try {
      return await use(prefix + this.text + suffix);
    } catch (error) {
      if (!(error instanceof SqlError) || !error.span) throw error;
      const [start, end] = [error.span.start - prefix.length, error.span.end - prefix.length];
      const inside = start >= 0 && start <= this.text.length;
      throw error.at(
        inside ? { start: this.placeOf(start, 'start'), end: this.placeOf(end, 'end') } : undefined,
      );
    }
  }

  private placeOf(position: number, side: keyof Span): number {
    let shift = 0;
    for (const edit of this.edits) {
      if (position <= edit.start + shift) break;
      if (position < edit.start + shift + edit.text.length) return edit[side];
      shift += edit.text.length - (edit.end - edit.start);
    }
    return position - shift;
  }
}
