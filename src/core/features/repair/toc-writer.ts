import type { Entry, TextField } from '../../archive/entry.ts';
import {
  COMPRESSIONS,
  CUSTOM_FORMAT,
  MAGIC,
  NEWEST_VERSION,
  type Header,
  type TocLayout,
} from '../../archive/header.ts';
import { SECTIONS } from '../../archive/toc-page.ts';
import { INT_SIZE, intBytes, NO_DATA, OFFSET_KNOWN, OFFSET_UNKNOWN } from '../../archive/values.ts';
import { fromRaw, toRaw, type Raw } from '../../base/bytes.ts';

export type WrittenEntry = Pick<
  Entry,
  'id' | 'hasData' | 'section' | 'relationKind' | 'dependencies' | 'raw'
>;

const OFFSET_SIZE = 8;
/** Before 1.15 the header holds a level, and this one is zlib's default. */
const DEFAULT_LEVEL = -1;

const int = (value: number): Raw => toRaw(intBytes(value));
const string = (raw: Raw | null | undefined): Raw =>
  typeof raw === 'string' ? int(raw.length) + raw : int(-1);

/** The header and TOC of a custom archive, in the version of the original. Its length does not depend on `offsets`. */
export function tocBytes(
  header: Header,
  layout: TocLayout,
  entries: readonly WrittenEntry[],
  offsets: ReadonlyMap<number, number>,
): Uint8Array[] {
  const version = Math.min(layout.version, NEWEST_VERSION);
  const { second, minute, hour, day, month, year, summerTime } = header.created!;
  const front = [
    MAGIC,
    String.fromCharCode(1, version, layout.revision, INT_SIZE - 1, OFFSET_SIZE, CUSTOM_FORMAT),
    version >= 15
      ? String.fromCharCode(COMPRESSIONS.indexOf(header.compression))
      : int(header.compression === 'none' ? 0 : DEFAULT_LEVEL),
    ...[second, minute, hour, day, month - 1, year - 1900, Number(summerTime)].map(int),
    ...[layout.rawDatabase, header.serverVersion, header.dumpVersion].map(string),
    int(entries.length),
  ];
  return [front.join(''), ...entries.map((entry) => entryText(entry, version, offsets.get(entry.id)))].map(
    fromRaw,
  );
}

function entryText(entry: WrittenEntry, version: number, offset: number | undefined): Raw {
  const strings = (...fields: TextField[]): Raw => fields.map((field) => string(entry.raw(field))).join('');
  const position = new DataView(new ArrayBuffer(OFFSET_SIZE));
  position.setBigUint64(0, BigInt(offset ?? 0), true);
  return [
    int(entry.id),
    int(Number(entry.hasData)),
    strings('catalogOid', 'oid', 'tag', 'type'),
    version >= 11 ? int(SECTIONS.indexOf(entry.section) + 1) : '',
    strings('sql', 'dropSql', 'copySql', 'schema', 'tablespace'),
    version >= 14 ? strings('accessMethod') : '',
    version >= 16 ? int(entry.relationKind.charCodeAt(0) || 0) : '',
    strings('owner', 'withOids'),
    ...[...entry.dependencies.map(String), null].map(string),
    String.fromCharCode(!entry.hasData ? NO_DATA : offset === undefined ? OFFSET_UNKNOWN : OFFSET_KNOWN),
    toRaw(new Uint8Array(position.buffer)),
  ].join('');
}
