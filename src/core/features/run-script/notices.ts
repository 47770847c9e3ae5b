import type { Notice } from '../../base/errors.ts';
import { formatCount, plural } from '../../base/format.ts';
import { groupBy } from '../../base/lists.ts';
import type { Table } from '../../catalog/model.ts';
import type { Failure } from './runner.ts';

const MAX_FAILURES = 50;
const MAX_NAMES = 8;
const SHOWN_LENGTH = 60;

function listOf(items: readonly string[]): string {
  const more = items.length - MAX_NAMES;
  return items.slice(0, MAX_NAMES).join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}

export function notRunNotice(reason: string): Notice {
  return {
    code: 'script-not-run',
    message: `The script was not run. ${reason} Values are as typed, and may differ from what a server would store.`,
  };
}

/** One for each reason, in the order of the script. */
export function failureNotices(failures: readonly Failure[]): Notice[] {
  const inOrder = failures.toSorted((a, b) => a.line - b.line);
  const byReason = groupBy(inOrder, ({ message }) => message);
  const messages = Array.from(byReason, ([reason, [first, ...others]]) => {
    const { line, sql } = first!;
    if (reason === undefined)
      return `${plural(others.length + 1, 'statement')} from line ${formatCount(line)} on had no effect, as their transaction was not committed.`;
    const start = sql.slice(0, SHOWN_LENGTH).replace(/\s+/g, ' ') + (sql.length > SHOWN_LENGTH ? '…' : '');
    const lines = others.map((other) => String(other.line));
    const likewise =
      lines.length > 0 ? ` Likewise on ${lines.length > 1 ? 'lines' : 'line'} ${listOf(lines)}.` : '';
    return `Line ${line} of the script failed: ${reason}${start && ` (${start})`}.${likewise}`;
  });
  const more = messages.splice(MAX_FAILURES).length;
  if (more > 0) messages.push(`Statements failed for ${plural(more, 'more reason')}.`);
  // Another server might have run those that are not refusals.
  const refusals = Array.from(byReason.values(), ([first]) => first!.isRefusal);
  return messages.map((message, at) => ({
    code: refusals[at] ? 'script-failure' : 'script-failure-here',
    message,
  }));
}

export interface Caveats {
  asTyped: readonly Table[];
  assumed: readonly string[];
  volatile: readonly string[];
  staleViews: readonly string[];
}

export function* caveatNotices({ asTyped, assumed, volatile, staleViews }: Caveats): Generator<Notice> {
  if (asTyped.length > 0) {
    const tables = listOf(asTyped.map(({ qualifiedName }) => qualifiedName));
    const message = `As statements failed, the values of ${tables} are as typed, and may differ from what a server would store.`;
    yield { code: 'script-as-typed', message };
  }
  if (assumed.length > 0) {
    const message = `The script needs ${listOf(assumed)}, and was run in a database that has ${assumed.length > 1 ? 'them' : 'it'}.`;
    yield { code: 'script-assumes', message };
  }
  if (volatile.length > 0) {
    const message = `Some values depend on when the script runs, or on chance: ${listOf(volatile)}.`;
    yield { code: 'script-volatile', message };
  }
  if (staleViews.length > 0) {
    const message = `The script leaves ${listOf(staleViews)} out of date. Queries see a materialized view as after a refresh.`;
    yield { code: 'script-stale-view', message };
  }
}
