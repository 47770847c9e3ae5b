import { MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { yieldToForeground, throwIfCancelled, unlessCancelled, type Job } from '../../base/job.ts';
import { Lock } from '../../base/lock.ts';
import type { IndexStore } from '../../io/index-store.ts';
import { MeteredSource } from '../../io/metered-source.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Toc } from '../toc.ts';
import { holdsLargeObjects } from './block-head.ts';
import { BlockMap } from './block-map.ts';
import { BlockSearch, type SearchRange } from './block-search.ts';
import { BlockWalk } from './block-walk.ts';
import { endAsRead, isProved, type Block } from './block.ts';
import type { ChunkTally } from './chunk-tally.ts';
import { claimFromCache, claimFromSecondToc, claimFromToc, saveToCache } from './claims.ts';
import { ReadOrSeekChooser } from './read-or-seek.ts';
import type { WalkMode } from './hops.ts';

/** A stretch this short is walked, not searched. */
const SHORT_WALK = 4 * MiB;
/** Without a lead, the search gets this share of the walk's time. */
const SEARCH_SHARE = 1 / 8;
/** The walk goes first for this long, while it passes whole blocks at a time: what it finds is proved. */
const FREE_WALK_MS = 500;
/** And it always does so when the target is no more blocks away than this. */
const NEAR_BLOCKS = 4;
/** What may be spent on proving that the search was right, where the file could be several archives. */
const MAX_CONFIRMING = { bytes: 128 * MiB, remoteBytes: 8 * MiB, ms: 1000 };
/** Up to this distance time is not counted, so that the answer does not depend on the machine's load. */
const ALWAYS_CONFIRMED = 64 * MiB;
const SAVE_EVERY_MS = 5000;
/** Work that is quicker to do again is not worth a cache file. */
const WORTH_SAVING = { bytes: 8 * MiB, reads: 256 };

export interface LocatorOptions {
  /** Bytes of text that stood before the magic. */
  prefixLength?: number;
  /** Methods to leave out, and a way of walking and a read-ahead to hold to, so that tests and the benchmark can compare them. */
  without?: readonly ('second-toc' | 'bisection' | 'search')[];
  mode?: WalkMode;
  shortWalk?: number;
  readAhead?: number;
}

/** `proved` comes only by way of offsets and the walk. `quick` lets the search help, whose finds are provisional. */
export type Certainty = 'proved' | 'quick';

/** One caller's search for a block, and what it has cost. */
interface Lookup {
  target: Block;
  certainty: Certainty;
  /** Where `nearestPlaced` looked last: an archive can have 20,000 blocks to pass. */
  nearest: number;
  searchSteps: number;
  searchMs: number;
  walkMs: number;
}

/**
 * Finds blocks. Offsets that a TOC or the cache claims are checked first. Without one, two methods share the work:
 * the walk follows the framing from a placed block, and the search probes the file for where tables change.
 *
 * All callers share what is found. They take turns in short steps, so a table that the user asks for does not wait
 * for a scan, and a stop loses nothing.
 */
export class Locator {
  readonly source: MeteredSource;
  readonly chooser: ReadOrSeekChooser;
  readonly map: BlockMap;
  /** Time spent in steps. */
  ms = 0;
  secondTocStart: number | undefined;
  private readonly lock = new Lock();
  private prepared = false;
  private search: BlockSearch | undefined;
  private confirmingMs = 0;
  private savedAtMs = 0;

  constructor(
    source: ByteSource,
    private readonly toc: Toc,
    private readonly store: IndexStore,
    private readonly options: LocatorOptions,
  ) {
    this.source = new MeteredSource(source);
    this.chooser = new ReadOrSeekChooser(options.mode);
    this.map = new BlockMap(this.source, toc, this.chooser, options.readAhead);
    claimFromToc(this.map.blocks, toc, options.prefixLength ?? 0);
  }

  /** Takes up the claims that cost no scan. */
  prepare(job: Job): Promise<void> {
    return this.steps(
      () => this.prepared,
      job,
      async () => {
        const { blocks, blockOf } = this.map;
        const unplaced = (): boolean => blocks.some((block) => block.start === undefined);
        if (unplaced()) this.map.resumeAt = await claimFromCache(blockOf, this.store);
        if (blocks[0]?.method !== 'toc' && this.may('second-toc')) {
          const second = await claimFromSecondToc(
            blocks,
            this.source,
            this.toc,
            this.options.prefixLength ?? 0,
            job,
          );
          if (second === 'foreign') this.map.distrustSearch();
          else this.secondTocStart = second;
        }
        this.prepared = true;
      },
    );
  }

  /** Where the block starts. */
  async start(block: Block, job: Job, certainty: Certainty = 'quick'): Promise<number> {
    if (!isProved(block)) await this.find(block, job, certainty);
    if (!block.checked) throw block.failure!;
    return block.start!;
  }

  /**
   * Whether a block that was found is in the first archive of the file, as far as a short walk can tell or the
   * search can rule out another. If the walk shows that it was not, the block has its true start afterwards.
   */
  async confirm(block: Block, job: Job): Promise<boolean> {
    if (!block.provisional || this.search!.rulesOutRepeats) return true;
    const proved = this.map.blocks.findLast((other) => other.index < block.index && isProved(other));
    const distance = block.start! - (proved?.walk?.position ?? proved?.start ?? 0);
    if (distance > (this.source.isRemote ? MAX_CONFIRMING.remoteBytes : MAX_CONFIRMING.bytes)) return false;
    const msBefore = this.ms;
    const msLeft = distance <= ALWAYS_CONFIRMED ? Infinity : MAX_CONFIRMING.ms - this.confirmingMs;
    await this.find(block, job, 'proved', () => block.provisional && this.ms - msBefore >= msLeft);
    this.confirmingMs += this.ms - msBefore;
    return !block.provisional;
  }

  /** Where the block ends; for a damaged one, where its bytes do. */
  async end(block: Block, job: Job, certainty: Certainty = 'proved'): Promise<number> {
    await this.start(block, job, certainty);
    const next = this.map.blocks[block.index + 1];
    if (certainty === 'quick' && endAsRead(block) === undefined) {
      if (next) await this.find(next, job, certainty);
      // The next block, or the end of the file, is near enough.
      await this.start(block, job, certainty);
      if (next ? next.checked : this.source.size !== undefined) return this.likelyEnd(block)!;
    }
    if (block.end === undefined && next?.start !== undefined && !next.checked)
      await this.source.reach(next.start, job);
    const known = (): boolean =>
      block.end !== undefined || block.followed || isProved(next) || !block.checked;
    await this.steps(known, job, async () => {
      if (next?.start !== undefined && !next.checked) await this.map.checkClaim(next);
      else await this.map.follow(block, this.may('bisection'));
    });
    if (!block.checked) return this.end(block, job, certainty);
    if (block.failure && next) await this.start(next, job, certainty).catch(() => throwIfCancelled(job));
    return this.likelyEnd(block) ?? this.source.size ?? this.map.frontier;
  }

  /** The end as far as it is known without reading. */
  likelyEnd(block: Block): number | undefined {
    const next = this.map.blocks[block.index + 1];
    const end = endAsRead(block) ?? (next ? next.start : (this.secondTocStart ?? this.source.size));
    return end === undefined ? undefined : Math.min(end, this.source.size ?? Infinity);
  }

  /** Counts the block's chunks, unless a scan has done so already. Damage ends the count. */
  async tally(
    block: Block,
    job: Job,
  ): Promise<{ tally: ChunkTally; framing: number; failure: DumpError | undefined }> {
    const start = await this.start(block, job, 'proved');
    const reusable = block.walk?.countedAll && (block.walk.done || !block.failure);
    const walk = reusable ? block.walk! : new BlockWalk(start, holdsLargeObjects(block.entry));
    if (!reusable) block.failure = undefined;
    block.walk ??= walk;
    await this.steps(
      () => walk.done || !!block.failure,
      job,
      () => this.map.walk(block, walk),
      () => walk.position,
    );
    return { tally: walk.tally, framing: walk.framing, failure: block.failure };
  }

  async save(): Promise<void> {
    const { bytesRead, reads, isRemote } = this.source;
    const isNew = this.ms > this.savedAtMs;
    this.savedAtMs = this.ms;
    if (!isNew || !(isRemote || bytesRead >= WORTH_SAVING.bytes || reads >= WORTH_SAVING.reads)) return;
    if (this.map.blocks.some((block) => block.method !== 'toc'))
      await saveToCache(this.map.blocks, this.store);
  }

  private async find(
    target: Block,
    job: Job,
    certainty: Certainty,
    givesUp = (): boolean => false,
  ): Promise<void> {
    if (!this.prepared) await this.prepare(job);
    await this.followBlockBefore(target, job);
    if (!target.checked && target.start !== undefined) await this.source.reach(target.start, job);
    const costs = { searchSteps: 0, searchMs: 0, walkMs: 0 };
    const lookup = { target, certainty, nearest: target.index, ...costs };
    await this.steps(
      () => (target.checked ? certainty === 'quick' || !target.provisional : !!target.failure) || givesUp(),
      job,
      () => this.approach(lookup, job).catch((error: unknown) => this.giveUpIfPassed(target, error)),
    );
  }

  private may(method: NonNullable<LocatorOptions['without']>[number]): boolean {
    return (
      this.source.access === 'random' &&
      this.source.size !== undefined &&
      !this.options.without?.includes(method)
    );
  }

  private async steps(
    done: () => boolean,
    job: Job,
    step: () => Promise<void>,
    position = (): number => this.map.frontier,
  ): Promise<void> {
    while (!done()) {
      await yieldToForeground(job);
      const stepping = this.lock.run(async () => {
        const started = performance.now();
        if (!done()) await step();
        this.ms += performance.now() - started;
        if (this.ms - this.savedAtMs > SAVE_EVERY_MS) await this.save();
      });
      // A step is shared, so its reads take no signal, and one from a server can hang.
      await (this.source.isRemote ? unlessCancelled(stepping, job) : stepping);
      if (!done()) job.onProgress?.({ task: 'Locating blocks', done: position(), total: this.source.size });
    }
  }

  /** Where the block before has been read to its end, that end is more certain than a claim or the search. */
  private async followBlockBefore(block: Block, job: Job): Promise<void> {
    const before = this.map.blocks[block.index - 1];
    if (!before || before.provisional || endAsRead(before) === undefined) return;
    await this.steps(
      () => before.followed,
      job,
      async () => void (await this.map.follow(before, false)),
    );
  }

  /** A pipe that was read up to an offset with no block there cannot go back to search. */
  private giveUpIfPassed(block: Block, error: unknown): void {
    const offsetFailed = block.entry.dataOffset !== undefined && block.start === undefined;
    if (!offsetFailed || !(error instanceof DumpError) || error.code !== 'not-seekable') throw error;
    this.map.giveUpFrom(block);
  }

  /** One step towards the target: of the search, or of the walk from the nearest block before it. */
  private async approach(lookup: Lookup, job: Job): Promise<void> {
    const { map } = this;
    const { target } = lookup;
    if (target.start !== undefined && !target.checked) return map.checkClaim(target);
    if (!map.entered) return map.enter();
    const from = nearestPlaced(map.blocks, lookup);
    if (from && !from.checked) return map.checkClaim(from);

    const started = performance.now();
    const range = from && this.rangeToSearch(from, lookup);
    if (range && (await this.search!.step(range, job))) {
      lookup.searchSteps++;
      lookup.searchMs += performance.now() - started;
      return;
    }
    if (map.recovery) {
      await this.source.reach(map.recovery.position, job);
      await map.recover(map.recovery);
    } else if (from && !from.followed) await map.follow(from, this.may('bisection'));
    // What lies after damage, or out of order, is for the walk from the front to tell.
    else if (map.blocks.some((block) => block.provisional)) map.distrustSearch();
    else {
      const open = map.looseEnd();
      if (open) await map.follow(open, this.may('bisection'));
      else map.giveUpFrom(target);
    }
    lookup.walkMs += performance.now() - started;
  }

  /** Gives a range if it is the search's turn. Turns go by time, so they follow what reads cost on this storage. */
  private rangeToSearch(before: Block, lookup: Lookup): SearchRange | undefined {
    const { map, source, toc } = this;
    const { target } = lookup;
    if (lookup.certainty === 'proved' || !this.may('search') || map.searchMisleads) return undefined;
    if (before.followed || endAsRead(before) !== undefined) return undefined;
    const mayBisect = this.may('bisection') && !before.triedBisection && !holdsLargeObjects(before.entry);
    const walkIsFree = lookup.walkMs < FREE_WALK_MS || target.index - before.index <= NEAR_BLOCKS;
    if (mayBisect && !before.provisional && walkIsFree) return undefined;

    const after = map.blocks.find((block) => block.index > target.index && block.checked);
    const length = (after?.start ?? source.size!) - (before.walk?.position ?? before.start!);
    if (lookup.searchSteps === 0 && length <= (this.options.shortWalk ?? SHORT_WALK)) return undefined;
    this.search ??= new BlockSearch(source, source.size!, map, {
      blockOf: map.blockOf,
      hasLargeObjects: map.blocks.some(({ entry }) => holdsLargeObjects(entry)),
      compression: toc.header.compression,
    });
    const range = { before, target, after };
    return lookup.searchMs < lookup.walkMs * SEARCH_SHARE || this.search.hasLead(range) ? range : undefined;
  }
}

/** The nearest block before the target that the walk can start from. */
function nearestPlaced(blocks: readonly Block[], lookup: Lookup): Block | undefined {
  const usable = (index: number): boolean =>
    blocks[index]?.start !== undefined && (lookup.certainty === 'quick' || !blocks[index].provisional);
  // The search places blocks anywhere, the walk only the next one.
  if (lookup.searchSteps > 0) lookup.nearest = lookup.target.index;
  while (lookup.nearest >= 0 && !usable(lookup.nearest)) lookup.nearest--;
  while (usable(lookup.nearest + 1)) lookup.nearest++;
  return blocks[lookup.nearest];
}
