import { toRaw, type Raw } from '../../base/bytes.ts';
import { yieldToForeground, type Job, type Progress } from '../../base/job.ts';
import { NULL_FIELD } from '../../rows/copy-text.ts';
import type { RawBatch } from '../../rows/row.ts';
import { withPartitionParents } from '../../script/family.ts';
import type { SubsetKey } from './added-keys.ts';
import { keyReader, KeyWindow, positionsOf, RowCursor, type KeyCells, type KeyReader } from './keys.ts';
import type { KeySide, KeyValues, Link } from './links.ts';
import type { Chooser } from './start.ts';
import { RowNumbers, type TakenRows } from './taken-rows.ts';

/** Down is to the rows that refer to those taken; up is to the rows that they refer to. */
export type Direction = 'down' | 'up';

/** Bytes for the key columns of tables in cycles, which all walkers share. */
export interface WindowMemory {
  left: number;
  /** A table gets this much while it is read, even when others hold the rest. */
  least: number;
}

/** The end of a link that lies in this table. A row is taken when its value there is among `values`. */
interface End {
  link: Link;
  read: KeyReader;
  values: KeyValues;
  /** How many of the values all rows have been tested against. */
  seen: number;
}

/** How a traversal treats a key, beyond what the key says. */
export interface KeyRules {
  /** Whether the rows that refer to a taken row are taken. What a taken row refers to always is, or it would not load. */
  leadsDown: (key: SubsetKey) => boolean;
  /** Each picks the rows that have its key, where only some do. */
  guards?: ReadonlyMap<SubsetKey, Chooser>;
}

const LOOKUPS_PER_TURN = 4096;

/** Finds the rows of one `TABLE DATA` entry that the rows taken elsewhere, or in it, lead to. */
export class Walker {
  private passes = 0;
  private readonly keyColumns: string[];
  /** Each has a slot after those of the key columns, which is NULL in the rows that it does not pick. */
  private readonly guards: Chooser[] = [];
  private readonly outgoing: End[];
  private readonly ends: Record<Direction, End[]>;
  /** The keys of all rows, if they are in a cycle and fit. */
  private resident: KeyWindow | undefined;

  constructor(
    readonly taken: TakenRows,
    links: readonly Link[],
    rules: KeyRules,
    /** Only for a table in a cycle. */
    private readonly memory: WindowMemory | undefined,
  ) {
    const tables = withPartitionParents(taken.table);
    const outgoing = links.filter(({ referring }) => tables.includes(referring.table));
    const incoming = links.filter(({ target }) => tables.includes(target.table));
    const sides = [...outgoing.map(({ referring }) => referring), ...incoming.map(({ target }) => target)];
    this.keyColumns = [...new Set(sides.flatMap(({ columns }) => columns))];
    const end = (link: Link, side: KeySide, values: KeyValues): End => ({
      link,
      read: keyReader(side, this.keyColumns),
      values,
      seen: 0,
    });
    this.outgoing = outgoing.map((link) => {
      const plain = end(link, link.referring, link.held);
      const guard = rules.guards?.get(link.key);
      if (!guard) return plain;
      const slot = this.keyColumns.length + this.guards.push(guard) - 1;
      return { ...plain, read: (cells) => (cells.cell(slot) === NULL_FIELD ? undefined : plain.read(cells)) };
    });
    this.ends = {
      down: this.outgoing.filter(({ link }) => rules.leadsDown(link.key)),
      up: incoming.map((link) => end(link, link.target, link.wanted)),
    };
  }

  /** Takes the rows that are wanted since the last time. False if none are. */
  async catchUp(direction: Direction, job: Job): Promise<boolean> {
    const ends = this.ends[direction];
    for (const end of direction === 'up' ? ends : []) {
      const { list } = end.values;
      while (end.seen < list.length && end.link.isFound(list[end.seen]!)) end.seen++;
    }
    if (ends.every(({ values, seen }) => seen === values.list.length)) return false;
    if (this.resident) await this.lookUp(this.resident, ends, job);
    else await this.pass(direction, job);
    return true;
  }

  /** Reads all rows, to the end, so that a checksum has vouched for those that are taken. Gives those that were picked. */
  async pass(direction: Direction, job: Job, choosers: readonly Chooser[] = []): Promise<RowNumbers> {
    const { taken, memory } = this;
    const ends = this.ends[direction];
    for (const end of ends) end.seen = end.values.list.length;
    const active = memory ? ends : ends.filter(({ seen }) => seen > 0);
    const picked = new RowNumbers();
    let cursor: RowCursor | undefined;
    let window = this.windowAt(0);

    for await (const batch of taken.scan(this.countPass(job))) {
      if (window && window.cost > Math.max(memory!.left, memory!.least)) {
        await this.lookUpInPart(window, ends, job);
        window = this.windowAt(batch.firstRow);
      }
      cursor ??= new RowCursor(positionsOf(taken.table, batch.columns, this.keyColumns));
      const choose = (chooser: Chooser): Promise<number[]> => chooser.choose(taken.untagged(batch), job);
      const chosen = new Set<number>();
      for (const chooser of choosers) for (const at of await choose(chooser)) chosen.add(at);
      const guarded: Set<number>[] = [];
      for (const guard of this.guards) guarded.push(new Set(await choose(guard)));
      for (const at of chosen) picked.add(batch.firstRow + at);
      this.scanBatch(batch, cursor, active, chosen, guarded, window);
    }
    if (window?.firstRow === 0) await this.lookUpInWhole(window, ends, job);
    else if (window) await this.lookUpInPart(window, ends, job);
    return picked;
  }

  private scanBatch(
    { bytes, firstRow, count }: RawBatch,
    cursor: RowCursor,
    ends: readonly End[],
    chosen: ReadonlySet<number>,
    guarded: readonly ReadonlySet<number>[],
    window: KeyWindow | undefined,
  ): void {
    if (!window && ends.length === 0 && chosen.size === 0) return;
    const width = this.keyColumns.length;
    let at = 0;
    const cell = (slot: number): Raw =>
      slot < width ? cursor.cell(slot) : guarded[slot - width]!.has(at) ? '' : NULL_FIELD;
    const cells = guarded.length > 0 ? { cell } : cursor;
    const isWanted = ({ read, values }: End): boolean => {
      const value = values.list.length > 0 ? read(cells) : undefined;
      return value !== undefined && values.has(value);
    };
    cursor.load(toRaw(bytes));
    for (; at < count; at++) {
      cursor.next();
      window?.add(cells);
      if (chosen.has(at) || ends.some(isWanted)) {
        this.take(firstRow + at, cells, bytes.subarray(...cursor.bounds));
      }
    }
  }

  private take(row: number, cells: KeyCells, bytes?: Uint8Array): void {
    if (this.taken.has(row)) return;
    this.taken.add(row, bytes);
    let value: Raw | undefined;
    for (const { link, read } of this.ends.up) if ((value = read(cells)) !== undefined) link.held.add(value);
    for (const { link, read } of this.outgoing) if ((value = read(cells)) !== undefined) link.want(value);
  }

  /** Looks up the values that are new, and those that this brings, until none is left. */
  private async lookUp(window: KeyWindow, ends: readonly End[], job: Job): Promise<void> {
    const take = (row: number, cells: KeyCells): void => this.take(row, cells);
    for (let end; (end = ends.find(({ values, seen }) => seen < values.list.length));) {
      await window.index(end.read, job);
      const { list } = end.values;
      for (let turn = 0; turn < LOOKUPS_PER_TURN && end.seen < list.length; turn++) {
        window.find(end.read, list[end.seen++]!, take);
      }
      await yieldToForeground(job);
    }
  }

  /** For all rows, whose keys then stay in memory if they fit. */
  private async lookUpInWhole(window: KeyWindow, ends: readonly End[], job: Job): Promise<void> {
    await this.lookUp(window, ends, job);
    if (window.cost > this.memory!.left) return;
    this.memory!.left -= window.cost;
    this.resident = window;
  }

  /** For a part of the rows: the other parts have yet to see what it finds. */
  private lookUpInPart(window: KeyWindow, ends: readonly End[], job: Job): Promise<void> {
    const copies = ends.map((end) => ({ ...end }));
    return this.lookUp(window, copies, job);
  }

  private windowAt(row: number): KeyWindow | undefined {
    const { down, up } = this.ends;
    return (
      this.memory && new KeyWindow(row, this.keyColumns.length + this.guards.length, down.length + up.length)
    );
  }

  private countPass({ signal, onProgress }: Job): Job {
    const again = ++this.passes > 1 ? `, pass ${this.passes}` : '';
    return {
      signal,
      onProgress: (progress: Progress) => onProgress?.({ ...progress, task: progress.task + again }),
    };
  }
}
