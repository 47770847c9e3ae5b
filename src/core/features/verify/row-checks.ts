import type { Archive } from '../../archive/archive.ts';
import { DumpError } from '../../base/errors.ts';
import { formatCount, fullName, plural } from '../../base/format.ts';
import type { Named } from '../../base/results.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Baseline, TableRows } from './baseline.ts';
import type { Check } from './check.ts';
import type { Verification } from './verify.ts';

/** No table has an empty name. */
const LARGE_OBJECTS = { schema: '', name: '' };

/** Reads `5%`. */
export function parseShrink(text: string): number {
  const percent = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text === '0' ? '0%' : text)?.[1]);
  if (percent <= 100) return percent;
  throw new DumpError('usage', `--max-shrink takes a percentage such as 5%, not "${text}".`);
}

/** The rows of its partitions and child tables count as a table's own. */
export function checkHasRows(archive: Archive, { tables }: Verification, name: string): Check {
  const check = { check: 'require-rows', subject: name } as const;
  const found = catalogOf(archive).matching({ table: name });
  const [table] = found;
  if (!table) return { ...check, status: 'failed', rows: 0, message: 'The dump has no such table.' };
  if (found.length > 1) {
    const advice = new Set(found.map(({ database }) => database)).size > 1 ? '--database' : 'its schema';
    const message = `It names ${found.map(fullName).join(' and ')}. Choose one with ${advice}.`;
    return { ...check, status: 'failed', message };
  }
  const ids = new Set([table, ...table.descendants].flatMap(({ data }) => data.map(({ id }) => id)));
  const rows = tables.reduce((sum, one) => sum + (ids.has(one.id) ? one.rows : 0), 0);
  const lack = table.kind === 'table' ? 'The dump holds only its definition.' : `It is a ${table.kind}.`;
  const message = `It has ${plural(rows, 'row')}.${ids.size === 0 ? ` ${lack}` : ''}`;
  return { ...check, subject: fullName(table), status: rows > 0 ? 'passed' : 'failed', rows, message };
}

/** Names each table that has vanished or shrunk. One passes if it lost at most `maxShrink` percent of its rows. */
export function checkAgainst(
  archive: Archive,
  verification: Verification,
  baseline: Baseline,
  maxShrink: number,
): Check[] {
  const defined = catalogOf(archive).tables.filter(({ kind }) => kind === 'table');
  const [own, others] = [[...defined, ...verification.tables], baseline.tables].map(
    (tables) => new Set(tables.map(({ database }) => database)),
  ) as [Set<string | undefined>, Set<string | undefined>];
  // Only pg_dumpall names a table's database, and one side may be a single database of it.
  const byDatabase = !own.has(undefined) && !others.has(undefined);
  const single = archive.header.database;
  const isCovered = ({ database }: TableRows): boolean =>
    !single || !others.has(single) || database === single;
  const keyOf = ({ database, schema, name }: Named): string =>
    JSON.stringify([byDatabase && database, schema || 'public', name]);
  const totals = (counts: TableRows[]): Map<string, TableRows> => {
    const all = new Map<string, TableRows>();
    for (const one of counts)
      all.set(keyOf(one), { ...one, rows: one.rows + (all.get(keyOf(one))?.rows ?? 0) });
    return all;
  };
  const [now, before] = [totals(countsOf(verification)), totals(countsOf(baseline).filter(isCovered))];
  const definitions = new Set(defined.map(keyOf));

  const checks: Check[] = [];
  for (const [key, earlier] of before) {
    const [rows, earlierRows] = [now.get(key)?.rows ?? 0, earlier.rows];
    const subject = fullName({ ...earlier, name: earlier.name || 'large objects' });
    const add = (passes: boolean, message: string): void =>
      void checks.push({
        check: 'against',
        status: passes ? 'passed' : 'failed',
        subject,
        message,
        rows,
        earlierRows,
      });
    if (earlier.name && !now.has(key) && !definitions.has(key))
      add(false, `It has vanished. It had ${plural(earlierRows, 'row')}.`);
    else if (rows < earlierRows) {
      const lost = ((earlierRows - rows) * 100) / earlierRows;
      // Rounded up, so that a loss over the limit never looks equal to it.
      const figures = `from ${formatCount(earlierRows)} to ${earlier.name ? plural(rows, 'row') : formatCount(rows)}, by ${Math.ceil(lost * 100) / 100}%`;
      add(lost <= maxShrink, `It shrank ${figures}. The limit is ${maxShrink}%.`);
    }
  }
  const whole = (status: Check['status'], message: string): Check => ({ check: 'against', status, message });
  if (before.size === 0) return [whole('untried', 'The earlier dump holds no data to compare with.')];
  if (checks.every(({ status }) => status === 'passed')) {
    const count = [...before.values()].filter(({ name }) => name).length;
    const beyond = maxShrink > 0 ? ` by more than ${maxShrink}%` : '';
    checks.push(whole('passed', `Of ${plural(count, 'table')}, none has vanished or shrunk${beyond}.`));
  }
  if (baseline.verdict === 'damaged' || baseline.verdict === 'unfinished')
    checks.push(whole('untried', 'The earlier dump is not whole, so it may have had more tables and rows.'));
  return checks;
}

function countsOf({ tables, largeObjects }: Baseline): TableRows[] {
  return [...tables, ...largeObjects.map((group) => ({ ...group, ...LARGE_OBJECTS }))];
}
