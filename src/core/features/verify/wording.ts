import type { Archive } from '../../archive/archive.ts';
import type { Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Table } from '../../catalog/model.ts';
import type { DataVerdict, Verification } from './verify.ts';

const NAMES_IN_A_NOTE = 5;

export function uncheckedNotes(tables: readonly DataVerdict[]): Notice[] {
  return tables.flatMap(({ name, rows, unchecked }) =>
    unchecked
      ? {
          code: 'unchecked',
          message: `Only ${plural(rows, 'row')} of ${name} could be checked and counted. ${unchecked}`,
        }
      : [],
  );
}

export function unsizedNotes({ header }: Archive, largeObjects: readonly DataVerdict[]): Notice[] {
  if (header.format !== 'directory' || largeObjects.every(({ checksummed }) => checksummed)) return [];
  const message =
    header.compression === 'none'
      ? 'The dump does not store the sizes of large objects, so a file of one that was cut short would not show.'
      : 'The dump does not store the sizes of large objects, so a file of one that was emptied would not show.';
  return [{ code: 'unsized-objects', message }];
}

export function noDataNotes(withoutData: readonly Table[], dataEntries: number): Notice[] {
  if (withoutData.length === 0) return [];
  if (dataEntries === 0)
    return [{ code: 'schema-only', message: 'The dump holds definitions, but no rows.' }];
  const names = withoutData.slice(0, NAMES_IN_A_NOTE).map((table) => table.qualifiedName);
  const more = withoutData.length > names.length ? ', …' : '';
  const message = `${plural(withoutData.length, 'table has', 'tables have')} a definition but no data, as with --exclude-table-data: ${names.join(', ')}${more}.`;
  return [{ code: 'no-data-entry', message }];
}

export function summaryOf({
  problems,
  tables,
  largeObjects,
  checksummed,
  completeness,
}: Omit<Verification, 'verdict' | 'summary'>): string {
  const isHarmed = ({ status }: DataVerdict): boolean => status !== 'whole';
  if (problems.length > 0) {
    const harmed = tables.filter(isHarmed).length;
    const objects = largeObjects.some(isHarmed) ? ' Some large objects are lost.' : '';
    if (harmed > 0)
      return `${harmed} of ${plural(tables.length, 'table')} ${harmed === 1 ? 'is' : 'are'} not whole.${objects}`;
    return objects.trim() || 'The rows of every table are whole, but the file has other faults.';
  }
  const ending =
    completeness === 'unknown'
      ? " Without pg_dump's first and last lines, there is no telling whether the file is complete."
      : '';
  if (tables.length + largeObjects.length === 0) return `The structure is sound.${ending}`;
  return checksummed
    ? `The structure is sound, and checksums confirm the data.${ending}`
    : `The structure is sound. The data has no checksum, so a changed value cannot be ruled out.${ending}`;
}
