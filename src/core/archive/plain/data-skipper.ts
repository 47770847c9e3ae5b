import { fromRaw, indexOf, KiB, type Raw } from '../../base/bytes.ts';
import type { IndexStore } from '../../io/index-store.ts';
import type { Run } from './plain-entry.ts';
import { StatementEnd } from './statement-end.ts';
import type { TextWindow } from './text-window.ts';

const END_MARKER = fromRaw('\n\\.');
const MAX_MARKER_LINE = 32;
const MARKER_LINE = /^\n\\\.[ \t\r]*(?:\n|$)/;
const BLANKS = /[ \t\r\n]{0,64}/y;
/** Shorter data is read about as fast as it is jumped over. */
const SHORTEST_JUMP = 256 * KiB;

function isJump(value: unknown): value is [number, number] {
  return (
    Array.isArray(value) && value.length === 2 && value.every(Number.isSafeInteger) && value[0] < value[1]
  );
}

/**
 * Passes over data without holding it. How far each long stretch reaches is all that is cached: a later pass
 * jumps over the data and reads the definitions again, so no text of the dump is ever on disk.
 */
export class DataSkipper {
  private jumps = new Map<number, number>();
  private changed = false;

  constructor(
    private readonly window: TextWindow,
    private readonly store: IndexStore,
    private readonly section: string,
  ) {}

  async load(): Promise<void> {
    const stored = await this.store.load(this.section);
    if (Array.isArray(stored) && stored.every(isJump)) this.jumps = new Map(stored);
  }

  async save(): Promise<void> {
    if (!this.changed) return;
    this.changed = false;
    await this.store.save(this.section, [...this.jumps]);
  }

  /** From the first row of a COPY to the line after its end marker. False if the file ends first. */
  async copyRows(run: Run): Promise<boolean> {
    const { window } = this;
    if (this.jumps.has(run.start)) await window.jump((run.end = this.jumps.get(run.start)!));
    for (;;) {
      const found = indexOf(window.bytes, END_MARKER, window.at - 1);
      const undecided = window.ended ? 0 : END_MARKER.length;
      window.at = found >= 0 ? found + 1 : Math.max(window.at, window.bytes.length - undecided);
      run.end = window.offset;
      this.remember(run.start, run.end);
      if (found < 0) {
        if (!(await window.more())) return false;
        continue;
      }
      if (window.left < MAX_MARKER_LINE) await window.need(MAX_MARKER_LINE);
      const line = MARKER_LINE.exec(window.copy(window.at - 1, window.at + MAX_MARKER_LINE));
      window.at += line ? line[0].length - 1 : 1;
      if (line) return true;
    }
  }

  /**
   * Over the statement that starts here, and those after it that start with the same `prefix`.
   * Gives how the last one ends: `unclosed` and `unterminated` are at the end of the file.
   */
  async statements(
    run: Run,
    prefix: Raw | undefined,
    standardStrings: boolean,
  ): Promise<'whole' | 'unterminated' | 'unclosed'> {
    const { window } = this;
    const start = window.offset;
    const end = new StatementEnd(standardStrings);
    const lookahead = (prefix?.length ?? 0) + 64;
    if (this.jumps.has(start)) {
      await window.jump((run.end = this.jumps.get(start)!));
      return 'whole';
    }
    for (let whole = start; ;) {
      while (!end.find(window)) {
        run.end = window.offset;
        this.remember(start, whole);
        if (!(await window.more())) return end.enclosed ? 'unclosed' : 'unterminated';
      }
      whole = run.end = window.offset;
      if (prefix === undefined) break;
      if (window.left < lookahead) await window.need(lookahead);
      BLANKS.lastIndex = window.at;
      BLANKS.test(window.text);
      if (!window.text.startsWith(prefix, BLANKS.lastIndex)) break;
      window.at = BLANKS.lastIndex + prefix.length;
    }
    this.remember(start, run.end);
    return 'whole';
  }

  private remember(start: number, end: number): void {
    if (end - start < SHORTEST_JUMP || end <= (this.jumps.get(start) ?? 0)) return;
    this.jumps.set(start, end);
    this.changed = true;
  }
}
