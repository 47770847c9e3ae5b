import type { Entry } from '../../archive/entry.ts';
import { quoteQualified } from '../../base/quoting.ts';
import { encodeRows } from '../../rows/copy-text.ts';
import { sequenceState } from '../../script/live-script.ts';
import { AGES, both, opposite, type DataDifference, type DataSubject, type Pair } from './model.ts';
import type { RowComparer } from './row-comparer.ts';
import { identityOf, type Side } from './sides.ts';

const COLUMNS = [
  { name: 'sequence', type: 'text' },
  { name: 'last_value', type: 'bigint' },
  { name: 'is_called', type: 'boolean' },
];

function rowOf(entry: Entry): (string | null)[] {
  const { value, isCalled } = sequenceState(entry);
  return [quoteQualified(entry.schema || 'public', entry.name), value, isCalled ? 't' : 'f'];
}

/** The values of the sequences that both dumps have. One that was made or dropped is a change of the schema. */
export async function compareSequences(
  sides: Pair<Side>,
  entries: Pair<readonly Entry[]>,
  database: string | undefined,
  comparer: RowComparer,
): Promise<DataDifference[]> {
  const subject: DataSubject = { kind: 'sequences', database, schema: '', name: 'Sequence values' };
  const ofType = (type: string): Pair<Map<string, Entry>> =>
    both(
      (age) =>
        new Map(
          entries[age]
            .filter((entry) => entry.type === type)
            .map((entry) => [identityOf(sides[age], entry), entry]),
        ),
    );
  const [values, defined] = [ofType('SEQUENCE SET'), ofType('SEQUENCE')];
  // Without a schema, nothing else would tell of a sequence that only one dump has.
  const dataOnly = AGES.every((age) => !sides[age].hasSchema);
  const absent = AGES.flatMap((side): DataDifference[] => {
    const lacking = [...values[opposite(side)]].filter(
      ([identity]) => (dataOnly || defined[side].has(identity)) && !values[side].has(identity),
    );
    const more = lacking.length > 1 ? ` and ${lacking.length - 1} more` : '';
    const reason = `The ${side} dump does not hold the value of ${lacking[0]?.[1].qualifiedName}${more}.`;
    return lacking.length > 0 ? [{ ...subject, status: 'absent', side, reason }] : [];
  });
  const shared = [...values.old.keys()].filter((identity) => values.new.has(identity));
  const compared = await comparer.compareList(subject, COLUMNS, (age) => [
    { bytes: encodeRows(shared.map((identity) => rowOf(values[age].get(identity)!))), count: shared.length },
  ]);
  return [compared, ...absent];
}
