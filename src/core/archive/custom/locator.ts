import { MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { yieldToForeground, throwIfCancelled, type Job } from '../../base/job.ts';
import { Lock } from '../../base/lock.ts';
import type { IndexStore } from '../../io/index-store.ts';
import { MeteredSource } from '../../io/metered-source.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Toc } from '../toc.ts';
import { BackwardSearch } from './backward-search.ts';
import { holdsLargeObjects } from './block-head.ts';
import { BlockMap } from './block-map.ts';
import { BlockWalk } from './block-walk.ts';
import { endAsRead, type Block } from './block.ts';
import type { ChunkTally } from './chunk-tally.ts';
import { claimFromCache, claimFromSecondToc, claimFromToc, saveToCache } from './claims.ts';
import { GaitGauge } from './gait-gauge.ts';
import type { Gait } from './hops.ts';

/** The end of the file is searched this far before anything slower is tried. */
const FIRST_LOOK_BACK = 2 * MiB;
/** A walk from the front is certain, so the end is not tried where the walk would be this short. */
const SHORT_WALK = 4 * MiB;
const SAVE_EVERY_MS = 5000;
/** Work that is quicker to do again is not worth a cache file. */
const WORTH_SAVING = { bytes: 8 * MiB, reads: 256 };

export interface LocatorOptions {
  /** Bytes of text that stood before the magic. */
  prefixLength?: number;
  /** Methods to leave out, and a gait and read-ahead to hold to, so that tests and the benchmark can compare them. */
  without?: readonly ('second-toc' | 'bisection' | 'from-end')[];
  gait?: Gait;
  shortWalk?: number;
  readAhead?: number;
}

/**
 * Finds blocks, by the cheapest method that works. All callers share what is found. They take turns in short
 * steps, so a table that the user asks for does not wait for a scan, and a stop loses nothing.
 */
export class Locator {
  readonly source: MeteredSource;
  readonly gauge: GaitGauge;
  readonly map: BlockMap;
  /** Time spent in steps. */
  ms = 0;
  secondTocStart: number | undefined;
  private readonly lock = new Lock();
  private prepared = false;
  private backward: BackwardSearch | undefined;
  private readonly msByDirection = { forward: 0, backward: 0 };
  private savedAtMs = 0;

  constructor(
    source: ByteSource,
    private readonly toc: Toc,
    private readonly store: IndexStore,
    private readonly options: LocatorOptions,
  ) {
    this.source = new MeteredSource(source);
    this.gauge = new GaitGauge(options.gait);
    this.map = new BlockMap(this.source, toc, this.gauge, options.readAhead);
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
          this.secondTocStart = await claimFromSecondToc(
            blocks,
            this.source,
            this.toc,
            this.options.prefixLength ?? 0,
            job,
          );
        }
        this.prepared = true;
      },
    );
  }

  /** Where the block starts. With `fromEitherEnd` off, the work all goes into the blocks before it. */
  async start(block: Block, job: Job, fromEitherEnd = true): Promise<number> {
    if (!block.checked) await this.prepare(job);
    if (!block.checked || block.provisional) await this.followBlockBefore(block, job);
    if (!block.checked && block.start !== undefined) await this.source.reach(block.start, job);
    const search = { target: block, nearest: block.index, fromEitherEnd };
    await this.steps(
      () => block.checked || !!block.failure,
      job,
      () => this.approach(search, job).catch((error: unknown) => this.giveUpIfPassed(block, error)),
    );
    if (!block.checked) throw block.failure!;
    return block.start!;
  }

  /** Where the block ends; for a damaged one, where its bytes do. */
  async end(block: Block, job: Job): Promise<number> {
    await this.start(block, job, false);
    const next = this.map.blocks[block.index + 1];
    if (block.end === undefined && next?.start !== undefined && !next.checked)
      await this.source.reach(next.start, job);
    const known = (): boolean =>
      block.end !== undefined || block.followed || (!!next?.checked && !next.provisional);
    await this.steps(known, job, async () => {
      if (next?.start !== undefined && !next.checked) await this.map.checkClaim(next);
      else await this.map.follow(block, this.may('bisection'));
    });
    if (block.failure && next) await this.start(next, job, false).catch(() => throwIfCancelled(job));
    return this.likelyEnd(block) ?? this.source.size ?? this.map.frontier;
  }

  /** The end as far as it is known without reading. */
  likelyEnd(block: Block): number | undefined {
    const next = this.map.blocks[block.index + 1];
    const end = endAsRead(block) ?? (next ? next.start : (this.secondTocStart ?? this.source.size));
    return end === undefined ? undefined : Math.min(end, this.source.size ?? Infinity);
  }

  /** Counts the block's chunks, unless a scan has done so already. Damage ends the count. */
  async tally(block: Block, job: Job): Promise<{ tally: ChunkTally; failure: DumpError | undefined }> {
    const start = await this.start(block, job, false);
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
    return { tally: walk.tally, failure: block.failure };
  }

  async save(): Promise<void> {
    const { bytesRead, reads } = this.source;
    const isNew = this.ms > this.savedAtMs;
    this.savedAtMs = this.ms;
    if (!isNew || (bytesRead < WORTH_SAVING.bytes && reads < WORTH_SAVING.reads)) return;
    if (this.map.blocks.some((block) => block.method !== 'toc'))
      await saveToCache(this.map.blocks, this.store);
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
      await this.lock.run(async () => {
        const started = performance.now();
        if (!done()) await step();
        this.ms += performance.now() - started;
        if (this.ms - this.savedAtMs > SAVE_EVERY_MS) await this.save();
      });
      if (!done()) job.onProgress?.({ task: 'Locating blocks', done: position(), total: this.source.size });
    }
  }

  /** Where the block before has been read to its end, that end is more certain than a claim or a find from the end. */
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

  /** One step towards the target, from the nearest block before it or from the end of the file. */
  private async approach(search: Search, job: Job): Promise<void> {
    const { map } = this;
    if (search.target.start !== undefined) return map.checkClaim(search.target);
    if (!map.entered) return map.enter();
    const from = nearestPlaced(map.blocks, search);
    if (from && !from.checked) return map.checkClaim(from);

    const started = performance.now();
    if (from && search.fromEitherEnd && this.backwardIsDue(from, search.target)) {
      await this.stepBack(from.start!);
      this.msByDirection.backward += performance.now() - started;
    } else if (map.recovery) {
      await this.source.reach(map.recovery.position, job);
      await map.recover(map.recovery);
    } else {
      const open = from && !from.followed ? from : map.looseEnd();
      if (!open) map.giveUpFrom(search.target);
      else if ((await map.follow(open, this.may('bisection'))) === 'walked') {
        this.msByDirection.forward += performance.now() - started;
      }
    }
  }

  /** Sizes are unknown, so both ends get time, the nearer by count of blocks more. Bisection needs no help. */
  private backwardIsDue(from: Block, target: Block): boolean {
    if (!this.may('from-end') || this.map.endIsForeign || endAsRead(from) !== undefined) return false;
    if (this.source.size! - from.start! <= (this.options.shortWalk ?? SHORT_WALK)) return false;
    this.backward ??= new BackwardSearch(
      this.source,
      this.source.size!,
      this.map.blocks,
      this.gauge,
      this.map.isDataEnd,
    );
    if (this.backward.failed) return false;
    if (this.backward.bytesSearched < FIRST_LOOK_BACK) return true;
    const blocksAhead = target.index - from.index;
    const blocksBehind = Math.max(1, this.backward.index - target.index + 1);
    return this.msByDirection.backward * blocksBehind < this.msByDirection.forward * blocksAhead;
  }

  private async stepBack(floor: number): Promise<void> {
    for (const { block, start, walk } of await this.backward!.step(floor)) {
      this.map.place(block, start, 'from-end');
      if (block.start === start) Object.assign(block, { walk, end: walk.position });
    }
  }
}

interface Search {
  target: Block;
  /** Where `nearestPlaced` looked last: an archive can have 20,000 blocks to pass. */
  nearest: number;
  fromEitherEnd: boolean;
}

function nearestPlaced(blocks: readonly Block[], search: Search): Block | undefined {
  const placed = (index: number): boolean => blocks[index]?.start !== undefined;
  while (search.nearest >= 0 && !placed(search.nearest)) search.nearest--;
  while (placed(search.nearest + 1)) search.nearest++;
  return blocks[search.nearest];
}
