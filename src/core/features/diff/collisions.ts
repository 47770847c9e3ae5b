import type { Job } from '../../base/job.ts';
import { tokenize } from '../../sql/tokens.ts';
import { withPartitionParents } from '../../script/family.ts';
import { eachChange } from './changes.ts';
import type { ComparedRows } from './model.ts';

/** A unique or exclusion constraint, which the server checks after each row and not at the end. */
interface UniqueConstraint {
  columns: number[];
  /** Whether only rows with the same text in those columns collide. Otherwise any two may. */
  byText: boolean;
  /** How many changing rows hold each value before they change. */
  held: Map<string, number>;
}

/** Past this many values a constraint stops telling them apart. */
const MAX_HELD = 200_000;
const EQUAL_AS_TEXT = /^(smallint|integer|bigint|text|character varying|uuid|date|boolean)(\(\d+\))?$/;

function constraintsOf({ tables, columns }: ComparedRows): UniqueConstraint[] {
  const { old: table } = tables!;
  const all = columns.map((_, at) => at);
  const constraint = (names: string[], plain: boolean): UniqueConstraint => {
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
      ...keys.map((key) => constraint(key.columns, !collated && !/\bCOLLATE\b/i.test(key.entry.text('sql')))),
      ...others.map((entry) =>
        constraint(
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
  // The key that matches two rows is the same in both.
  const constraints = constraintsOf(rows).filter(({ columns }) =>
    columns.some((at) => !rows.key.includes(at)),
  );
  if (constraints.length === 0) return () => false;
  const valueOf = (constraint: UniqueConstraint, fields: string[]): string =>
    constraint.byText ? constraint.columns.map((at) => fields[at]).join('\t') : '';
  const touched = (before: string[], after: string[]): UniqueConstraint[] => {
    const differing = rows.differing(before, after);
    return constraints.filter(({ columns }) => columns.some((at) => differing.includes(at)));
  };
  for await (const batch of eachChange(rows.changes, job, 'changed')) {
    for (const { before, after } of batch) {
      for (const constraint of touched(before!, after!)) {
        if (constraint.held.size >= MAX_HELD)
          Object.assign(constraint, { byText: false, held: new Map([['', MAX_HELD]]) });
        const value = valueOf(constraint, before!);
        constraint.held.set(value, (constraint.held.get(value) ?? 0) + 1);
      }
    }
  }
  return (before, after) =>
    touched(before, after).some(
      (constraint) => (constraint.held.get(valueOf(constraint, after)) ?? 0) > (constraint.byText ? 0 : 1),
    );
}
