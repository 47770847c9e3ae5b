import { safeStem } from '../../base/safe-name.ts';
import type { Table } from '../../catalog/model.ts';
import type { RowFormat } from '../../rows/formats.ts';

const EXTENSIONS: Partial<Record<string, string>> = {
  excel: 'csv',
  insert: 'sql',
  copy: 'sql',
  table: 'txt',
  markdown: 'md',
};

/** Gives out file names that are safe on every system, and distinct even where case does not count. */
export function fileNamer(
  format: RowFormat | 'parquet',
): (table: Pick<Table, 'qualifiedName' | 'database'>) => string {
  const taken = new Set<string>();
  return ({ database, qualifiedName }) => {
    const stem = safeStem(database === undefined ? qualifiedName : `${database}.${qualifiedName}`);
    for (let copy = 1; ; copy++) {
      const name = `${stem}${copy > 1 ? `-${copy}` : ''}.${EXTENSIONS[format] ?? format}`;
      const folded = name.toLowerCase().toUpperCase();
      if (taken.has(folded)) continue;
      taken.add(folded);
      return name;
    }
  };
}
