import type { Archive } from '../../archive/archive.ts';
import type { Entry, TextField } from '../../archive/entry.ts';
import { encodeRaw } from '../../base/encoding.ts';
import type { DumpError, Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import { quoteName, quoteQualified } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { statedColumns } from '../../rows/read.ts';
import type { DataVerdict } from '../verify/verify.ts';
import type { WrittenEntry } from './toc-writer.ts';

export interface SalvagePlan {
  entries: (Entry | WrittenEntry)[];
  /** The entries whose stored bytes cannot be copied as they are. */
  flawed: Map<number, DataVerdict>;
  losses: Notice[];
}

/** Chooses what goes into a dump that restores without an error. */
export function planSalvage(archive: Archive, checks: readonly DataVerdict[]): SalvagePlan {
  const catalog = catalogOf(archive);
  const byId = new Map(checks.map((check) => [check.id, check]));
  const dropped = new Set<number>();
  const placeholders = new Map<Entry, WrittenEntry>();

  function drop(entry: Entry): void {
    if (dropped.has(entry.id)) return;
    dropped.add(entry.id);
    for (const dependant of catalog.dependants(entry)) drop(dependant);
  }

  /** Of the table and its partitions. One whose data entry is lost goes by the id of its definition. */
  const checksOf = (table: Table): DataVerdict[] =>
    [table, ...(table.partitioned ? table.descendants : [])]
      .flatMap(({ id, data }) => (data.length > 0 ? data.map((entry) => entry.id) : id))
      .flatMap((id) => byId.get(id) ?? []);

  function* dropLostData(): Generator<Notice> {
    for (const entry of archive.entries) {
      const check = byId.get(entry.id);
      if (!check || !isDamaged(check)) continue;
      const kept = entry.type === 'BLOBS' ? check.rows : rowsKept(check);
      if (entry.hasData && kept === 0) dropped.add(entry.id);
      yield entry.type === 'BLOBS' ? lostObjects(archive, entry, check) : lostRows(entry, check);
    }
  }

  function* dropForeignKeys(): Generator<Notice> {
    if (!checks.some(isDamaged)) return;
    for (const table of catalog.tables) {
      for (const { entry, name, target, inherited } of table.foreignKeys) {
        if (inherited || !target || !checksOf(target).some(isDamaged)) continue;
        if (!checksOf(table).some((check) => rowsKept(check) > 0 || check.unchecked)) continue;
        const isOwnEntry = entry !== table.definition;
        if (isOwnEntry) drop(entry);
        const key = `The foreign key ${name ?? entry.name} of ${table.qualifiedName}`;
        const fate = isOwnEntry ? 'is left out' : 'is part of its CREATE TABLE, and may refuse some rows';
        yield {
          code: 'lost-constraint',
          kind: 'loss',
          message: `${key} ${fate}, because ${target.qualifiedName} lost rows.`,
        };
      }
    }
  }

  function* replaceLostDefinitions(): Generator<Notice> {
    for (const table of tablesThatLostTheirDefinition(archive)) {
      const data = table.data[0]!;
      const id = data.dependencies[0]!;
      placeholders.set(data, placeholderFor(table, data, id));
      const keepsRows = !dropped.has(data.id);
      for (const entry of archive.entries) if (entry !== data && entry.dependencies.includes(id)) drop(entry);
      if (keepsRows) dropped.delete(data.id);
      const message = `The definition of ${table.qualifiedName} is lost. Its rows go into text columns, without what was built on the table.`;
      yield { code: 'lost-definition', kind: 'loss', message };
    }
  }

  const losses = [
    ...dropLostData(),
    ...dropForeignKeys(),
    ...replaceLostDefinitions(),
    ...lostEntries(archive),
  ];
  const entries = archive.entries.flatMap((entry) =>
    [placeholders.get(entry) ?? [], dropped.has(entry.id) ? [] : entry].flat(),
  );
  const flawed = new Map([...byId].filter(([, { error }]) => error));
  return { entries, flawed, losses };
}

/** Damage that has cost the dump some of its entries. In plain SQL, any may have. */
export function damageToEntries({ problems, hasToc }: Archive): DumpError | undefined {
  return problems.find(({ details }) => details.lostEntries || !hasToc);
}

function lostEntries(archive: Archive): Notice[] {
  const damage = damageToEntries(archive);
  if (!damage) return [];
  const message = `Definitions may be missing, such as indexes and constraints. ${damage.describe()}`;
  return [{ code: 'lost-definition', kind: 'loss', message }];
}

function isDamaged({ status }: DataVerdict): boolean {
  return status !== 'whole';
}

/** Unless its bad rows are known, any row of a corrupt table may be wrong, and a wrong row is worse than none. */
function rowsKept({ status, rows, error }: DataVerdict): number {
  return status === 'corrupt' && !error?.details.badRows ? 0 : rows;
}

function lostObjects({ script }: Archive, entry: Entry, { rows }: DataVerdict): Notice {
  const fate = script ? 'cut short or empty' : 'empty';
  const message = `Of the large objects ${entry.name}, ${plural(rows, 'is', 'are')} kept. The others will be ${fate}.`;
  return { code: 'lost-large-objects', kind: 'loss', message };
}

function lostRows(entry: Entry, check: DataVerdict): Notice {
  const kept = rowsKept(check);
  const { error } = check;
  if (error?.details.badRows) {
    const lost =
      plural(error.details.badRows, 'bad row') +
      (error.code === 'truncated' ? ' and those after the cut' : '');
    const message = `${entry.qualifiedName} keeps ${plural(kept, 'row')}, without ${lost}. ${error.message}`;
    return { code: 'lost-rows', kind: 'loss', message };
  }
  const why = check.status === 'corrupt' ? 'its data is corrupt' : 'its data is missing';
  const fate =
    kept > 0 ? `keeps its first ${plural(kept, 'row')}; the rest are lost` : `is left empty, because ${why}`;
  return { code: 'lost-rows', kind: 'loss', message: `${entry.qualifiedName} ${fate}.` };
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

function placeholderFor(table: Table, data: Entry, id: number): WrittenEntry {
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
