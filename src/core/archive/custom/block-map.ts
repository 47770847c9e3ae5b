import { DumpError, isDamage, onDamage } from '../../base/errors.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import type { Toc } from '../toc.ts';
import { bisectChunks } from './bisection.ts';
import { BLOCK_HEAD, blockIdAt, blockStartsAt, holdsLargeObjects, isBlockHeadOf } from './block-head.ts';
import { BlockWalk } from './block-walk.ts';
import { endAsRead, isProved, type Block, type LocatingMethod } from './block.ts';
import { endOfList } from './chunks.ts';
import type { ReadOrSeekChooser } from './read-or-seek.ts';
import { Recovery } from './recovery.ts';
import { secondTocStartsAt } from './second-toc.ts';

/** The blocks of an archive, and the short forward steps that each add to what is known of them. */
export class BlockMap {
  readonly blocks: readonly Block[];
  /** Wrong offsets and stray bytes: damage between the blocks rather than in one. */
  readonly problems: DumpError[] = [];
  /** How far walks from an earlier visit had come, by id. */
  resumeAt = new Map<number, number>();
  recovery: Recovery | undefined;
  /** Set once the file has shown that it is not one archive with its blocks in order. */
  searchMisleads = false;
  /** The furthest position that a forward step has come to. */
  frontier: number;
  private lookedPastToc = false;
  private readonly byId: Map<number, Block>;
  private readonly scanner: ByteScanner;

  constructor(
    private readonly source: ByteSource,
    private readonly toc: Toc,
    private readonly chooser: ReadOrSeekChooser,
    readAhead?: number,
  ) {
    this.blocks = toc.entries
      .filter((entry) => entry.hasData)
      .map((entry, index) => ({
        entry,
        index,
        checked: false,
        provisional: false,
        followed: false,
        triedBisection: false,
      }));
    this.byId = new Map(this.blocks.map((block) => [block.entry.id, block]));
    this.scanner = new ByteScanner(source, toc.end, readAhead);
    this.frontier = toc.end;
  }

  readonly blockOf = (id: number): Block | undefined => this.byId.get(id);

  readonly isDataEnd = async (offset: number): Promise<boolean> =>
    offset === this.source.size || secondTocStartsAt(this.source, this.toc, offset);

  place(block: Block, start: number, method: LocatingMethod, provisional = false): void {
    if (provisional && this.searchMisleads) return;
    if (block.checked && block.start !== start && (provisional || block.provisional)) this.distrustSearch();
    if (provisional && (this.searchMisleads || block.start !== undefined)) return;
    if (block.checked) return this.confirm(block);
    if (block.start !== start) {
      if (block.start !== undefined) this.dropClaim(block);
      block.method = method;
    }
    block.start = start;
    block.checked = true;
    block.provisional = provisional;
    block.failure = undefined;
  }

  /** Also confirms the blocks that were reached from this one. */
  private confirm(first: Block): void {
    for (let block: Block | undefined = first; block?.provisional;) {
      block.provisional = false;
      const next: Block | undefined = this.blocks[block.index + 1];
      block = block.followed && (next?.start === block.end || block.failure) ? next : undefined;
    }
  }

  get isInOrder(): boolean {
    let last = 0;
    return this.blocks.every(({ checked, start }) => !checked || last < (last = start!));
  }

  /** Takes back all that the search has found. Only the walk is used from now on. */
  distrustSearch(): void {
    this.searchMisleads = true;
    const unplaced = {
      start: undefined,
      end: undefined,
      walk: undefined,
      list: undefined,
      failure: undefined,
    };
    const untouched = { checked: false, provisional: false, followed: false, triedBisection: false };
    for (const block of this.blocks) if (block.provisional) Object.assign(block, unplaced, untouched);
    if (this.recovery?.provisional) this.recovery = undefined;
  }

  /** Looks for the block's head where a TOC or the cache claims it is. */
  async checkClaim(block: Block): Promise<void> {
    const start = block.start!;
    if (await blockStartsAt(this.source, block.entry, start).catch(onDamage(() => false)))
      return this.place(block, start, block.method!);
    // Beyond the end of a file that is cut short, an offset is not wrong: its block is gone.
    if (start + BLOCK_HEAD > (this.source.size ?? Infinity)) block.start = undefined;
    else this.dropClaim(block);
  }

  private dropClaim(block: Block): void {
    if (block.method === 'toc') {
      const details = { entry: block.entry.reference, offset: block.start };
      this.problems.push(
        new DumpError('corrupt', 'The block is not where the table of contents says.', details),
      );
    }
    if (block.method === 'second-toc') this.distrustSearch();
    this.resumeAt.delete(block.entry.id);
    block.start = undefined;
  }

  get entered(): boolean {
    return this.lookedPastToc || isProved(this.blocks[0]);
  }

  /** Looks at what follows the TOC. */
  async enter(): Promise<void> {
    await this.arrive(this.toc.end, undefined, 'scan');
    this.lookedPastToc = true;
  }

  /** A block that an unknown one may follow. Blocks out of TOC order are not pg_dump's, but pg_restore finds them. */
  looseEnd(): Block | undefined {
    return this.blocks.find(
      (block) => isProved(block) && !block.followed && !isProved(this.blocks[block.index + 1]),
    );
  }

  /** Places the blocks after this one for as long as they are tables that end within a scanner's window. */
  passTablesIn({ bytes, at, position }: ByteScanner, first: Block): void {
    const offset = position - at;
    for (let block = first, next; (next = this.blocks[block.index + 1]); block = next) {
      if (!block.checked || block.followed || holdsLargeObjects(block.entry)) return;
      const list = block.start! + BLOCK_HEAD - offset;
      const end = list < 0 ? undefined : endOfList(bytes, list, bytes.length - BLOCK_HEAD);
      if (end === undefined || !isBlockHeadOf(next.entry, bytes, end)) return;
      block.end = offset + end;
      block.followed = true;
      this.frontier = Math.max(this.frontier, block.end);
      this.place(next, block.end, 'scan', block.provisional);
    }
  }

  /** Goes some way towards the end of a placed block, and from there places the next. */
  async follow(block: Block, mayBisect: boolean): Promise<void> {
    this.passTablesIn(this.scanner, block);
    if (block.followed) return;
    block.end = endAsRead(block);
    if (block.end !== undefined) return this.arrive(block.end, block, 'scan');
    if (mayBisect && !block.triedBisection && !holdsLargeObjects(block.entry)) {
      block.triedBisection = true;
      const next = this.blocks[block.index + 1];
      const isEnd = next
        ? (end: number): Promise<boolean> => blockStartsAt(this.source, next.entry, end)
        : this.isDataEnd;
      block.end = await bisectChunks(this.source, block.start! + BLOCK_HEAD, isEnd);
      if (block.end !== undefined) await this.arrive(block.end, block, 'bisection');
      return;
    }
    block.walk ??= new BlockWalk(block.start!, holdsLargeObjects(block.entry));
    block.walk.skipTo(Math.max(block.list?.reached ?? 0, this.resumeAt.get(block.entry.id) ?? 0));
    await this.walk(block, block.walk);
  }

  /** Takes one round of a walk over the block. */
  async walk(block: Block, walk: BlockWalk): Promise<void> {
    try {
      await walk.advance(this.scanner, this.chooser);
      if (walk.start !== block.start) return;
    } catch (error) {
      if (!isDamage(error)) {
        // The round will be taken again, and some of its chunks are counted already.
        walk.countedAll = false;
        throw error;
      }
      block.failure = error.within({ entry: block.entry.reference });
      block.followed = true;
      return this.startRecovery(block, walk.position);
    }
    this.frontier = Math.max(this.frontier, walk.position);
    if (walk.done) await this.arrive((block.end = walk.position), block, 'scan');
  }

  private async arrive(offset: number, from: Block | undefined, method: LocatingMethod): Promise<void> {
    if (from?.followed) return;
    const head = await this.headAt(offset);
    if (from) from.followed = true;
    this.frontier = Math.max(this.frontier, offset);
    const expected = this.blocks[from ? from.index + 1 : 0];
    const found = this.blockOf(blockIdAt(head, 0) ?? 0);
    if (found && isBlockHeadOf(found.entry, head)) this.place(found, offset, method, from?.provisional);
    else if (expected && head.length === BLOCK_HEAD) {
      const details = { entry: expected.entry.reference, offset };
      this.problems.push(new DumpError('corrupt', 'No block starts where the next one should.', details));
      this.startRecovery(from, offset);
    }
  }

  /** Empty where a wrapper is damaged: the block before reports that. */
  private async headAt(offset: number): Promise<Uint8Array> {
    const { scanner } = this;
    if (scanner.position === offset && scanner.available >= BLOCK_HEAD) {
      return scanner.bytes.subarray(scanner.at, scanner.at + BLOCK_HEAD);
    }
    return readAt(this.source, offset, BLOCK_HEAD).catch(onDamage(() => new Uint8Array()));
  }

  private startRecovery(damaged: Block | undefined, reached: number): void {
    const after = damaged?.index ?? -1;
    const next = this.blocks[after + 1];
    if (!next || isProved(next)) return;
    // A wrong length may have led past the next block, so the search starts over, where that is possible.
    // In a wrapper that is itself cut short, that would decode it all again for nothing.
    const wrapperIsCut = damaged?.failure?.code === 'truncated' && this.source.size === undefined;
    const from = this.source.access === 'once' || wrapperIsCut ? reached : (damaged?.start ?? this.toc.end);
    this.recovery ??= new Recovery(this.source, from, after, !!damaged?.provisional, this.blockOf);
  }

  async recover(recovery: Recovery): Promise<void> {
    const result = await recovery.step();
    this.frontier = recovery.position;
    if (result === 'searching') return;
    this.recovery = undefined;
    if (result === 'exhausted') return recovery.provisional ? undefined : this.distrustSearch();
    this.place(result.block, result.start, 'recovery', recovery.provisional);
    if (recovery.provisional) return;
    this.giveUpOn(
      this.blocks.slice(recovery.after + 1, result.block.index).filter(({ start }) => start === undefined),
    );
  }

  /** Also on the blocks after it that have no place in the file: a cut can cost 20,000. */
  giveUpFrom(first: Block): void {
    const size = this.source.size ?? Infinity;
    const end = this.blocks.findIndex(
      ({ index, start }) => index > first.index && start !== undefined && start + BLOCK_HEAD <= size,
    );
    this.giveUpOn(this.blocks.slice(first.index, end < 0 ? undefined : end));
  }

  private giveUpOn(lost: readonly Block[]): void {
    const { size } = this.source;
    const cutShort =
      this.problems.length === 0 && !this.blocks.some((other) => other.failure?.code === 'corrupt');
    const message = cutShort
      ? 'The file ends before this data.'
      : 'The data cannot be found after the damage before it.';
    for (const block of lost) {
      block.start = undefined;
      block.failure = new DumpError('missing-data', message, {
        entry: block.entry.reference,
        offset: cutShort ? size : undefined,
      });
    }
  }
}
