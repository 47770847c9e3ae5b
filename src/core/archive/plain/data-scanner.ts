import { KiB, MiB, type Raw } from '../../base/bytes.ts';
import { decodeRaw } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import type { QualifiedName } from '../../sql/reader.ts';
import type { CopyStatement } from './copy-statement.ts';
import type { DataSkipper } from './data-skipper.ts';
import type { Findings } from './findings.ts';
import type { Outline } from './outline.ts';
import type { PlainEntry, Run, Weave } from './plain-entry.ts';
import { parseIn } from './psql-session.ts';
import { LOOKAHEAD, withoutAddedReturns, type SqlLines } from './sql-lines.ts';
import { StatementEnd } from './statement-end.ts';
import type { TextWindow } from './text-window.ts';

const INSERT = /insert/iy;
/** With what follows the name, so that it is not the start of a longer one. */
const INSERT_HEAD = /insert\s+into\s+(?:"[^"]{0,255}"|[\w.\x80-\xff]){1,255}\s+[(\w]/iy;
const LARGE_OBJECT_CALL =
  /select\s+(?:pg_catalog\.)?(?:(lowrite)|lo_close|lo_open\s*\((?:[\w.]+\()?'?(\d+))/iy;
const ROWS_IN_FILE = /\s*\\\.\s*copy\s[^;]*\sfrom\s+'\$\$PATH\$\$/iy;
const ROW_ENDING_IN_SPACE = /[^\n]* \r*\n/y;
const MAX_COPY = 16 * KiB;
/** COPY takes a CR at the end of a row for part of the line end, never for data. */
const RETURNS_AFTER_ROW = 3;
/** Keeps a reader of the run within the bytes that a pipe remembers. */
const MAX_GAP = 64 * KiB;
const MAX_WEAVE = 1 * MiB;
const UPSERT = /\bdo\s+update\s+set\s+[\w"]+\s*=/i;

interface OpenData {
  entry: PlainEntry;
  run: Run;
  /** The table, for INSERTs. */
  target?: string;
}

/** The part of the pass that makes entries of COPY, INSERT and large objects. */
export class DataScanner {
  /** Whether the file has ended in the middle of data. */
  cut = false;
  /** Whether the present dump has had rows. */
  hasRows = false;
  /** The data that the next statement may add to. */
  private current: OpenData | undefined;
  /** The runs of the present weave that wait for their table's next turn. */
  private readonly paused = new Map<string, OpenData>();
  private weave: Weave = { limit: 0, lastReturn: 0 };
  /** By the first words of an INSERT, which saves parsing them at each turn. */
  private readonly targets = new Map<Raw, QualifiedName>();

  constructor(
    private readonly window: TextWindow,
    private readonly lines: SqlLines,
    private readonly skipper: DataSkipper,
    private readonly outline: Outline,
    private readonly findings: Findings,
  ) {}

  get entry(): PlainEntry | undefined {
    return this.current?.entry;
  }

  /** Takes the statement that starts here, and its like after it, if it is an INSERT or writes a large object. */
  async statements(): Promise<boolean> {
    if (this.window.match(INSERT)) return this.inserts();
    const call = this.window.match(LARGE_OBJECT_CALL);
    return call !== null && this.largeObjectCall(call);
  }

  /** Takes the rows of a COPY, from the line after the statement. */
  async copy(sql: Raw, { table, file, unsupported }: CopyStatement): Promise<void> {
    const { window, skipper, lines } = this;
    if (window.left < MAX_COPY) await window.need(MAX_COPY);
    // The restore.sql of a tar archive has an empty COPY before the one that names the file.
    if (file === undefined && window.match(ROWS_IN_FILE)) {
      await skipper.copyRows(this.newRun());
      return;
    }
    const entry = this.outline.addRows(table);
    this.hasRows = true;
    entry.copySql = `${sql}\n`;
    if (file !== undefined) {
      entry.failure = this.findings.missingFile(decodeRaw(file, entry.encoding), window.offset);
      return;
    }
    if (unsupported) {
      const message = `The rows are written with the COPY option ${unsupported}, and only COPY's usual text can be read.`;
      entry.failure = new DumpError('unsupported', message, { offset: window.offset });
    }
    if (lines.padded && window.match(ROW_ENDING_IN_SPACE)) this.findings.paddedLines();
    this.current = { entry, run: (entry.run = this.newRun(RETURNS_AFTER_ROW)) };
    if (await skipper.copyRows(entry.run)) this.end();
    else this.cut = true;
  }

  /** Comments between INSERTs do not end their run, unless there are very many. */
  endIfFarBehind(): void {
    if (this.current && this.window.offset - this.current.run.end > MAX_GAP) this.end();
  }

  /** Lets the readers of runs that can no longer be taken up come to their end. */
  endIfPastWeave(): void {
    if (this.window.offset >= this.weave.limit) this.endPaused();
  }

  /** Ends the data in hand, but for INSERTs, which may go on after other statements. */
  pause(): void {
    const { current } = this;
    if (this.window.offset >= this.weave.limit || (current && current.target === undefined))
      return this.end();
    if (current) this.paused.set(current.target!, current);
    this.current = undefined;
  }

  end(error?: DumpError): void {
    this.endPaused();
    if (this.targets.size > 0) this.targets.clear();
    if (!this.current) return;
    for (const run of [this.current.run, this.current.entry.objects?.at(-1)]) {
      if (!run?.open) continue;
      run.open = false;
      run.error = error;
    }
    this.current = undefined;
  }

  private endPaused(): void {
    if (this.paused.size === 0) return;
    for (const { run } of this.paused.values()) run.open = false;
    this.paused.clear();
  }

  private async inserts(): Promise<boolean> {
    const { window, outline } = this;
    const written = window.match(INSERT_HEAD)?.[0];
    // Names with masked characters cannot be told apart.
    const head = outline.session.encoding.asciiSafe || !written?.includes('\x80') ? written : undefined;
    const table = this.targetOf(head);
    if (!table) return false;
    const target = `${table.schema}\0${table.name}`;
    if (this.current?.target !== target || this.current.run.gaps) {
      this.pause();
      if (this.paused.has(target) && (await this.resume(target))) return true;
      if (this.paused.has(target) || window.offset >= this.weave.limit) this.end();
      if (this.paused.size === 0) this.weave = { limit: window.offset + MAX_WEAVE, lastReturn: 0 };
      const entry = outline.addRows(table);
      this.current = { entry, run: (entry.run = { ...this.newRun(), weave: this.weave }), target };
      this.hasRows = true;
    }
    await this.skip(this.current.run, head);
    this.noteUpdates();
    return true;
  }

  /** The table that the INSERT here gives values to. One that computes its rows is a statement like any other. */
  private targetOf(head: Raw | undefined): QualifiedName | undefined {
    const { window, outline } = this;
    const known = head === undefined ? undefined : this.targets.get(head);
    if (known) return known;
    const start = withoutAddedReturns(window.copy(window.at, window.at + LOOKAHEAD), this.lines.addedReturns);
    const name = parseIn(outline.session, start, (reader) => {
      const read = reader.accept('insert', 'into') ? reader.qualifiedName() : undefined;
      if (!reader.token) return undefined;
      while (reader.at('(', 'overriding', 'system', 'user', 'value')) {
        if (reader.accept('(', 'select')) return undefined;
        reader.skip();
      }
      return reader.at('select', 'with', 'table') ? undefined : read;
    });
    const table = name && outline.qualified(name);
    if (table && head !== undefined) this.targets.set(head, table);
    return table;
  }

  /** Adds one statement to a paused run, unless it is so long that a pipe would forget the other runs. */
  private async resume(target: string): Promise<boolean> {
    const { window } = this;
    if (window.offset >= this.weave.limit) return false;
    if (window.left < MAX_GAP + LOOKAHEAD) await window.need(MAX_GAP + LOOKAHEAD);
    const input = { text: window.text, at: window.at, ended: window.ended };
    const ends = new StatementEnd(this.outline.session.standardStrings).find(input);
    if (!ends || input.at - window.at > MAX_GAP) return false;
    const { run } = (this.current = this.paused.get(target)!);
    this.paused.delete(target);
    (run.gaps ??= []).push(run.end, (this.weave.lastReturn = window.offset));
    window.at = input.at;
    run.end = window.offset;
    this.noteUpdates();
    return true;
  }

  /** Looks only at the end of the last statement: a script that upserts does so throughout. */
  private noteUpdates(): void {
    const { text, at } = this.window;
    const { entry, run } = this.current!;
    const start = Math.max(0, at - Math.min(LOOKAHEAD, this.window.offset - (run.gaps?.at(-1) ?? run.start)));
    if (!entry.headed && UPSERT.test(text.slice(start, at)))
      this.findings.changedRows('ON CONFLICT DO UPDATE');
  }

  private async largeObjectCall([text, write, oid]: RegExpExecArray): Promise<boolean> {
    const last = this.entry?.objects?.at(-1);
    const object = last?.open ? last : undefined;
    if (oid === undefined && !object) return false;
    if (!this.current?.entry.objects) {
      this.end();
      const entry = this.outline.addLargeObjects(Number(oid));
      entry.objects = [];
      this.current = { entry, run: (entry.run = this.newRun()) };
    }
    const { entry, run } = this.current;
    await this.skip(write ? object! : run, write && text);
    run.end = this.window.offset;
    if (write || this.cut) return true;
    if (object) object.open = false;
    if (oid !== undefined) entry.objects!.push({ ...this.newRun(), oid: Number(oid) });
    return true;
  }

  private async skip(run: Run, prefix: Raw | undefined): Promise<void> {
    const end = await this.skipper.statements(run, prefix, this.outline.session.standardStrings);
    // psql sends a last statement that lacks its semicolon.
    const endsRow = end === 'unterminated' && this.window.text.trimEnd().endsWith(')');
    this.cut = end !== 'whole' && !endsRow;
    if (endsRow) run.unterminated = true;
  }

  private newRun(addedReturns = this.lines.addedReturns): Run {
    const { offset } = this.window;
    return { start: offset, end: offset, open: true, addedReturns, error: undefined };
  }
}
