import { structuredPatch } from 'diff';
import { formatCount, fullName, plural } from '../core/base/format.ts';
import type { Job } from '../core/base/job.ts';
import { printable } from '../core/base/printable.ts';
import { isEqual } from '../core/features/diff/compare.ts';
import type { ComparedRows, Comparison, SchemaChange } from '../core/features/diff/model.ts';
import { rowDeltas } from '../core/features/diff/row-delta.ts';
import { gapsOf, hasChanges, ignoredText, totalsOf } from '../core/features/diff/summary.ts';
import { isAnnotation, isPrivilege } from '../core/script/entry-types.ts';
import { differencesOf } from '../library/diff.ts';
import type { DiffOptions } from '../library/types.ts';
import { alignColumns, deltaText, jsonLine, toJson } from './text.ts';

/** Past this many changed lines, a definition is shown as replaced whole: the search for the fewest is quadratic. */
const MAX_EDITS = 2000;

function lines(texts: readonly string[]): string {
  return texts.map((text) => `${text.replace(/[^\t]+/g, printable)}\n`).join('');
}

/** The lines that differ, as `diff -u` shows them. */
function definitionText({ change, sql }: SchemaChange, name: string): string {
  if (change !== 'changed') return '';
  const patch = structuredPatch('', '', sql.old, sql.new, '', '', { context: 2, maxEditLength: MAX_EDITS });
  const marked = (text: string, mark: string): string[] =>
    text
      .trimEnd()
      .split('\n')
      .map((line) => mark + line);
  const hunks = patch?.hunks.map((hunk) => hunk.lines) ?? [
    [...marked(sql.old, '-'), ...marked(sql.new, '+')],
  ];
  return lines([
    name,
    ...hunks.flatMap((hunk, at) => (at > 0 ? [' …', ...hunk] : hunk)).map((line) => `  ${line}`),
  ]);
}

/** The changed rows are written as they are read, each in one line. */
export async function* diffJson(
  comparison: Comparison,
  options: DiffOptions,
  job: Job,
): AsyncGenerator<string> {
  // No name or definition holds a NUL.
  const placeholder = '\0';
  const changed: ComparedRows[] = [];
  const differences = differencesOf(comparison, (rows) =>
    options.rows ? (changed.push(rows), placeholder) : undefined,
  );
  const pieces = toJson({ ...differences, equal: undefined }).split(JSON.stringify(placeholder));
  for (const [at, rows] of changed.entries()) {
    yield `${pieces[at]}[`;
    let separator = '';
    for await (const deltas of rowDeltas(rows, job)) {
      if (deltas.length === 0) continue;
      yield separator + deltas.map((delta) => `\n        ${jsonLine(delta)}`).join(',');
      separator = ',';
    }
    yield '\n      ]';
  }
  yield pieces.at(-1)!;
}

export async function* diffText(
  comparison: Comparison,
  { only, rows: showsRows }: DiffOptions,
  job: Job,
): AsyncGenerator<string> {
  const { schema, data } = comparison;
  const objects = schema.map((object) => {
    // The name of a comment or grant has its schema in it.
    const name = fullName(
      isAnnotation(object.type) || isPrivilege(object.type) ? { ...object, schema: '' } : object,
    );
    return [object.change, object.type, object.only ? `${name} (${object.only})` : name];
  });
  const compared = data.filter((rows) => rows.status === 'compared').filter(hasChanges);
  const counts = compared.map((rows) => [
    ...[rows.changes.added, rows.changes.removed, rows.changes.changed].map(formatCount),
    fullName(rows),
    rows.key.map((at) => rows.columns[at]!.name).join(', ') || 'whole rows',
  ]);
  const notes = data.flatMap((rows) => {
    const note = rows.status === 'compared' ? ignoredText(rows) : rows.reason;
    return note ? `${fullName(rows)}: ${note}` : [];
  });
  const { differing, equal, open } = totalsOf(comparison);
  const totals = [
    only !== 'data' && plural(schema.length, 'schema change'),
    only !== 'schema' &&
      `rows differ in ${plural(differing, 'table')} and are equal in ${formatCount(equal)}`,
    open > 0 && `${plural(open, 'table')} not fully compared`,
  ];
  const verdict = isEqual(comparison)
    ? `No differences${only === 'schema' ? '' : open > 0 && equal === 0 ? ' in the schemas' : ` in ${plural(equal, 'table')}`}.`
    : `In all: ${totals.filter(Boolean).join('; ')}.`;
  const parts = [
    objects.length > 0 && alignColumns([['Change', 'Type', 'Object'], ...objects]),
    ...schema.map((object, at) => definitionText(object, `${object.type} ${objects[at]![2]}`)),
    counts.length > 0 &&
      alignColumns([['Added', 'Removed', 'Changed', 'Table', 'Matched by'], ...counts], [0, 1, 2]),
  ];
  for (const part of parts) if (part) yield `${part}\n`;
  for (const rows of showsRows ? compared : []) {
    yield lines([fullName(rows)]);
    for await (const deltas of rowDeltas(rows, job)) yield deltas.map((delta) => deltaText(delta)).join('');
    yield '\n';
  }
  yield [lines([...notes, ...gapsOf(comparison)]), lines([verdict])].filter(Boolean).join('\n');
}
