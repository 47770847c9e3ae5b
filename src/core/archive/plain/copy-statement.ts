import type { QualifiedName, SqlReader } from '../../sql/reader.ts';

export interface CopyStatement {
  table: QualifiedName;
  /** Where the rows are, unless they follow the statement. */
  file: string | undefined;
  /** The first option that makes the rows something other than COPY's usual text. */
  unsupported: string | undefined;
}

/** Options that change nothing when they have one of these values. */
const HARMLESS = new Map([
  ['format', ['text']],
  ['delimiter', ['\t']],
  ['delimiters', ['\t']],
  ['null', ['\\N']],
  ['header', ['false', 'off', '0']],
  ['oids', ['false', 'off', '0']],
  ['freeze', ['', 'true', 'on', '1', 'false', 'off', '0']],
]);

function firstUnsupported(reader: SqlReader): string | undefined {
  while (reader.token && !reader.at(';')) {
    const option = reader.next()!.value;
    if (['with', 'using', '(', ',', ')'].includes(option)) continue;
    reader.accept('as');
    const value = reader.token && reader.token.kind !== 'symbol' ? reader.next()!.value : '';
    if (HARMLESS.get(option)?.includes(value)) continue;
    return option === 'format' ? `FORMAT ${value}` : option.toUpperCase();
  }
  return undefined;
}

/** Undefined for anything but `COPY table FROM`. */
export function parseCopy(reader: SqlReader): CopyStatement | undefined {
  if (!reader.accept('copy')) return undefined;
  const binary = reader.accept('binary');
  const table = reader.qualifiedName();
  if (reader.at('(')) reader.skip();
  const oids = reader.accept('with', 'oids');
  if (!table || !reader.accept('from')) return undefined;
  reader.accept('program');
  const file = reader.accept('stdin') || reader.accept('pstdin') ? undefined : (reader.next()?.value ?? '');
  return { table, file, unsupported: binary ? 'BINARY' : oids ? 'WITH OIDS' : firstUnsupported(reader) };
}
