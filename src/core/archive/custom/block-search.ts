import type { Job } from '../../base/job.ts';
import { partitionPoint } from '../../base/lists.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { BLOCK_HEAD } from './block-head.ts';
import type { BlockMap } from './block-map.ts';
import type { Block } from './block.ts';
import { contentDifference, differenceOf } from './fingerprint.ts';
import { FramingWindow, PROBE_SIZE, type FramingRules, type Probe } from './probe.ts';

/** Evenly spaced probes, read at once, that the search starts from. */
const SURVEY_PROBES = 12;
/** After so many without a head, the leads are taken for noise. */
const MAX_FRUITLESS_PROBES = 64;
/** The most that fingerprints differ along one table, as a rule. */
const MAX_DRIFT = 0.04;

/** The placed blocks on either side of the one that is wanted. */
export interface SearchRange {
  target: Block;
  before: Block;
  after: Block | undefined;
}

/** The unread stretch between two probes. */
interface Gap {
  left: Probe;
  end: number;
  /** Of the fingerprints at its ends. Zero if that may be chance. */
  difference: number;
}

/**
 * Finds blocks by their fingerprint. Where it changes between two probes a block ends, so that gap is halved until a
 * head is in sight. Each head narrows the range, as blocks are in TOC order.
 */
export class BlockSearch {
  /** In file order. They do not overlap. */
  private readonly probes: Probe[] = [];
  private survey: Probe[] | undefined;
  /** The last probe, as long as the gaps beside it are still being halved. */
  private latest: Probe | undefined;
  private lastTarget: Block | undefined;
  private fruitlessProbes = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly size: number,
    private readonly map: BlockMap,
    private readonly rules: FramingRules,
  ) {}

  /** Whether the fingerprints say where to look. Where they do not, a probe is only a shot in the dark. */
  hasLead(range: SearchRange): boolean {
    if (!this.survey || range.target !== this.lastTarget) return true;
    if (this.fruitlessProbes >= MAX_FRUITLESS_PROBES) return false;
    const gaps = this.gapsIn(range);
    return gaps.length === 1 || gaps.some((gap) => gap.difference > 0);
  }

  /** Reads one probe, or the survey, and places the blocks that it shows. False if nothing is left to probe. */
  async step(range: SearchRange, job: Job): Promise<boolean> {
    const { before, target } = range;
    const start = before.start!;
    const isFirstStep = target !== this.lastTarget;
    const own = this.probes.find((probe) => probe.start <= start && start <= probe.end);
    if (!own) await this.probeFromHead(before, job);
    // Small tables come in runs.
    else if (isFirstStep && own.continues && own.end - start < PROBE_SIZE / 2 && this.gapAfter(own))
      await this.probeGap(this.gapAfter(own)!, job, true);
    else if (!this.survey) await this.readSurvey(job);
    else {
      const gap = this.choose(range);
      if (!gap) return false;
      // A probe that ends just after a head has seen too little of that block.
      await this.probeGap(gap, job, !gap.left.last && gap.left.heads.length === 1);
    }
    if (isFirstStep) this.fruitlessProbes = 0;
    this.lastTarget = target;
    return true;
  }

  /**
   * No probe can tell which of several appended archives it is in. But they would repeat each other's fingerprints,
   * so this asks for two long stretches that each look like no other part of the file.
   */
  get rulesOutRepeats(): boolean {
    const prints = (this.survey ?? []).map((probe, at) => (at === 0 ? probe.last : probe.first));
    const alike = (a: number, b: number): boolean => contentDifference(prints[a], prints[b]) < MAX_DRIFT;
    let unique = 0;
    for (let first = 0, end = 1; first < prints.length; first = end++) {
      while (end < prints.length && alike(end - 1, end)) end++;
      const isRepeated = prints.some((_, other) => (other < first || other >= end) && alike(first, other));
      if (end - first > 1 && prints[first] && !isRepeated) unique++;
    }
    return unique >= 2;
  }

  private choose(range: SearchRange): Gap | undefined {
    const gaps = this.gapsIn(range);
    const { latest } = this;
    const leads = gaps.filter(({ difference }) => difference > 0);
    if (leads.length === 0) return gaps.toSorted((a, b) => b.end - b.left.end - (a.end - a.left.end))[0];
    const beside = leads.filter(({ left, end }) => left === latest || end === latest?.start);
    const candidates = beside.length > 0 ? beside : leads;
    const largest = candidates.reduce((most, { difference }) => Math.max(most, difference), 0);
    const strong = candidates.filter(({ difference }) => difference >= largest / 3);
    const { before, target, after } = range;
    const unplaced = (after?.index ?? this.map.blocks.length) - before.index - 1;
    const share = unplaced === 1 ? 0.5 : (target.index - before.index - 1) / (unplaced - 1);
    // With a lead for each head, the target's rank says which. With fewer, it suggests a position.
    if (strong.length >= unplaced) return strong[Math.round(share * (strong.length - 1))];
    const guess = before.start! + share * ((after?.start ?? this.size) - before.start!);
    const distance = ({ left, end }: Gap): number => Math.max(left.end - guess, guess - end);
    return strong.reduce((best, gap) => (distance(gap) < distance(best) ? gap : best));
  }

  private gapsIn({ before, after }: SearchRange): Gap[] {
    // The walk has met no head up to where it is.
    const from = Math.max(before.start!, before.walk?.position ?? 0);
    const to = after?.start ?? this.size;
    return this.probes.flatMap((probe) => {
      const gap = probe.end < to ? this.gapAfter(probe) : undefined;
      return gap && gap.end > from ? { ...gap, end: Math.min(gap.end, to) } : [];
    });
  }

  private gapAfter(left: Probe): Gap | undefined {
    const right = this.probes[this.indexAfter(left.start)];
    const end = right?.start ?? this.size;
    return end > left.end ? { left, end, difference: differenceOf(left.last, right?.first) } : undefined;
  }

  private async probeFromHead(block: Block, job: Job): Promise<void> {
    const start = block.start!;
    const limit = this.probes[this.indexAfter(start)]?.start ?? this.size;
    const window = await this.read(start, PROBE_SIZE, job);
    this.add(window, window.fromHead(start, limit), start, limit, block.provisional);
  }

  private async probeGap({ left, end }: Gap, job: Job, fromLeft = false): Promise<void> {
    const width = end - left.end;
    if (left.continues && (fromLeft || width < 2 * PROBE_SIZE)) {
      const window = await this.read(left.end, Math.min(width + 4 * BLOCK_HEAD, PROBE_SIZE), job);
      return this.add(window, window.fromLength(left.end, end), left.end, end);
    }
    const offset = Math.max(0, end - Math.max(PROBE_SIZE, Math.floor((width + PROBE_SIZE) / 2)));
    const window = await this.read(offset, PROBE_SIZE + 4 * BLOCK_HEAD, job);
    const probe = window.fromAnywhere(end);
    // With no framing to go on from, a second look at what is left would show no more.
    this.add(window, width <= PROBE_SIZE ? { ...probe, start: left.end } : probe, left.end, end);
  }

  private async readSurvey(job: Job): Promise<void> {
    const from = this.probes.at(-1)!.end;
    const count = Math.min(SURVEY_PROBES - 1, Math.floor((this.size - from) / (2 * PROBE_SIZE)));
    const offsets = Array.from(
      { length: count },
      (_, at) => from + Math.floor(((this.size - from) * (at + 1)) / count) - PROBE_SIZE,
    );
    const windows = await Promise.all(offsets.map((offset) => this.read(offset, PROBE_SIZE, job)));
    for (const window of windows) {
      const probe = window.fromAnywhere(this.size);
      this.add(window, probe, this.probes.at(-1)!.end, this.size);
    }
    this.survey = this.probes.slice(-count - 1);
    this.latest = undefined;
  }

  private async read(offset: number, length: number, job: Job): Promise<FramingWindow> {
    return new FramingWindow(await readAt(this.source, offset, length, job.signal), offset, this.rules);
  }

  /** Keeps the part of a probe that lies in its gap, and places its heads. */
  private add(window: FramingWindow, probe: Probe, from: number, to: number, provisional = true): void {
    const start = Math.max(from, Math.min(probe.start, to - 1));
    const end = Math.max(start + 1, Math.min(probe.end, to));
    const kept = { ...probe, start, end, continues: probe.continues && end === probe.end };
    this.probes.splice(this.indexAfter(start), 0, kept);
    this.latest = probe.heads.length === 0 ? kept : undefined;
    this.fruitlessProbes = probe.heads.length === 0 ? this.fruitlessProbes + 1 : 0;
    for (const head of probe.heads) this.map.place(head.block, head.start, 'search', provisional);
    if (window.sawSecondArchive || (probe.heads.length > 0 && !this.map.isInOrder)) this.map.distrustSearch();
  }

  /** Of the first probe that starts after this position. */
  private indexAfter(position: number): number {
    return partitionPoint(this.probes, ({ start }) => start <= position);
  }
}
