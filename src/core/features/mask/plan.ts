import type { Archive } from '../../archive/archive.ts';
import { toRaw, toUtf8 } from '../../base/bytes.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { BaseType, Column, Table } from '../../catalog/model.ts';
import { append } from '../../base/lists.ts';
import { lineage } from '../../catalog/relations.ts';
import { toField } from '../../rows/copy-text.ts';
import { columnsOf, findColumns } from '../../rows/named-columns.ts';
import { rootOf, withPartitions } from '../../script/family.ts';
import type { SubsetKey } from '../subset/added-keys.ts';
import { formOf } from '../verify/value-forms.ts';
import { checksOn, isNullable, isPartitionKey, uniquenessOf } from './constraints.ts';
import { canScrub, GENERATORS, shapeOf, type Shape } from './masks.ts';
import { atRule, RuleError, type Mask, type Rules } from './rules.ts';

/** What is done to one column of one table. */
export interface ColumnPlan {
  table: Table;
  column: Column & { isDomain?: boolean };
  /** As `schema.table.column`. */
  name: string;
  mask: Mask;
  type: BaseType | undefined;
  shape: Shape;
  isUnique: boolean;
  /** A key of `citext`, whose two ends may differ in case. */
  ignoresCase?: boolean;
  /** What `erase` or a constant writes. */
  fixed?: string | null;
}

export interface MaskPlan {
  /** By table, and by the name of the column. */
  columns: Map<Table, Map<string, ColumnPlan>>;
  all: ColumnPlan[];
  notices: Notice[];
}

const MAX_NAMED = 20;
const EMPTY: Partial<Record<BaseType['category'], string>> = { array: '{}', json: '{}', bytes: '\\x' };

export function changesValues({ name }: Mask): boolean {
  return name !== 'keep' && name !== 'copy';
}

/** Matches rules to columns. What cannot work is an error here, before any row is read. */
export function planMasks(archive: Archive, rules: Rules, addedKeys: readonly SubsetKey[] = []): MaskPlan {
  const planner = new Planner(archive);
  const named = rules.columns.flatMap((rule) =>
    atRule(rule, () => findColumns(archive, rule.name)).map((found) => ({ ...found, rule })),
  );
  // The rule of a partition comes after that of its parent, and so wins.
  const depth = (table: Table): number => lineage(table, ({ parents }) => parents).size;
  const seen = new Set<string>();
  for (const { table, column, rule } of named.sort((a, b) => depth(a.table) - depth(b.table))) {
    if (seen.has(`${table.id} ${column}`)) throw new RuleError(rule, `${rule.name} has a rule already.`);
    seen.add(`${table.id} ${column}`);
    for (const member of [table, ...table.descendants]) planner.assign(member, column, rule.mask);
  }
  planner.followKeys([...catalogOf(archive).tables.flatMap((table) => table.foreignKeys), ...addedKeys]);
  const plans = [...planner.columns.values()].flatMap((columns) => [...columns.values()]);
  for (const plan of plans) planner.check(plan);
  if (rules.strict) planner.demandAll(rules);
  return { columns: planner.columns, all: plans, notices: checkNotices(archive, plans) };
}

function isSame(a: Mask, b: Mask): boolean {
  return a.name === b.name && a.amount === b.amount && a.value === b.value;
}

class Planner {
  readonly columns: MaskPlan['columns'] = new Map();

  constructor(private readonly archive: Archive) {}

  assign(table: Table, name: string, mask: Mask): ColumnPlan | undefined {
    const column = columnsOf(table).find((one) => one.name === name);
    if (!column) return undefined;
    const type = column.type === undefined ? undefined : catalogOf(this.archive).baseType(column.type, table);
    const plan: ColumnPlan = {
      table,
      column: { ...column, isDomain: type?.domain },
      name: `${table.qualifiedName}.${name}`,
      mask,
      type,
      shape: shapeOf(type),
      isUnique: changesValues(mask) && uniquenessOf(table, name).isUnique,
    };
    this.columns.set(table, (this.columns.get(table) ?? new Map<string, ColumnPlan>()).set(name, plan));
    return plan;
  }

  /** Both ends of a key must change alike, or its rows would no longer find each other. */
  followKeys(keys: readonly SubsetKey[]): void {
    const pairs = keys.flatMap((key) =>
      key.target
        ? withPartitions(key.table).flatMap((table) =>
            key.columns.map((column, at) => ({
              key,
              from: (): ColumnPlan | undefined => this.columns.get(table)?.get(column),
              to: (): ColumnPlan | undefined => this.columns.get(key.target!)?.get(key.targetColumns[at]!),
              carry: (mask: Mask): boolean => !!this.assign(table, column, mask),
            })),
          )
        : [],
    );
    for (let changed = true; changed;) {
      changed = false;
      for (const pair of pairs) {
        const [from, to] = [pair.from(), pair.to()];
        if (!to || !changesValues(to.mask)) continue;
        if (pair.key.when?.length && !from)
          throw new RuleError(
            to.mask,
            `Only some rows of ${pair.key.table.qualifiedName} refer to ${to.name}, so this mask cannot carry to them.`,
          );
        if (!from) changed = pair.carry(to.mask) || changed;
        else if (isSame(from.mask, to.mask)) changed = shareShape(from, to) || changed;
      }
    }
    for (const { key, ...pair } of pairs) {
      const [from, to] = [pair.from(), pair.to()];
      if (!from || key.when?.length || from.mask.name === 'erase') continue;
      if (to && changesValues(to.mask) ? isSame(from.mask, to.mask) : !changesValues(from.mask)) continue;
      const hint = `Give the rule to the column of ${key.targetName}, from which it carries to this one.`;
      throw new RuleError(
        from.mask,
        `${from.name} refers to ${key.targetName}, and the two would no longer match.`,
        { hint },
      );
    }
  }

  check(plan: ColumnPlan): void {
    const { table, column, name, mask, type, shape } = plan;
    if (!changesValues(mask)) return;
    const refuse = (reason: string, hint?: string): never => {
      throw new RuleError(mask, `${mask.name} cannot mask ${name}: ${reason}.`, { hint });
    };
    const wrongType = (): never => refuse(`its type is ${column.type}`);
    if (isPartitionKey(table, column.name))
      refuse('it is a partition key, and rows would land in the wrong partition');
    const generator = GENERATORS[mask.name];
    const isJson = !type || /^jsonb?$/.test(type.name);
    if (generator) {
      if (!generator.kinds.includes(shape.kind) && type) wrongType();
      if (shape.maxLength < (generator.minLength ?? 0))
        refuse(`it needs room for ${generator.minLength} characters`);
    } else if (mask.name === 'paths') {
      if (!isJson) wrongType();
    } else if (mask.name === 'scrub') {
      if (!canScrub(type)) wrongType();
    } else {
      plan.fixed = mask.name === 'erase' ? this.erased(plan, refuse) : constantOf(plan, refuse);
      const clashes = plan.fixed !== null || uniquenessOf(table, column.name).nullsClash;
      if (plan.isUnique && clashes) refuse('it is unique, and all rows would get one value', 'Use hash.');
      if (plan.fixed !== null && table.foreignKeys.some((key) => key.columns.includes(column.name)))
        refuse('it refers to another table, and may not be NULL');
    }
  }

  demandAll(rules: Rules): void {
    const lacking = catalogOf(this.archive).tables.flatMap((table) =>
      table.data.length === 0
        ? []
        : columnsOf(table).flatMap(({ name }) =>
            this.columns.get(table)?.has(name) ? [] : `${rootOf(table).qualifiedName}.${name}`,
          ),
    );
    if (!rules.largeObjects && this.archive.entries.some(({ type }) => type === 'BLOBS'))
      lacking.push('largeObjects');
    const candidates = [...new Set(lacking)];
    if (candidates.length === 0) return;
    throw new DumpError(
      'usage',
      `The rules are strict, and have none for ${plural(candidates.length, 'column')}.`,
      {
        candidates,
        hint: 'Give each a mask, or "copy" to take it as it is.',
      },
    );
  }

  private erased(
    { table, column, type, shape }: ColumnPlan,
    refuse: (reason: string, hint: string) => never,
  ): string | null {
    if (isNullable(this.archive, table, column)) return null;
    const isText = shape.kind === 'text' || /(^|\.)(tsvector|hstore)$/.test(type!.name);
    const empty = (type && EMPTY[type.category]) ?? (isText ? '' : undefined);
    return (
      empty ?? refuse(`it may not be NULL, and ${column.type} has no empty value`, 'Use { constant: VALUE }.')
    );
  }
}

/** Gives both ends of a key the narrower of their types. False if they had it. */
function shareShape(a: ColumnPlan, b: ColumnPlan): boolean {
  const ignoresCase = [a, b].some((plan) => plan.ignoresCase || plan.type?.name.endsWith('citext'));
  const maxLength = Math.min(a.shape.maxLength, b.shape.maxLength);
  const max = a.shape.max && b.shape.max && (a.shape.max < b.shape.max ? a.shape.max : b.shape.max);
  const stale = [a, b].filter(
    ({ shape, ...plan }) =>
      shape.maxLength !== maxLength || shape.max !== (max ?? shape.max) || !!plan.ignoresCase !== ignoresCase,
  );
  for (const plan of stale)
    Object.assign(plan, { ignoresCase, shape: { ...plan.shape, maxLength, max: max ?? plan.shape.max } });
  return stale.length > 0;
}

function constantOf({ mask, column, type, shape }: ColumnPlan, refuse: (reason: string) => never): string {
  let value = String(mask.value);
  if (type?.category === 'boolean' && /^(true|false)$/.test(value)) value = value[0]!;
  const form = type && formOf(type);
  const isUsual = !form || new RegExp(`^(?:${form.usual})$`).test(toRaw(toUtf8(toField(value))));
  const isLoose =
    (shape.kind === 'decimal' &&
      /^-?\d+(\.\d+)?$/.test(value) &&
      Math.abs(Number(value)) < 10 ** shape.maxDigits) ||
    (type?.category === 'timestamp' &&
      /^\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?$/.test(value) &&
      Date.parse(value) < Infinity);
  if (!isUsual && !isLoose && !form.fits?.(value)) refuse(`"${value}" is not a value of ${column.type}`);
  if (!type?.dimensions && [...value].length > shape.maxLength)
    refuse(`"${value}" is too long for ${column.type}`);
  return value;
}

function checkNotices(archive: Archive, plans: readonly ColumnPlan[]): Notice[] {
  const byCheck = new Map<string, string[]>();
  for (const { table, column, mask } of plans.filter(({ mask }) => changesValues(mask)))
    for (const check of checksOn(archive, table, column))
      append(byCheck, check, `${rootOf(table).qualifiedName}.${column.name} (${mask.name})`);
  return [...byCheck].map(([check, columns]) => ({
    code: 'may-break-check',
    message: `The constraint ${check} may refuse the masked values of ${[...new Set(columns)].slice(0, MAX_NAMED).join(', ')}.`,
  }));
}
