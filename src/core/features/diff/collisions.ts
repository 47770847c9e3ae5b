import type { Job } from '../../base/job.ts';
import { tokenize } from '../../sql/tokens.ts';
import { withPartitionParents } from '../../script/family.ts';
import { eachChange } from './changes.ts';
import type { ComparedRows } from './model.ts';

/** A unique or exclusion constraint, which the server checks after each row and not at the end. */
interface Guard {
  columns: number[];
  /** Whether only rows with the same text in those columns collide. Otherwise any two may. */
  byText: boolean;
  /** How many changing rows hold each value before they change. */
  held: Map<string, number>;
}

/** Past this many values a guard stops telling them apart. */
const MAX_HELD = 200_000;
const EQUAL_AS_TEXT = /^(smallint|integer|bigint|text|character varying|uuid|date|boolean)(\(\d+\))?$/;

function guardsOf({ tables, columns }: ComparedRows): Guard[] {
  const { old: table } = tables!;
  const all = columns.map((_, at) => at);
  const guard = (names: string[], plain: boolean): Guard => {
    const computed = table.columns.some(
      ({ name, generated }) => generated !== undefined && names.includes(name),
    );
    const own = all.filter((at) => computed || names.includes(columns[at]!.name));
    const byText = plain && !computed && own.every((at) => EQUAL_AS_TEXT.test(columns[at]!.type ?? ''));
    return { columns: own, byText, held: new Map() };
  };
  if (!table.definition) return [{ columns: all, byText: false, held: new Map() }];
  const collated = /\bCOLLATE\b/i.test(table.definition.text('sql'));
  return withPartitionParents(table).flatMap(({ keys, attachments }) => {
    const others = attachments.filter(
      (entry) =>
        /\bUNIQUE INDEX\b|\bEXCLUDE\b/i.test(entry.text('sql')) && !keys.some((key) => key.entry === entry),
    );
    return [
      ...keys.map((key) => guard(key.columns, !collated && !/\bCOLLATE\b/i.test(key.entry.text('sql')))),
      ...others.map((entry) =>
        guard(
          [...tokenize(entry.text('sql'))].map(({ value }) => value),
          false,
        ),
      ),
    ];
  });
}

/**
 * Reads the changes once, and gives a test for whether a row's UPDATE could collide with a row that has yet to
 * change, as when two rows swap a unique value.
 */
export async function collisionTest(
  rows: ComparedRows,
  job: Job,
): Promise<(before: string[], after: string[]) => boolean> {
  const guards = guardsOf(rows);
  const valueOf = (guard: Guard, fields: string[]): string =>
    guard.byText ? guard.columns.map((at) => fields[at]).join('\t') : '';
  const touched = (before: string[], after: string[]): Guard[] => {
    const differing = rows.differing(before, after);
    return guards.filter(({ columns }) => columns.some((at) => differing.includes(at)));
  };
  for await (const batch of eachChange(rows.changes, job)) {
    for (const { before, after } of batch) {
      for (const guard of before && after ? touched(before, after) : []) {
        if (guard.held.size >= MAX_HELD)
          Object.assign(guard, { byText: false, held: new Map([['', MAX_HELD]]) });
        const value = valueOf(guard, before!);
        guard.held.set(value, (guard.held.get(value) ?? 0) + 1);
      }
    }
  }
  return (before, after) =>
    touched(before, after).some(
      (guard) => (guard.held.get(valueOf(guard, after)) ?? 0) > (guard.byText ? 0 : 1),
    );
}
