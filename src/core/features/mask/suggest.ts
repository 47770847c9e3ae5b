import { stringify } from 'yaml';
import type { Archive } from '../../archive/archive.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { BaseType, Table } from '../../catalog/model.ts';
import { columnName, columnsOf, shortName } from '../../rows/named-columns.ts';
import { sampleValues } from '../subset/samples.ts';
import { oneLine } from '../../script/comments.ts';
import { withPartitions } from '../../script/family.ts';
import { suggestKeys, type KeyRule } from '../subset/added-keys.ts';
import { loadWhole } from '../subset/subset.ts';
import { elementsOf, hasEmail, likelyMask, likelyPaths } from './likely-masks.ts';
import { canScrub, GENERATORS, shapeOf } from './masks.ts';
import { Originals } from './originals.ts';
import { planMasks } from './plan.ts';
import { parseRules, RuleError, type MaskName } from './rules.ts';

const LOOKUP_TABLE =
  /migration|^(flyway_|databasechangelog|alembic_version|ar_internal_metadata|django_content_type)|^(feature_flags|settings|countries|currencies)$/i;
const EXAMPLE_LENGTH = 300;

export interface SuggestedColumn {
  /** As a rule names it. */
  name: string;
  table: string;
  type: string;
  /** As a rule has it, in YAML. Absent where none is suggested. */
  mask?: string;
  reason?: string;
  /** The masks that suit its type. */
  fitting: string[];
  /** The start of a real value, which is for a preview and not for the rules. */
  example?: string;
}

export interface Suggestion {
  columns: SuggestedColumn[];
  keys: KeyRule[];
  /** Tables that a subset is likely to need whole. */
  whole: string[];
  largeObjects?: 'erase' | 'keep';
}

interface Sampled extends SuggestedColumn {
  baseType: BaseType | undefined;
  cells: string[];
  /** For JSON: a mask for each path. */
  paths?: Map<string, MaskName>;
}

/** Looks at names, types and the first rows of each table. */
export async function suggestRules(archive: Archive, job: Job): Promise<Suggestion> {
  await loadWhole(archive, job);
  const tables = catalogOf(archive).tables.filter(
    (table) => !table.isPartition && withPartitions(table).some(({ data }) => data.length > 0),
  );
  // Samples are not kept, as there may be thousands of tables, so each is read twice.
  const originals = new Originals();
  const columns = new Map<string, SuggestedColumn>();
  for (const isFirst of [true, false]) {
    for (const [done, table] of tables.entries()) {
      job.onProgress?.({
        task: 'Sampling rows',
        done: done + (isFirst ? 0 : tables.length),
        total: 2 * tables.length,
        unit: 'tables',
      });
      for (const column of await sampled(archive, table, originals, { signal: job.signal })) {
        const { name, type, fitting, cells } = column;
        if (isFirst || columns.get(name)?.mask) continue;
        // A slice would keep the whole sample alive.
        const example = structuredClone(cells.find(Boolean)?.slice(0, EXAMPLE_LENGTH));
        columns.set(name, {
          name,
          table: column.table,
          type,
          fitting,
          example,
          ...withScrub(column, originals),
        });
      }
    }
  }
  return {
    columns: workable(archive, [...columns.values()]),
    keys: await suggestKeys(archive, job),
    whole: [
      ...new Set(
        tables.filter(({ name }) => LOOKUP_TABLE.test(name)).map((table) => shortName(archive, table)),
      ),
    ],
    largeObjects: archive.entries.some(({ type }) => type === 'BLOBS') ? 'erase' : undefined,
  };
}

/** The columns of a table with their likely masks. It adds the sampled values of those that identify to `originals`. */
async function sampled(archive: Archive, table: Table, originals: Originals, job: Job): Promise<Sampled[]> {
  const samples = await sampleValues(archive, table, job);
  const columns = columnsOf(table).map(({ name: column, type }): Sampled => {
    const baseType = type === undefined ? undefined : catalogOf(archive).baseType(type, table);
    const cells = samples.get(column) ?? [];
    const result: Sampled = {
      name: columnName(archive, { table, column }),
      table: table.qualifiedName,
      type: type ?? '',
      fitting: fittingMasks(baseType),
      baseType,
      cells,
    };
    const key = table.foreignKeys.find(({ columns, target }) => target && columns.includes(column));
    if (key) return { ...result, reason: `follows ${key.targetName}` };
    const remember = (mask: MaskName, values: readonly string[]): void => {
      for (const value of values)
        if (GENERATORS[mask]?.identifies?.(value, shapeOf(baseType))) originals.add(value, 1);
    };
    const values = elementsOf(cells, baseType);
    if (/^jsonb?$/.test(baseType?.name ?? '')) {
      const paths = [...likelyPaths(values)];
      for (const [, { mask, values }] of paths) remember(mask, values);
      return { ...result, paths: new Map(paths.map(([path, { mask }]) => [path, mask])) };
    }
    const guess = likelyMask(table.name, column, baseType, values);
    if (guess) remember(guess.mask, values);
    return { ...result, ...guess };
  });
  if (!columns.some(({ mask }) => mask && GENERATORS[mask as MaskName])) return columns;
  // Names and the pieces of addresses stand in it as words, which scrub does not find.
  const erased = { mask: 'erase', reason: 'it may hold the words of masked columns' };
  return columns.map((column) => (column.baseType?.name === 'tsvector' ? { ...column, ...erased } : column));
}

function fittingMasks(type: BaseType | undefined): string[] {
  const { kind } = shapeOf(type);
  const generators = Object.entries(GENERATORS).flatMap(([name, { kinds }]) =>
    kinds.includes(kind) ? name : [],
  );
  return [...generators, ...(canScrub(type) ? ['scrub'] : []), 'erase', 'keep'];
}

function withScrub(
  { mask, reason, paths, baseType, cells }: Sampled,
  originals: Originals,
): Pick<Sampled, 'mask' | 'reason'> {
  if (paths?.size) {
    const list = [...paths, ['$', 'scrub'] as const].map(([path, name]) => `${scalar(path)}: ${name}`);
    return { mask: `{ paths: { ${list.join(', ')} } }`, reason: 'by its keys and values' };
  }
  if (mask ? mask !== 'scrub' : reason) return { mask, reason };
  const isText = canScrub(baseType);
  if (cells.some((cell) => originals.isIn(cell)))
    return { mask: isText ? 'scrub' : 'erase', reason: 'it holds values of other masked columns' };
  if (isText && cells.some(hasEmail))
    return {
      mask: 'scrub',
      reason: 'it holds e-mail addresses; scrub replaces only those of masked columns',
    };
  return { mask, reason };
}

/** Takes back the masks that cannot work, such as that of a partition key. */
function workable(archive: Archive, columns: SuggestedColumn[]): SuggestedColumn[] {
  for (;;) {
    const masked = columns.filter(({ mask }) => mask);
    const lines = ['version: 1', 'columns:'];
    try {
      planMasks(archive, parseRules([...lines, ...masked.map(ruleLine)].join('\n')));
      return columns;
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      const column = masked[error.place.line - lines.length - 1]!;
      const isNarrow = error.reason.includes('needs room');
      Object.assign(
        column,
        isNarrow ? { mask: 'hash' } : { mask: undefined, reason: `LOOK AT THIS: ${error.reason}` },
      );
    }
  }
}

/** Text that reads the same inside braces, and on one line. */
function scalar(text: string): string {
  return /^[\w$. =*'-]+$/.test(text) && stringify(text, { lineWidth: 0 }) === `${text}\n`
    ? text
    : JSON.stringify(text);
}

function ruleLine({ name, mask }: SuggestedColumn): string {
  return `  ${scalar(name)}: ${mask}`;
}

/** The rules file. A column without a mask is a comment, ready to be made a rule. */
export function formatRules({ columns, keys, whole, largeObjects }: Suggestion): string {
  const lines = [
    '# Rules for "dumpscope mask". They are guesses from names and from the first rows of each table: read them all.',
    '# Masks: email, first_name, last_name, name, phone, street, ip, date_shift, noise, hash, lorem, scrub, erase,',
    '# { constant: VALUE } and { paths: { $.key: MASK } }. "copy" is checked for originals, and "keep" is not.',
    'version: 1',
    '# strict: true # makes a column without a rule an error',
    'columns:',
  ];
  for (const [at, column] of columns.entries()) {
    const { table, mask, reason } = column;
    if (at > 0 && columns[at - 1]!.table !== table) lines.push('');
    const rule = mask ? ruleLine(column) : `  # ${ruleLine({ ...column, mask: 'copy' }).trimStart()}`;
    lines.push(reason ? `${rule} # ${oneLine(reason)}` : rule);
  }
  if (largeObjects)
    lines.push('', `largeObjects: ${largeObjects} # erase empties them, and keep checks them for originals`);
  lines.push(
    '',
    'subset: # all rows, until it has a start',
    '  # start: [{ table: TABLE, where: CONDITION }]',
  );
  if (whole.length > 0) lines.push(`  # whole: [${whole.map(scalar).join(', ')}]`);
  if (keys.length > 0) lines.push('  keys: # they look like keys, though none is declared');
  for (const { from, to, when = [] } of keys) {
    const fields = [
      `from: ${scalar(from)}`,
      `to: ${scalar(to)}`,
      ...when.map((text) => `when: ${scalar(text)}`),
    ];
    lines.push(`    - { ${fields.join(', ')} }`);
  }
  return `${lines.join('\n')}\n`;
}
