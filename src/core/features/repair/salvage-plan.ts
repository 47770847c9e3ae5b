import type { Archive } from '../../archive/archive.ts';
import type { Entry, TextField } from '../../archive/entry.ts';
import { encodeRaw } from '../../base/encoding.ts';
import { plural } from '../../base/format.ts';
import { quoteName, quoteQualified } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { statedColumns } from '../../rows/read.ts';
import type { WrittenEntry } from './toc-writer.ts';

/** What verifying found for one entry with data. */
export interface Survivor {
  id: number;
  status: 'whole' | 'partial' | 'corrupt' | 'missing';
  rows: number;
  lostOids?: number[];
  error?: unknown;
}

export interface Loss {
  kind: 'rows' | 'large-objects' | 'constraint' | 'definition';
  id: number;
  message: string;
}

export interface SalvagePlan {
  entries: (Entry | WrittenEntry)[];
  /** The entries whose stored bytes cannot be copied as they are. */
  flawed: Map<number, Survivor>;
  losses: Loss[];
}

/** Chooses what goes into a dump that restores without an error. */
export function planSalvage(archive: Archive, survivors: readonly Survivor[]): SalvagePlan {
  const catalog = catalogOf(archive);
  const harmed = new Map(
    survivors.filter(({ status }) => status !== 'whole').map((survivor) => [survivor.id, survivor]),
  );
  const keptRows = new Map(survivors.map((survivor) => [survivor.id, rowsKept(survivor)]));
  const losses: Loss[] = [];
  const dropped = new Set<number>();
  const drop = (entry: Entry): void => {
    if (dropped.has(entry.id)) return;
    dropped.add(entry.id);
    catalog.dependants(entry).forEach(drop);
  };

  for (const entry of archive.entries) {
    const survivor = harmed.get(entry.id);
    if (!survivor) continue;
    losses.push(lossOf(entry, survivor));
    const keepsNothing = entry.type === 'BLOBS' ? survivor.rows === 0 : rowsKept(survivor) === 0;
    if (entry.hasData && keepsNothing) dropped.add(entry.id);
  }

  const family = (table: Table): Entry[] =>
    [table, ...(table.partitioned ? table.descendants : [])].flatMap(({ data }) => data);
  for (const table of harmed.size > 0 ? catalog.tables : []) {
    for (const { entry, name, target, inherited } of table.foreignKeys) {
      const targetIsHarmed = !!target && family(target).some(({ id }) => harmed.has(id));
      if (inherited || !targetIsHarmed || !family(table).some(({ id }) => keptRows.get(id))) continue;
      const key = `The foreign key ${name ?? entry.name} of ${table.qualifiedName}`;
      const isOwnEntry = entry !== table.definition;
      if (isOwnEntry) drop(entry);
      const fate = isOwnEntry ? 'is left out' : 'is part of its CREATE TABLE, and may refuse some rows';
      losses.push({
        kind: 'constraint',
        id: entry.id,
        message: `${key} ${fate}, because ${target.qualifiedName} lost rows.`,
      });
    }
  }

  const standIns = new Map<Entry, WrittenEntry>();
  for (const table of tablesThatLostTheirDefinition(archive)) {
    const [data] = table.data;
    const id = data!.dependencies[0]!;
    standIns.set(data!, standInFor(table, data!, id));
    for (const entry of archive.entries) if (entry !== data && entry.dependencies.includes(id)) drop(entry);
    dropped.delete(data!.id);
    const message = `The definition of ${table.qualifiedName} is lost. Its rows go into text columns, without what was built on the table.`;
    losses.push({ kind: 'definition', id, message });
  }

  const entries = archive.entries
    .filter(({ id }) => !dropped.has(id))
    .flatMap((entry) => [standIns.get(entry) ?? [], entry].flat());
  const flawed = new Map(survivors.filter(({ error }) => error).map((survivor) => [survivor.id, survivor]));
  return { entries, flawed, losses };
}

/** The rows of a corrupt table may be wrong, and a wrong row is worse than none. */
function rowsKept({ status, rows }: Survivor): number {
  return status === 'corrupt' ? 0 : rows;
}

function lossOf(entry: Entry, survivor: Survivor): Loss {
  const { id } = entry;
  if (entry.type === 'BLOBS') {
    const message = `Of the large objects ${entry.name}, ${plural(survivor.rows, 'is', 'are')} kept. The others will be empty.`;
    return { kind: 'large-objects', id, message };
  }
  const kept = rowsKept(survivor);
  const why = survivor.status === 'corrupt' ? 'its data is corrupt' : 'its data is missing';
  const fate =
    kept > 0 ? `keeps its first ${plural(kept, 'row')}; the rest are lost` : `is left empty, because ${why}`;
  return { kind: 'rows', id, message: `${entry.qualifiedName} ${fate}.` };
}

/** An extension's tables have no definition either, so this looks only where the TOC is known to have a hole. */
function tablesThatLostTheirDefinition(archive: Archive): Table[] {
  if (!archive.problems.some(({ details }) => details.lostEntries)) return [];
  const { tables } = catalogOf(archive);
  if (!tables.some((table) => table.definition)) return [];
  return tables.filter(
    ({ definition, data: [data] }) =>
      !definition && data?.dependencies[0] && !archive.entry(data.dependencies[0]),
  );
}

function standInFor(table: Table, data: Entry, id: number): WrittenEntry {
  const name = quoteQualified(table.schema, table.name);
  const columns = (statedColumns(table) ?? storedColumns(table)).map(
    (column) => `    ${quoteName(column.name)} text`,
  );
  const own: Partial<Record<TextField, string | null>> = {
    type: 'TABLE',
    sql: encodeRaw(`CREATE TABLE ${name} (\n${columns.join(',\n')}\n);\n`, data.encoding),
    dropSql: encodeRaw(`DROP TABLE ${name};\n`, data.encoding),
    copySql: null,
  };
  const raw = (field: TextField): string | null => (field in own ? (own[field] ?? null) : data.raw(field));
  return { id, hasData: false, section: 'pre-data', relationKind: 'r', dependencies: [], raw };
}
