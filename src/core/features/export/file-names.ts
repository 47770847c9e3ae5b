import type { Table } from '../../catalog/model.ts';
import type { RowFormat } from '../../rows/formats.ts';

const EXTENSIONS: Partial<Record<string, string>> = {
  excel: 'csv',
  insert: 'sql',
  copy: 'sql',
  table: 'txt',
  markdown: 'md',
};
const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;
/** Characters, each of up to four bytes, that leave room for a suffix within 255 bytes. */
const LONGEST_STEM = 58;

function safeStem(name: string): string {
  const cleaned = name.normalize().replace(/[<>:"/\\|?*\p{C}\p{Zl}\p{Zp}]|^[-. ]|[. ]$/gu, '_');
  const fits = new TextEncoder().encode(cleaned).length <= 4 * LONGEST_STEM;
  const stem = fits ? cleaned : [...cleaned].slice(0, LONGEST_STEM).join('');
  return stem === '' || DEVICE.test(stem) ? `_${stem}` : stem;
}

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

export function exportFileNames(tables: readonly Table[], format: RowFormat | 'parquet'): string[] {
  return tables.map(fileNamer(format));
}
