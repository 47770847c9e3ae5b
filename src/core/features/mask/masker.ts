import { DumpError } from '../../base/errors.ts';
import type { Cell } from '../../rows/row.ts';
import { isWithin, mapArray, mapJson, type JsonPath } from './containers.ts';
import { Fingerprint, FingerprintTable, MAX_TAG } from './fingerprints.ts';
import { ANY_TEXT, generate, GENERATORS, type KeyedHash, type Shape } from './masks.ts';
import { Originals } from './originals.ts';
import type { ColumnPlan } from './plan.ts';
import type { Mask } from './rules.ts';

const MAX_ATTEMPTS = 100;

/** A mask where it is applied. */
interface Use {
  mask: Mask;
  shape: Shape;
  ignoresCase?: boolean;
}

/** What one pass does with the values in a cell. */
interface Visitor {
  masked(value: string, use: Use): string;
  scrubbed(text: string): string;
  copied(text: string): void;
  /** Hears of the mask of a path in JSON, each time that the path finds a value. */
  reached?(mask: Mask): void;
}

/** The values of one mask that cannot have their usual result, because another value of a unique column has it. */
class Collisions {
  readonly attempts = new Map<string, number>();
  /** A seed for each unique column, which keeps their values apart in the tables below. */
  private readonly columns = new Map<ColumnPlan, number>();
  private readonly values = new FingerprintTable();
  private readonly results = new FingerprintTable();
  private readonly fingerprint = new Fingerprint();

  constructor(plans: readonly ColumnPlan[]) {
    for (const plan of plans) this.columns.set(plan, this.columns.size + 1);
  }

  settle(plan: ColumnPlan, value: string, resultOf: (attempt: number) => string): void {
    const seed = this.columns.get(plan)!;
    // An index on lower() counts results that differ only in case as one.
    const print = (column: number, result: string): Fingerprint =>
      this.fingerprint.reset(column).addAll(result.toLowerCase());
    if (this.attempts.has(value) || !this.values.add(this.fingerprint.reset(seed).addAll(value))) return;
    if (this.results.add(print(seed, resultOf(0)))) return;
    // The value gets the new result wherever it stands, so that must be free in every unique column.
    const seeds = [...this.columns.values()];
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const result = resultOf(attempt);
      if (seeds.some((column) => this.results.get(print(column, result)))) continue;
      for (const column of seeds) this.results.add(print(column, result));
      // A slice would keep the whole batch alive.
      this.attempts.set([...value].join(''), attempt);
      return;
    }
    throw new DumpError('limit', `${plan.mask.name} has too few values to keep ${plan.name} unique.`);
  }
}

function familyOf({ name, amount }: Mask): string {
  return amount === undefined ? name : `${name} ${amount}`;
}

/** Masks cells, once its learners have seen every cell of their columns. */
export class Masker {
  readonly originals = new Originals();
  /** The masks of those paths in JSON that have found a value. */
  readonly reached = new Set<Mask>();
  /** By the tag of an original, less one: how `scrub` masks it. */
  private readonly uses: Use[] = [];
  private readonly tags = new Map<Mask, Map<Shape, number>>();
  private readonly collisions = new Map<string, Collisions>();
  private readonly isOriginal = (text: string): boolean => !!this.originals.find(text);

  constructor(
    plans: readonly ColumnPlan[],
    private readonly hash: KeyedHash,
  ) {
    const unique = plans.filter(({ isUnique, mask }) => isUnique && GENERATORS[mask.name]);
    for (const family of new Set(unique.map(({ mask }) => familyOf(mask))))
      this.collisions.set(family, new Collisions(unique.filter(({ mask }) => familyOf(mask) === family)));
  }

  /**
   * What a pass over the column remembers: its originals, and which of its results collide. Nothing if there is
   * neither. Results that must avoid all originals are known only in a second pass.
   */
  learner(plan: ColumnPlan, pass: 1 | 2): ((cell: string) => void) | undefined {
    const masks = plan.mask.paths?.map(({ mask }) => mask) ?? [plan.mask];
    const collects = pass === 1 && masks.some(({ name }) => GENERATORS[name]?.identifies);
    const settles = plan.isUnique && pass === (GENERATORS[plan.mask.name]?.resemblesOriginals ? 2 : 1);
    const collisions = settles ? this.collisions.get(familyOf(plan.mask)) : undefined;
    if (!collects && !collisions) return undefined;
    return walker(plan, {
      masked: (cell, use) => {
        const value = identityOf(cell, use);
        if (collects && GENERATORS[use.mask.name]!.identifies?.(value, use.shape))
          this.originals.add(value.trim(), this.tagOf(use));
        collisions?.settle(plan, value, (attempt) =>
          generate(use, value, attempt, this.hash, this.isOriginal),
        );
        return cell;
      },
      scrubbed: (text) => text,
      copied: () => undefined,
    });
  }

  /** `onLeak` hears of each original that stays in the cell. */
  masker(plan: ColumnPlan, onLeak: () => void): (cell: string) => Cell {
    const { originals } = this;
    if (plan.fixed !== undefined) return () => plan.fixed!;
    return walker(plan, {
      masked: (value, use) => this.masked(value, use),
      scrubbed: (text) => {
        const scrubbed = originals.replaceIn(text, (original, tag) =>
          this.masked(original, this.uses[tag - 1]!),
        );
        if (originals.isEscapedIn(scrubbed)) onLeak();
        const { maxLength } = plan.shape;
        return scrubbed.length > maxLength ? [...scrubbed].slice(0, maxLength).join('') : scrubbed;
      },
      copied: (text) => void (originals.isIn(text) && onLeak()),
      reached: (mask) => this.reached.add(mask),
    });
  }

  private masked(cell: string, use: Use): string {
    const value = identityOf(cell, use);
    const attempt = this.collisions.get(familyOf(use.mask))?.attempts.get(value);
    return generate(use, value, attempt ?? 0, this.hash, this.isOriginal);
  }

  private tagOf(use: Use): number {
    const { mask, shape } = use;
    const byShape = this.tags.get(mask) ?? new Map<Shape, number>();
    let tag = byShape.get(shape);
    if (tag !== undefined) return tag;
    const isAlike = (other: Use): boolean => other.mask.name === mask.name && other.shape.kind === shape.kind;
    tag =
      1 +
      this.uses.findIndex(
        (other) =>
          isAlike(other) &&
          other.shape.maxLength === shape.maxLength &&
          other.ignoresCase === use.ignoresCase,
      );
    tag ||= this.uses.length < MAX_TAG ? this.uses.push(use) : 1 + Math.max(0, this.uses.findIndex(isAlike));
    this.tags.set(mask, byShape.set(shape, tag));
    return tag;
  }
}

/** One spelling for all that a key counts as equal. */
function identityOf(value: string, { shape, ignoresCase }: Use): string {
  const trimmed = shape.isPadded ? value.trimEnd() : value;
  return ignoresCase ? trimmed.toLowerCase() : trimmed;
}

/** Takes a cell apart as its type and its rule say, and puts it together from what the visitor gives. */
function walker(plan: ColumnPlan, visitor: Visitor): (cell: string) => string {
  const { mask, type } = plan;
  const isJson = mask.name === 'paths' || /^jsonb?$/.test(type?.name ?? '');
  const element = isJson
    ? jsonWalker(plan, visitor)
    : (value: string): string =>
        mask.name === 'scrub' ? visitor.scrubbed(value) : visitor.masked(value, plan);
  return type?.dimensions ? (cell) => mapArray(cell, element) : element;
}

function jsonWalker({ mask: whole, name }: ColumnPlan, visitor: Visitor): (json: string) => string {
  const paths = (whole.paths ?? [{ path: [], mask: whole }]).toSorted(
    (a, b) => b.path.length - a.path.length,
  );
  const maskAt = (place: JsonPath): Mask | undefined => paths.find(({ path }) => isWithin(place, path))?.mask;
  const untouched = (text: string, mask: Mask | undefined): string => {
    if (mask?.name === 'scrub') return visitor.scrubbed(text);
    if (mask?.name !== 'keep') visitor.copied(text);
    return text;
  };
  return (json) => {
    try {
      return mapJson(json, {
        replace(place) {
          const mask = maskAt(place);
          if (mask) visitor.reached?.(mask);
          return mask?.name === 'erase'
            ? 'null'
            : mask?.name === 'constant'
              ? JSON.stringify(mask.value)
              : undefined;
        },
        scalar(value, place) {
          const mask = maskAt(place);
          return mask && GENERATORS[mask.name]
            ? visitor.masked(value, { mask, shape: ANY_TEXT })
            : untouched(value, mask);
        },
        key: (key, place) => untouched(key, maskAt(place)),
      });
    } catch (error) {
      // The message of a SyntaxError quotes the value.
      throw error instanceof SyntaxError
        ? new DumpError('corrupt', `${name} has a value that is not JSON.`)
        : error;
    }
  };
}
