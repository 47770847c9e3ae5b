import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { catalogOf, type Catalog } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { losslessEncoding } from '../../rows/lossless.ts';
import { AGES, both, opposite, type Pair } from './model.ts';

/** The part of one dump that is compared. */
export interface Side {
  archive: Archive;
  catalog: Catalog;
  entries: readonly Entry[];
  tables: readonly Table[];
  /** What tells the objects of one database from another's: nothing, unless whole clusters are compared. */
  databaseOf(object: { database?: string | undefined }): string | undefined;
  /** Whether damage may have cost it entries, so that what it lacks may have been there. */
  incomplete: boolean;
  hasSchema: boolean;
  hasData: boolean;
  lossless: Encoding | undefined;
}

const NOT_SCHEMA =
  /^(ENCODING|STDSTRINGS|SEARCHPATH|DATABASE.*|STATEMENT|BLOB.*|.* DATA|SEQUENCE SET|COMMENT|ACL)$/;

function databasesOf({ entries }: Archive): string[] {
  return [...new Set(entries.flatMap((entry) => entry.database ?? []))];
}

export function sideOf(archive: Archive, database?: string, clusters = false): Side {
  const catalog = catalogOf(archive);
  const within = (object: { database?: string | undefined }): boolean =>
    database === undefined || object.database === database;
  const entries = archive.entries.filter(within);
  const hasData = entries.some((entry) => entry.hasData || entry.type === 'SEQUENCE SET');
  return {
    archive,
    catalog,
    entries,
    tables: catalog.tables.filter(within),
    databaseOf: (object) => (clusters ? object.database : undefined),
    incomplete: archive.problems.length > 0,
    hasSchema: !hasData || entries.some((entry) => !NOT_SCHEMA.test(entry.type)),
    hasData,
    lossless: losslessEncoding(archive),
  };
}

/** Two clusters are compared whole. Beside a single database, a cluster stands for the one of that name. */
export function sidesOf(archives: Pair<Archive>, database?: string): Pair<Side> {
  const names = both((age) => databasesOf(archives[age]));
  const clusters = database === undefined && AGES.every((age) => names[age].length > 1);
  return both((age) => {
    if (clusters || names[age].length === 0) return sideOf(archives[age], undefined, clusters);
    const wanted = database ?? names[opposite(age)][0] ?? archives[opposite(age)].header.database;
    const chosen = names[age].length === 1 ? names[age][0] : names[age].find((name) => name === wanted);
    if (chosen !== undefined) return sideOf(archives[age], chosen, false);
    throw new DumpError('ambiguous', `The ${age} dump holds ${names[age].length} databases.`, {
      candidates: names[age],
    });
  });
}

/** Two codes of one character differ only between dumps in the same encoding. */
export function sharedEncoding({ old: before, new: after }: Pair<Side>): Encoding | undefined {
  return before.lossless?.name === after.lossless?.name ? before.lossless : undefined;
}

export function identityOf(side: Side, object: Entry | Table): string {
  return [side.databaseOf(object), object.schema || 'public', object.name].join('\0');
}
