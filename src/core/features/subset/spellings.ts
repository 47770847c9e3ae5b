import type { Archive } from '../../archive/archive.ts';
import { fromRaw, fromUtf8, toRaw, toUtf8, type Raw } from '../../base/bytes.ts';
import { quoteName } from '../../base/quoting.ts';
import { lowerCase, trimEnd } from '../../base/text.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { BaseType, ForeignKey, Table } from '../../catalog/model.ts';

function changeText(field: Raw, change: (text: string) => string): Raw {
  return /[\x80-\xff]/.test(field) ? toRaw(toUtf8(change(fromUtf8(fromRaw(field))))) : field.toLowerCase();
}

/** Locales differ on the dot of a Turkish I. */
function foldCase(text: string): string {
  return lowerCase(text.normalize()).replaceAll('i\u0307', 'i');
}

/** Each gives values that the server finds equal the same text. */
export const SPELLINGS = {
  exact: (field) => field,
  decimal: (field) => (field.includes('.') ? trimEnd(trimEnd(field, '0'), '.') : field),
  real: (field) => String(Math.fround(Number(field))),
  double: (field) => String(Number(field)),
  unpadded: (field) => trimEnd(field, ' '),
  caseless: (field) => changeText(field, foldCase),
  unaccented: (field) =>
    changeText(field, (text) =>
      foldCase(text)
        .normalize('NFD')
        .replace(/\p{Mn}/gu, ''),
    ),
  wallClock: (field) => field.replace(/(?<=:\d\d(\.\d+)?)[+-][\d:]+/, '').replace(/ 00:00:00(?!\.)/, ''),
} satisfies Record<string, (field: Raw) => Raw>;

export type Spelling = keyof typeof SPELLINGS;

/** Whether it may take two values for one that the server, by its locale, tells apart. */
export function isLoose(spelling: Spelling): boolean {
  return spelling === 'caseless' || spelling === 'unaccented' || spelling === 'wallClock';
}

function typeOf(archive: Archive, table: Table, name: string): BaseType {
  return catalogOf(archive).baseType(table.columns.find((column) => column.name === name)?.type, table);
}

/** How a column compares if its collation is one of those that find different text equal. */
function looseCollation(archive: Archive, table: Table, column: string): Spelling | undefined {
  const lines = table.definition?.text('sql').split('\n') ?? [];
  const line = lines.find((text) => text.trimStart().startsWith(`${quoteName(column)} `));
  if (!line?.includes(' COLLATE ')) return undefined;
  const collation = archive.entries.find(
    (entry) => entry.type === 'COLLATION' && line.replace(/,$/, '').endsWith(`.${quoteName(entry.name)}`),
  );
  const sql = collation?.text('sql') ?? '';
  if (!/deterministic = false/i.test(sql)) return undefined;
  return /level1|primary/i.test(sql) ? 'unaccented' : 'caseless';
}

/** For one column of a key. As on the server, the referring value is cast to the type that it refers to. */
export function spellingsOf(
  archive: Archive,
  key: ForeignKey,
  at: number,
): [referring: Spelling, target: Spelling] {
  const from = typeOf(archive, key.table, key.columns[at]!);
  const to = typeOf(archive, key.target!, key.targetColumns[at]!);
  if (to.dimensions > 0) return ['exact', 'exact'];
  if (to.name === 'numeric') return ['decimal', 'decimal'];
  if (to.name === 'real') return [from.name === 'double precision' ? 'double' : 'real', 'real'];
  if (to.name === 'double precision') return [from.name === 'real' ? 'real' : 'double', 'double'];
  if (to.name === 'character') return ['unpadded', 'unpadded'];
  if (/(^|\.)citext$/.test(to.name)) return ['caseless', 'caseless'];
  if ((to.category === 'date' || to.category === 'timestamp') && from.name !== to.name) {
    return ['wallClock', 'wallClock'];
  }
  const loose = looseCollation(archive, key.target!, key.targetColumns[at]!);
  return loose ? [loose, loose] : [from.name === 'character' ? 'unpadded' : 'exact', 'exact'];
}
