import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument, type Document, type Node } from 'yaml';
import { DumpError, type ErrorDetails } from '../../base/errors.ts';
import { parsePath, type JsonPath } from './containers.ts';

/** The masks that need no argument. `copy` is what a column without a rule gets: it is kept, and checked. */
export const MASK_NAMES = [
  'email',
  'first_name',
  'last_name',
  'name',
  'phone',
  'street',
  'ip',
  'date_shift',
  'noise',
  'hash',
  'lorem',
  'scrub',
  'erase',
  'keep',
  'copy',
] as const;
export type MaskName = (typeof MASK_NAMES)[number];

/** Where something stands in the rules, for errors. */
export interface Placed {
  line: number;
}

export interface Mask extends Placed {
  name: MaskName | 'constant' | 'paths';
  /** The days of `date_shift`, or the share of `noise`. */
  amount?: number;
  /** Of `constant`. */
  value?: string | number | boolean;
  paths?: { text: string; path: JsonPath; mask: Mask }[];
}

export interface Name extends Placed {
  name: string;
}

/** Without `start` and `whole` all rows are copied, and the keys only carry masks. */
export interface SubsetRules {
  start: (Name & { where: string[] })[];
  whole: Name[];
  keys: (Placed & { from: string; to: string; when: string[] })[];
  noFollow: Name[];
}

export interface Rules {
  strict: boolean;
  columns: (Name & { mask: Mask })[];
  /** `keep` is checked for originals, and `accept` is not. */
  largeObjects?: 'erase' | 'keep' | 'accept';
  definitions?: 'keep' | 'accept';
  subset?: SubsetRules;
}

export class RuleError extends DumpError {
  constructor(
    readonly place: Placed,
    readonly reason: string,
    details?: ErrorDetails,
  ) {
    super('usage', `Line ${place.line} of the rules: ${reason}`, details);
  }
}

/** Runs a lookup for a rule, and gives its errors the rule's line. */
export function atRule<T>(place: Placed, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw placed(place, error);
  }
}

export function placed(place: Placed, error: unknown): unknown {
  const isOfRule = error instanceof DumpError && ['usage', 'not-found', 'ambiguous'].includes(error.code);
  return isOfRule ? new RuleError(place, error.message, error.details) : error;
}

/** Reads a rules file, in YAML or JSON. media/mask-rules.schema.json describes the same for editors. */
export function parseRules(text: string): Rules {
  const lines = new LineCounter();
  const document = parseDocument(withQuotes(text), { lineCounter: lines, prettyErrors: false });
  const [fault] = document.errors;
  if (fault) throw new RuleError(lines.linePos(fault.pos[0]), `${fault.message}.`);
  return new RulesReader(document, lines).rules();
}

/**
 * Inside braces, YAML ends a bare text at a comma or a bracket. People write `{ where: id in (2, 4) }` and
 * `{ $.phones[*]: phone }` all the same, so those get the quotes that they lack.
 */
function withQuotes(yaml: string): string {
  const inParentheses = String.raw`[([](?:'[^'\n]*'|[^()[\]'\n]|[([](?:'[^'\n]*'|[^()[\]'\n]|\([^()\n]*\))*[)\]])*[)\]]`;
  const value = String.raw`(?:'[^'\n]*'|${inParentheses}|[^,{}()[\]'\n#])+(?=[,}]|$)`;
  const texts = new RegExp(
    String.raw`([{,]\s*(?:(?:where|when|from|to): +(?=[\w(])|(?=\$)))(\$[^\s:]*(?=:)|${value})`,
    'gm',
  );
  return yaml.replace(texts, (all, before: string, text: string) =>
    /[,[{:]/.test(text) ? before + JSON.stringify(text.trimEnd()) : all,
  );
}

class RulesReader {
  constructor(
    private readonly document: Document,
    private readonly lines: LineCounter,
  ) {}

  rules(): Rules {
    const root = this.document.contents;
    const fields = this.fields(root, [
      '$schema',
      'version',
      'strict',
      'columns',
      'largeObjects',
      'definitions',
      'subset',
    ]);
    if (this.scalar(fields.version) !== 1)
      throw new RuleError(
        this.placeOf(fields.version ?? root),
        'This Dumpscope reads rules of "version: 1".',
      );
    return {
      strict: this.choice(fields.strict, [true, false]) ?? false,
      columns: this.pairs(fields.columns).map(([key, value]) => ({
        ...this.name(key),
        mask: this.mask(value, key),
      })),
      largeObjects: this.choice(fields.largeObjects, ['erase', 'keep', 'accept'] as const),
      definitions: this.choice(fields.definitions, ['keep', 'accept'] as const),
      subset: this.scalar(fields.subset) === null ? undefined : this.subset(fields.subset),
    };
  }

  private subset(node: unknown): SubsetRules {
    const { start, whole, keys, noFollow } = this.fields(node, ['start', 'whole', 'keys', 'noFollow']);
    const conditions = (list: unknown): string[] => this.items(list).map((item) => this.name(item).name);
    return {
      start: this.items(start).map((item) => {
        const { table, where } = this.fields(item, ['table', 'where']);
        return { ...this.name(table, item, 'table'), where: conditions(where) };
      }),
      whole: this.items(whole).map((item) => this.name(item)),
      keys: this.items(keys).map((item) => {
        const { from, to, when } = this.fields(item, ['from', 'to', 'when']);
        const [source, target] = [this.name(from, item, 'from'), this.name(to, item, 'to')];
        return { line: source.line, from: source.name, to: target.name, when: conditions(when) };
      }),
      noFollow: this.items(noFollow).map((item) => this.name(item)),
    };
  }

  private mask(node: unknown, key: unknown, inJson = false): Mask {
    const place = this.placeOf(key);
    const given = this.scalar(node);
    if (given !== undefined) {
      const name = MASK_NAMES.find((known) => known === given);
      if (name) return { ...place, name };
      const hint = `Use one of ${MASK_NAMES.join(', ')}, or { constant: VALUE }.`;
      throw new RuleError(place, given === null ? 'The mask is missing.' : `"${given}" is not a mask.`, {
        hint,
      });
    }
    const fields = this.fields(node, [
      'constant',
      'date_shift',
      'noise',
      ...(inJson ? [] : ['paths' as const]),
    ]);
    const [name, ...others] = Object.keys(fields) as (keyof typeof fields)[];
    if (!name || others.length > 0) throw new RuleError(place, 'A rule has one mask.');
    if (name === 'paths') {
      const paths = this.pairs(fields.paths).map(([path, mask]) => ({
        text: this.name(path).name,
        path: atRule(this.placeOf(path), () => parsePath(this.name(path).name)),
        mask: this.mask(mask, path, true),
      }));
      return { ...place, name, paths };
    }
    const value = this.scalar(fields[name]);
    if (name === 'constant') {
      if (value === null || value === undefined)
        throw new RuleError(place, 'A constant is a text, a number or a boolean.', {
          hint: 'For NULL, use erase.',
        });
      // YAML would make 1 of 001, and lose digits of a long number.
      const { source } = this.resolved(fields.constant) as { source?: string };
      return {
        ...place,
        name,
        value: typeof value === 'number' && source !== String(value) ? source : value,
      };
    }
    const isDays = name === 'date_shift';
    if (
      typeof value === 'number' &&
      value > 0 &&
      (isDays ? Number.isInteger(value) && value <= 36500 : value <= 1)
    )
      return { ...place, name, amount: value };
    throw new RuleError(
      place,
      `${name} takes ${isDays ? 'a number of days up to 36500' : 'a share up to 1, such as 0.1'}.`,
    );
  }

  private resolved(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.document) : node;
  }

  private placeOf(node: unknown): Placed {
    return { line: this.lines.linePos((node as Node | null)?.range?.[0] ?? 0).line || 1 };
  }

  /** Null if there is nothing, and undefined for a list or a mapping. */
  private scalar(node: unknown): string | number | boolean | null | undefined {
    const value = this.resolved(node);
    return isScalar(value) ? (value.value as string | number | boolean | null) : value ? undefined : null;
  }

  private name(node: unknown, parent = node, field = 'A name'): Name {
    const value = this.scalar(node);
    if (value !== null && value !== undefined) return { ...this.placeOf(node), name: String(value) };
    throw new RuleError(
      this.placeOf(parent),
      `${parent === node ? field : `"${field}"`} is missing, or is not text.`,
    );
  }

  private choice<T>(node: unknown, choices: readonly T[]): T | undefined {
    if (node === undefined) return undefined;
    const value = this.scalar(node) as T;
    if (choices.includes(value)) return value;
    throw new RuleError(this.placeOf(node), `This takes ${choices.join(' or ')}.`);
  }

  /** One item may stand without its list. */
  private items(node: unknown): unknown[] {
    const value = this.resolved(node);
    return isSeq(value) ? value.items : this.scalar(value) === null ? [] : [value];
  }

  private pairs(node: unknown): [key: unknown, value: unknown][] {
    const map = this.resolved(node);
    if (isMap(map)) return map.items.map(({ key, value }) => [key, value]);
    if (this.scalar(map) === null) return [];
    throw new RuleError(this.placeOf(node), 'Expected "name: value" pairs.');
  }

  /** An unknown field is an error, as a misspelt one would leave data unmasked. */
  private fields<Field extends string>(
    node: unknown,
    known: readonly Field[],
  ): Partial<Record<Field, unknown>> {
    const fields: Partial<Record<Field, unknown>> = {};
    for (const [key, value] of this.pairs(node)) {
      const field = known.find((name) => name === this.scalar(key));
      if (!field)
        throw new RuleError(this.placeOf(key), `"${this.scalar(key)}" is not one of ${known.join(', ')}.`);
      fields[field] = value;
    }
    return fields;
  }
}
