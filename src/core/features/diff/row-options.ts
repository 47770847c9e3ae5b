import { fromRaw } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { Table } from '../../catalog/model.ts';
import { joinLines } from '../../rows/copy-text.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { bytesWithoutTags } from '../../rows/lossless.ts';
import { withPartitionParents } from '../../script/family.ts';
import type { FilterOptions } from '../filter/filter.ts';
import type { SortedRows } from './changes.ts';
import type { RowMatcher, UnmatchedRow } from './matcher.ts';
import { AGES, type Pair } from './model.ts';
import type { Side } from './sides.ts';

/** Which differences between rows count. A row's do if it passes `where` in either dump. */
export interface RowOptions extends FilterOptions {
  /** As `column`, for every table that has it, or as `table.column` or `schema.table.column`. */
  ignoreColumns?: readonly string[];
}

export function isIgnored(table: Table, column: string, ignored: readonly string[] = []): boolean {
  if (ignored.length === 0) return false;
  const prefixes = withPartitionParents(table).flatMap(({ schema, name }) => [
    `${name}.`,
    `${schema || 'public'}.${name}.`,
  ]);
  return ['', ...prefixes].some((prefix) => ignored.includes(prefix + column));
}

export function checkIgnored(sides: Pair<Side>, { ignoreColumns = [] }: RowOptions): void {
  const tables = AGES.flatMap((age) => sides[age].tables);
  const unknown = ignoreColumns.find(
    (wanted) =>
      !tables.some((table) =>
        table.columns.some(({ name }) => wanted.endsWith(name) && isIgnored(table, name, [wanted])),
      ),
  );
  if (unknown !== undefined) throw new DumpError('not-found', `Neither dump has a column "${unknown}".`);
}

/** Of rows in the order of their keys, keeps those of which any with the same key passes its dump's filter. */
export async function* passingRows(
  sorted: SortedRows,
  matcher: RowMatcher,
  filters: Pair<RowFilter>,
  lossless: Encoding | undefined,
  job: Job,
): AsyncGenerator<UnmatchedRow[]> {
  async function passing(rows: UnmatchedRow[]): Promise<UnmatchedRow[]> {
    const ids = new Set<string>();
    for (const age of AGES) {
      const own = rows.flatMap((row) => matcher.expand(row)).filter((row) => row.age === age);
      const bytes = bytesWithoutTags(fromRaw(joinLines(own.map(({ line }) => line))), lossless);
      for (const at of (await filters[age](bytes, job)).positions) ids.add(own[at]!.id);
    }
    return rows.filter(({ id }) => ids.has(id));
  }
  // The rows of the last key may go on in the next batch.
  let waiting: UnmatchedRow[] = [];
  for await (const batch of sorted) {
    const rows = waiting.concat(batch);
    waiting = rows.splice(rows.findLastIndex(({ id }) => id !== rows.at(-1)!.id) + 1);
    yield await passing(rows);
  }
  yield await passing(waiting);
}
