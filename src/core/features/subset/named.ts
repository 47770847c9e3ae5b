import type { Archive } from '../../archive/archive.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { keysNamed, parseKeyRule, resolveKey } from './added-keys.ts';
import type { Start } from './start.ts';
import { findSubset, loadWhole, type Subset, type SubsetOptions } from './subset.ts';

/** A subset by names as users type them. */
export interface NamedSubset extends Pick<SubsetOptions, 'largeObjects' | 'filter'> {
  starts: readonly (Omit<Start, 'table'> & { table: string })[];
  schema?: string;
  /** As `parseKeyRule` takes them. */
  keys?: readonly string[];
  whole?: readonly string[];
  noFollow?: readonly string[];
}

export async function findNamedSubset(archive: Archive, named: NamedSubset, job: Job): Promise<Subset> {
  await loadWhole(archive, job);
  const find = (table: string): Table => catalogOf(archive).find({ table, schema: named.schema });
  const keys = (named.keys ?? []).flatMap((text) => resolveKey(archive, parseKeyRule(text)));
  const starts = named.starts.map((start) => ({ ...start, table: find(start.table) }));
  const whole = named.whole?.flatMap((list) => tableNames(archive, list)).map(find);
  const noFollow = named.noFollow?.flatMap((name) => keysNamed(archive, name, keys));
  return findSubset(archive, starts, job, { ...named, keys, whole, noFollow });
}

/** Commas part names, unless a table has the whole as its name. */
function tableNames(archive: Archive, list: string): string[] {
  return catalogOf(archive).matching({ table: list }).length > 0 ? [list] : list.split(/\s*,\s*/);
}
