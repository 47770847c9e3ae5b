import type { Archive, LargeObject } from '../../archive/archive.ts';
import type { Dump } from '../../archive/dump.ts';
import type { Entry } from '../../archive/entry.ts';
import { concat, copyOf, NO_BYTES } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { drain, type ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { countByte } from '../../codec/byte-sums.ts';
import { LF } from '../../rows/copy-text.ts';
import { RowScan } from '../../rows/scan.ts';
import { canBeDerived, DerivedArchive, derivedScript, type Contents } from '../../script/derived-archive.ts';
import { rootOf } from '../../script/family.ts';
import type { ScriptOptions } from '../../script/options.ts';
import { withoutPasswords } from '../../sql/secrets.ts';
import { ArchiveWriter, type ArchiveOutput } from '../repair/archive-writer.ts';
import { subsetContents } from '../subset/schema-script.ts';
import { loadWhole } from '../subset/subset.ts';
import { transformBatch, type CellAction } from './batches.ts';
import { Masker } from './masker.ts';
import type { KeyedHash } from './masks.ts';
import { MAX_LENGTH, MIN_LENGTH, textOfBytes } from './originals.ts';
import { changesValues, planMasks, type MaskPlan } from './plan.ts';
import type { Rules } from './rules.ts';
import { SubsetPlan } from './subset-rules.ts';

const CHECK_LIMITS = `That does not prove it anonymous. The check cannot find names, values under ${MIN_LENGTH} or over ${MAX_LENGTH} characters, values that are spelled otherwise, compressed or encoded, or personal data that no masked column holds.`;

const LARGE_OBJECTS = 'large objects';
const DEFINITION = 'the definition of';
/** Enough of a piece to hold the start of an original that ends in the next. */
const OVERLAP = 3 * MAX_LENGTH;

/** Matches rules to a loaded dump, and refuses those that cannot work. It reads no rows. */
export function planCopy(archive: Archive, rules: Rules): { plan: MaskPlan; subsetPlan?: SubsetPlan } {
  const subsetPlan = rules.subset && new SubsetPlan(archive, rules.subset);
  return { plan: planMasks(archive, rules, subsetPlan?.keys), subsetPlan };
}

/** A masked copy of a dump, ready to be written. No row with an original in it ever reaches the output. */
export class SafeCopy {
  /** How many values hold an original, by where they are. */
  private readonly leaks = new Map<string, number>();
  private readonly rowCounts = new Map<Entry, number>();
  private readonly archive: Archive;

  private constructor(
    private readonly dump: Dump,
    private readonly rules: Rules,
    private readonly plan: MaskPlan,
    private readonly masker: Masker,
    private readonly unmasked: Contents,
  ) {
    this.archive = dump.archive;
  }

  /** Checks the rules, and then reads the identifying and unique columns of all rows, also those outside a subset. */
  static async prepare(
    dump: Dump,
    rules: Rules,
    { hash, timeZone }: { hash: KeyedHash; timeZone?: string },
    job: Job,
  ): Promise<SafeCopy> {
    const { archive } = dump;
    await loadWhole(archive, job);
    if (!dump.written && archive.notices.some(({ code }) => code === 'rows-changed')) {
      throw new DumpError(
        'unsupported',
        'This script has statements that change rows, and those cannot be masked.',
        {
          hint: 'Load it into a database, and mask a dump of that.',
        },
      );
    }
    const { plan, subsetPlan } = planCopy(archive, rules);
    for (const notice of plan.notices) job.onNotice?.(notice);
    const subset = await subsetPlan?.find(timeZone, job);
    const contents = subset ? subsetContents(subset, true, job) : wholeContents(archive);
    const copy = new SafeCopy(dump, rules, plan, new Masker(plan.all, hash), contents);
    for (const pass of [1, 2] as const) await copy.learn(pass, job);
    return copy;
  }

  /** What was done and what it proves, for people, once the copy is written. */
  summary(): string[] {
    const plans = this.plan.all;
    const named = (some: typeof plans): number =>
      new Set(some.map(({ table, column }) => `${rootOf(table).id} ${column.name}`)).size;
    const masked = named(plans.filter(({ mask }) => changesValues(mask)));
    const kept = named(plans.filter(({ mask }) => mask.name === 'keep'));
    const rows = [...this.rowCounts.values()].reduce((sum, count) => sum + count, 0);
    const except = kept > 0 ? `, unless in the ${plural(kept, 'column')} with "keep"` : '';
    const filled = plans.filter(({ table }) => table.data.some((entry) => this.rowCounts.get(entry)));
    const idle = filled.flatMap(({ mask }) =>
      (mask.paths ?? []).filter(({ path, mask }) => path.length > 0 && !this.masker.reached.has(mask)),
    );
    return [
      ...new Set(
        idle.map(({ text, mask }) => `The path ${text} in line ${mask.line} of the rules found no value.`),
      ),
      `The copy has ${plural(rows, 'row')}, with ${plural(masked, 'column')} masked.`,
      this.masker.originals.isEmpty
        ? 'Nothing was checked for leaks, as no email, phone or hash column has a value to look for.'
        : `No original of an email, phone or hash column was found in it${except}. ${CHECK_LIMITS}`,
    ];
  }

  /** A custom archive with offsets. */
  async writeArchive(output: ArchiveOutput, job: Job): Promise<void> {
    const databases = [...new Set(this.unmasked.entries.flatMap(({ database }) => database ?? []))];
    if (databases.length > 1) {
      throw new DumpError(
        'ambiguous',
        `An archive holds one database, and this dump has ${databases.length}.`,
        {
          candidates: databases,
          hint: 'Pick one with --database, or write SQL.',
        },
      );
    }
    try {
      const derived = await DerivedArchive.of(this.archive, this.contents(job), job);
      const plan = { entries: [...derived.entries], flawed: new Map<never, never>(), losses: [] };
      await new ArchiveWriter(derived, plan, output).write({ signal: job.signal });
      await this.checkWrappers(job);
    } catch (error) {
      throw await this.withAllLeaks(error, job);
    }
  }

  /** SQL. Where output cannot be taken back, call `check` first. */
  async *script(options: ScriptOptions, job: Job): ByteStream {
    try {
      yield* derivedScript(this.archive, this.contents(job), options, job);
      await this.checkWrappers(job);
    } catch (error) {
      throw await this.withAllLeaks(error, job);
    }
  }

  /** Does all but write, and fails if an original would be in the copy. */
  async check(job: Job): Promise<void> {
    const { entries, oids } = this.unmasked;
    this.leaks.clear();
    this.checkDefinitions();
    for (const entry of entries) {
      if (entry.type === 'TABLE DATA') await drain(this.rows(entry, job));
      if (entry.type !== 'BLOBS' || this.rules.largeObjects === 'erase') continue;
      for await (const object of this.archive.largeObjects(entry, job))
        if (oids?.has(object.oid) ?? true) await drain(this.objectBytes(object, job));
    }
    this.refuseLeaks();
  }

  private async learn(pass: 1 | 2, job: Job): Promise<void> {
    const onProgress: Job['onProgress'] = (progress) =>
      job.onProgress?.({ ...progress, task: progress.task.replace(/^Reading/, 'Finding the originals in') });
    for (const entry of this.archive.entries.filter(({ type }) => type === 'TABLE DATA')) {
      const plans = this.plan.columns.get(catalogOf(this.archive).tableOf(entry)!);
      const learners = new Map(
        [...(plans ?? [])].map(([name, plan]) => [name, this.masker.learner(plan, pass)]),
      );
      if (![...learners.values()].some(Boolean)) continue;
      const scan = new RowScan(this.archive, entry, { ...job, onProgress, ahead: true, keepsNothing: true });
      for await (const { bytes, columns } of scan.batches()) {
        const actions = columns.map(({ name }) => {
          const learn = learners.get(name);
          return learn && { change: (cell: string) => void learn(cell) };
        });
        transformBatch(bytes, actions, this.masker.originals);
        await yieldToForeground(job);
      }
    }
  }

  /** The masked contents, which fail before they give a piece that holds an original. */
  private contents(job: Job): Contents {
    this.checkDefinitions();
    this.refuseLeaks();
    return {
      ...this.unmasked,
      rows: (entry) => this.guarded(this.rows(entry, job)),
      objectBytes: (object) => this.guarded(this.objectBytes(object, job)),
      rewriteSql: (sql, { standardStrings }) => withoutPasswords(sql, standardStrings),
    };
  }

  private async *guarded<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
    for await (const item of items) {
      this.refuseLeaks();
      yield item;
    }
  }

  private async *rows(entry: Entry, job: Job): ReturnType<Contents['rows']> {
    const table = catalogOf(this.archive).tableOf(entry)!;
    let actions: (CellAction | undefined)[] | undefined;
    let rows = 0;
    for await (const { bytes, columns } of this.unmasked.rows(entry, job)) {
      this.rowCounts.set(entry, (rows += countByte(bytes, LF)));
      actions ??= columns.map((column) => this.actionFor(table, column));
      // A writer may hand the memory of a piece back to the decoder, which other batches share.
      yield { bytes: transformBatch(bytes, actions, this.masker.originals) ?? copyOf(bytes), columns };
      await yieldToForeground(job);
    }
  }

  private actionFor(table: Table, { name, type }: Column): CellAction | undefined {
    const { originals } = this.masker;
    const plan = this.plan.columns.get(table)?.get(name);
    const onLeak = (): void => this.countLeak(`${rootOf(table).qualifiedName}.${name}`);
    if (plan && changesValues(plan.mask)) return { change: this.masker.masker(plan, onLeak) };
    if (plan?.mask.name === 'keep' || originals.isEmpty) return undefined;
    const base = catalogOf(this.archive).baseType(type, table);
    const { category } = base;
    if (category === 'boolean' || category === 'date' || category === 'timestamp') return undefined;
    if (category === 'number' ? !originals.hasNumbers : base.name === 'uuid' && !originals.hasHex)
      return undefined;
    return { onLeak };
  }

  private async *objectBytes({ data }: LargeObject, job: Job): ByteStream {
    const { originals } = this.masker;
    const { largeObjects } = this.rules;
    if (largeObjects === 'erase') return;
    let isChecked = largeObjects !== 'accept' && !originals.isEmpty;
    let tail = NO_BYTES;
    for await (const piece of data.bytes(job)) {
      const window = isChecked ? concat([tail, piece]) : NO_BYTES;
      if (isChecked && originals.isIn(textOfBytes(window))) {
        this.countLeak(LARGE_OBJECTS);
        isChecked = false;
      }
      tail = window.subarray(-OVERLAP);
      yield piece;
    }
  }

  private checkDefinitions(): void {
    const { originals } = this.masker;
    if (originals.isEmpty || this.rules.definitions === 'accept') return;
    for (const entry of this.unmasked.entries) {
      const sql = withoutPasswords(entry.text('sql'), entry.standardStrings).replaceAll("''", "'");
      const name = originals.isIn(entry.qualifiedName) ? `number ${entry.id}` : entry.qualifiedName;
      if (originals.isIn(`${sql} ${entry.qualifiedName} ${entry.text('owner')}`))
        this.countLeak(`${DEFINITION} ${entry.type} ${name}`);
    }
  }

  /** A gzip or zip around the dump has its checksum at the end. */
  private async checkWrappers(job: Job): Promise<void> {
    const [damage] = await this.dump.checkWrappers(Infinity, job);
    if (damage) throw damage;
  }

  private countLeak(place: string): void {
    this.leaks.set(place, (this.leaks.get(place) ?? 0) + 1);
  }

  private refuseLeaks(): void {
    if (this.leaks.size === 0) return;
    throw new DumpError('leak', 'Originals of masked columns would be in the copy, so none was made.', {
      candidates: [...this.leaks].map(
        ([place, count]) => `${place}: ${plural(count, place === LARGE_OBJECTS ? 'object' : 'value')}`,
      ),
      hint: [...new Set([...this.leaks.keys()].map(adviceFor))].join(' '),
    });
  }

  /** Writing stops at the first leak, and the user needs to know of them all. */
  private async withAllLeaks(error: unknown, job: Job): Promise<unknown> {
    if (error instanceof DumpError && error.code === 'leak') await this.check(job);
    return error;
  }
}

function adviceFor(place: string): string {
  if (place === LARGE_OBJECTS) return 'Set "largeObjects: erase", or "accept".';
  if (place.startsWith(DEFINITION)) return 'To allow it in definitions, set "definitions: accept".';
  return 'Give each column scrub or, where that is not enough, erase; or accept it with keep.';
}

function wholeContents(archive: Archive): Contents {
  return {
    entries: archive.entries.filter(canBeDerived),
    rows: (entry, job) => new RowScan(archive, entry, { ...job, ahead: true, keepsNothing: true }).batches(),
  };
}
