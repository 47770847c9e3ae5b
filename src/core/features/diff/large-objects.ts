import type { Entry } from '../../archive/entry.ts';
import { largeObjectsIn } from '../../postgres/large-objects.ts';
import { encodeRows } from '../../rows/copy-text.ts';
import { AGES, both, type DataDifference, type DataSubject, type Pair } from './model.ts';
import type { RowComparer } from './row-comparer.ts';
import type { Side } from './sides.ts';

const COLUMNS = [
  { name: 'oid', type: 'oid' },
  { name: 'bytes', type: 'bigint' },
  { name: 'sha256', type: 'text' },
];

/** Each object is a row, so it does not matter how a version groups them. */
export async function compareLargeObjects(
  sides: Pair<Side>,
  entries: Pair<readonly Entry[]>,
  database: string | undefined,
  comparer: RowComparer,
): Promise<DataDifference[]> {
  const subject: DataSubject = { kind: 'large objects', database, schema: '', name: 'Large objects' };
  const groups = both((age) => entries[age].filter((entry) => entry.type === 'BLOBS'));
  if (groups.old.length + groups.new.length === 0) return [];
  for (const side of AGES) {
    if (sides[side].incomplete) {
      const reason = `Some may be missing from what can be read of the ${side} dump.`;
      return [{ ...subject, status: 'damaged', side, reason }];
    }
    const declared = entries[side].some((entry) => entry.type.startsWith('BLOB'));
    const schemaOnly = !sides[side].hasData && sides[side].tables.length > 0;
    if (groups[side].length === 0 && (declared || schemaOnly)) {
      return [{ ...subject, status: 'absent', side, reason: `The ${side} dump does not hold their data.` }];
    }
  }
  const compared = await comparer.compareList(
    subject,
    COLUMNS,
    async function* (age, { signal, onProgress }) {
      let done = 0;
      for await (const { oid, data } of largeObjectsIn(sides[age].archive, groups[age], { signal })) {
        const hash = comparer.host.sha256();
        let size = 0;
        for await (const { bytes, start, end } of data.read({ signal })) {
          hash.update(bytes);
          size += bytes.length;
          onProgress?.({ task: subject.name, done: (done += Math.max(0, end.offset - start.offset)) });
        }
        yield { bytes: encodeRows([[String(oid), String(size), hash.digest('hex')]]), count: 1 };
      }
    },
  );
  return [compared];
}
