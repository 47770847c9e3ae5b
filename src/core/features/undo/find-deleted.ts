import type { Archive } from '../../archive/archive.ts';
import { toRaw } from '../../base/bytes.ts';
import type { Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { splitLines } from '../../rows/copy-text.ts';
import { isApproximate } from '../../rows/equality.ts';
import { bytesWithoutTags, losslessEncoding } from '../../rows/lossless.ts';
import { dataEntries } from '../../rows/read.ts';
import { describeKey } from '../../script/closure.ts';
import { withPartitionParents, withPartitions } from '../../script/family.ts';
import { keyReader, positionsOf, RowCursor } from '../subset/keys.ts';
import { Budget, LIMITS, linksOf, obstacleTo, type KeySide } from '../subset/links.ts';
import { Chooser, type Start } from '../subset/start.ts';
import type { TakenRows } from '../subset/taken-rows.ts';
import { KeyTraversal } from '../subset/traversal.ts';
import { checkedStart, sourceOf, takeRows } from './dump-rows.ts';
import type { Undo } from './model.ts';
import { cascades, clears } from './tables.ts';

/** The rows that a DELETE of the chosen ones can have removed, and those whose links it can have cleared. */
export async function findDeleted(archive: Archive, from: Start, job: Job = {}): Promise<Undo> {
  const down = [new Chooser(archive, await checkedStart(archive, from, job))];
  const traversal = new KeyTraversal(archive, { down, up: [] }, { leadsDown: cascades, onlyDown: true }, job);
  const picked = await traversal.spread('down', down);

  // No dump holds the values of a generated column. The script gets all rows of such a table, and computes them.
  const unknown = new Set<Table>();
  const isOpen = (key: ForeignKey): boolean => cascades(key) && isUnknown(key) && !unknown.has(key.table);
  for (let next; (next = keysTo(traversal.parts).find(isOpen));) {
    unknown.add(next.table);
    await traversal.spread('down', [new Chooser(archive, { table: next.table })]);
  }

  const { parts } = traversal;
  const keys = keysTo(parts);
  const linked = await findLinked(archive, parts, keys.filter(clears), job);
  const isInexact = traversal.links.some(({ target }) => target.forms.some(isApproximate));
  return {
    archive,
    change: { kind: 'deleted', isApproximate: unknown.size > 0 || isInexact },
    sources: [
      ...parts.map((taken) => sourceOf(taken, 'cascade', picked.get(taken.entry))),
      ...linked.map((taken) => sourceOf(taken, 'link')),
    ],
    lossless: losslessEncoding(archive),
    notices: noticesOf(keys),
  };
}

function keysTo(parts: readonly TakenRows[]): ForeignKey[] {
  return [...new Set(parts.flatMap(({ table }) => table.referencedBy))];
}

function isUnknown(key: ForeignKey): boolean {
  return obstacleTo(key) !== undefined && withPartitions(key.table).some(({ data }) => data.length > 0);
}

/** The rows that refer to those `removed` through these keys, without those that are removed themselves. */
async function findLinked(
  archive: Archive,
  removed: readonly TakenRows[],
  keys: readonly ForeignKey[],
  job: Job,
): Promise<TakenRows[]> {
  const links = linksOf(
    archive,
    keys.filter((key) => !obstacleTo(key)),
    new Budget(LIMITS.values),
  );
  const isIn = (table: Table, side: Pick<KeySide, 'table'>): boolean =>
    withPartitionParents(table).includes(side.table);
  for (const taken of removed) {
    const incoming = links.filter(({ target }) => isIn(taken.table, target));
    for await (const bytes of incoming.length > 0 ? taken.read(job) : []) {
      const rows = { columns: taken.columns, bytes: bytesWithoutTags(bytes, taken.lossless) };
      for (const { target, held } of new Map(incoming.map((link) => [link.held, link])).values())
        for (const value of valuesOf(target, rows)) if (value !== undefined) held.add(value);
    }
  }

  const referring = new Set(
    keys.flatMap(({ table }) => dataEntries(archive, table, { withChildren: table.partitioned })),
  );
  const removedOf = new Map(removed.map((taken) => [taken.entry, taken]));
  const entries = archive.entries.filter((entry) => referring.has(entry));
  return takeRows(archive, entries, job, (batch) => {
    const { entry } = batch.origin;
    const table = catalogOf(archive).tableOf(entry)!;
    const takesAll = keys.some((key) => obstacleTo(key) && isIn(table, key));
    const tests = links
      .filter((link) => isIn(table, link.referring))
      .map(({ referring, held }) =>
        valuesOf(referring, batch).map((value) => value !== undefined && held.has(value)),
      );
    return Array.from({ length: batch.count }, (_, at) => at).filter(
      (at) =>
        (takesAll || tests.some((refers) => refers[at])) && !removedOf.get(entry)?.has(batch.firstRow + at),
    );
  });
}

/** The value that each row has on one side of a key. */
function valuesOf(
  side: KeySide,
  { bytes, columns }: Pick<TakenRows, 'columns'> & { bytes: Uint8Array },
): (string | undefined)[] {
  const text = toRaw(bytes);
  const cursor = new RowCursor(positionsOf(side.table, columns, side.columns));
  const read = keyReader(side, side.columns);
  cursor.load(text);
  return splitLines(text).map(() => (cursor.next(), read(cursor)));
}

function noticesOf(keys: readonly ForeignKey[]): Notice[] {
  const acting = keys.filter((key) => cascades(key) || clears(key));
  const lacking = acting.flatMap(({ table }) =>
    withPartitions(table).filter(({ data, partitioned }) => !partitioned && data.length === 0),
  );
  const notices = [...new Set(lacking)].map(({ qualifiedName }): Notice => {
    const message = `The DELETE can have reached ${qualifiedName}, whose rows are not in the dump.`;
    return { code: 'no-data', kind: 'gap', message };
  });
  const others = keys.filter((key) => !acting.includes(key)).map(describeKey);
  if (others.length > 0) {
    const message = `These keys do not cascade, so rows that were deleted to make way need an undo of their own, after this one: ${others.join(', ')}.`;
    notices.push({ code: 'no-cascade', message });
  }
  return notices;
}
