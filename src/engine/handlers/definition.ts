import type { Entry } from '../../core/archive/entry.ts';
import { formatBytes, formatCount } from '../../core/base/format.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { displaySql } from '../../core/script/statements.ts';
import { maskSecrets } from '../../core/sql/secrets.ts';
import type { Definition, EntrySql, Truncated } from '../../protocol/definition.ts';
import { kindOf } from '../../protocol/kinds.ts';
import type { DumpSession } from '../dump-session.ts';
import type { CallHandlers } from '../handler.ts';
import { labelOf } from '../summary.ts';

const MAX_SQL = 200_000;
const MAX_ATTACHMENT = 5_000;
const MAX_LINKS = 200;

export const definitionCalls: CallHandlers<'definition'> = {
  'definition.get'(session, params): Definition {
    const entry = session.entry(params.entry);
    const catalog = catalogOf(session.archive);
    const table = catalog.tableOf(entry);
    const attachments = table?.definition === entry ? table.attachments : [];
    const shownBelow = new Set(attachments);
    const dependants = catalog.dependants(entry).filter((other) => !shownBelow.has(other));
    const hasRows = table && (table.data.length > 0 || table.children.length > 0);
    return {
      ...sqlOf(entry, MAX_SQL),
      facts: factsOf(session, entry),
      dependsOn: some(dependenciesOf(session, entry, table), labelOf),
      neededBy: some(dependants, labelOf),
      attachments: some(attachments.toSorted(byKind), (other) => sqlOf(other, MAX_ATTACHMENT)),
      table: hasRows ? table.id : undefined,
    };
  },
};

/** Indexes, constraints and triggers come first. */
function byKind(a: Entry, b: Entry): number {
  const late = Number(b.section === 'post-data') - Number(a.section === 'post-data');
  return late || kindOf(a.type).rank - kindOf(b.type).rank;
}

function some<Item>(entries: readonly Entry[], describe: (entry: Entry) => Item): Truncated<Item> {
  return { items: entries.slice(0, MAX_LINKS).map(describe), total: entries.length };
}

function sqlOf(entry: Entry, longest: number): EntrySql {
  // Masking comes first: a cut could leave a password without the quote that marks its end.
  const sql = maskSecrets(displaySql(entry), entry.standardStrings).trim();
  return { entry: labelOf(entry), sql: sql.slice(0, longest), cut: sql.length > longest };
}

/** A plain dump lists no dependencies, but the table that an entry lies beneath is one. */
function dependenciesOf({ archive }: DumpSession, entry: Entry, table: Table | undefined): Entry[] {
  const listed = entry.dependencies.flatMap((id) => archive.entry(id) ?? []);
  const implied =
    table?.definition === entry ? table.parents : table && entry.type !== 'SEQUENCE' ? [table] : [];
  return [...new Set([...listed, ...implied.flatMap(({ definition }) => definition ?? [])])];
}

function factsOf({ archive }: DumpSession, entry: Entry): Definition['facts'] {
  const extent = entry.hasData ? archive.knownExtent(entry) : undefined;
  const oid = entry.text('oid');
  const facts: [string, string | false | undefined][] = [
    ['Database', entry.database],
    ['Schema', entry.schema],
    ['Owner', entry.text('owner')],
    ['Tablespace', entry.text('tablespace')],
    ['Access method', entry.text('accessMethod')],
    ['Section', entry.section !== 'none' && entry.section],
    ['Entry id', String(entry.id)],
    ['OID', oid !== '0' && oid],
    ['Data file', extent?.file ?? entry.text('file')],
    ['Byte offset', extent?.offset !== undefined && formatCount(extent.offset)],
    ['Stored size', extent && formatBytes(extent.length)],
  ];
  return facts.flatMap(([name, value]) => (value ? [[name, value] as [string, string]] : []));
}
