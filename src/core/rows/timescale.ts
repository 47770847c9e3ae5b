import { noticeOnce, type Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { MiB } from '../base/bytes.ts';
import { DumpError, type Notice } from '../base/errors.ts';
import { plural } from '../base/format.ts';
import type { Job } from '../base/job.ts';
import { append } from '../base/lists.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import { nameInString } from '../sql/ddl.ts';
import { decodeFields, NULL_FIELD } from './copy-text.ts';
import type { RawBatch } from './row.ts';

const CATALOG = '_timescaledb_catalog';
const ROW_COUNT = '_ts_meta_count';
/** How much compressed data is read just to give a total. */
const MAX_COUNTED = 32 * MiB;
const HINT = 'To read them, restore the whole dump into a server that has TimescaleDB.';

type Reader = (entry: Entry, job: Job) => AsyncIterable<RawBatch>;
type Row = Partial<Record<string, string | null>>;

interface Chunk {
  /** These three are absent where the dump leaves them out. */
  table?: Table;
  twin?: Table;
  hypertable?: Table;
  isCompressed: boolean;
}

/** Also the empty table that the twins of a hypertable belong to. */
function isTwin({ schema, name }: Table): boolean {
  return (
    schema === '_timescaledb_internal' && /^compress_hyper_|^_compressed_hypertable_|_compressed$/.test(name)
  );
}

/**
 * TimescaleDB keeps a hypertable's rows in child tables, its chunks. It moves those of a compressed chunk into a twin
 * table, a batch in each row, and leaves the chunk looking empty. Only its own catalog links the two.
 */
export class Timescale {
  private seen = 0;
  private isUsed = false;
  private readonly chunks = new Map<string | undefined, Map<Table, Chunk[]> | undefined>();
  private readonly counts = new Map<Table, { rows: number; bytes: number }>();

  constructor(
    private readonly archive: Archive,
    private readonly read: Reader,
  ) {}

  /** Quick, as every reading of rows asks it. */
  concerns(table: Table): boolean {
    const { tables } = catalogOf(this.archive);
    for (; !this.isUsed && this.seen < tables.length; this.seen++)
      this.isUsed = tables[this.seen]!.schema === CATALOG || isTwin(tables[this.seen]!);
    return this.isUsed && table.schema !== CATALOG && !isTwin(table);
  }

  /** After a table's stored rows: fails for a chunk that has more, and adds a notice for its hypertable. */
  async checkEnd(table: Table, entry: Entry, job: Job): Promise<void> {
    const notice = await this.noticeFor(table, job);
    if (!notice) return;
    const chunks = (await this.chunksIn(table.database, job))?.get(table);
    const own = chunks?.find((chunk) => chunk.table === table);
    if (chunks ? !own && table.children.length > 0 : table.parents.length === 0)
      return noticeOnce(this.archive, notice);
    const badRows = own?.twin && (await this.count(own.twin, job)).rows;
    if (badRows === 0 || own?.isCompressed === false) return;
    throw new DumpError('unsupported', notice.message, { entry: entry.reference, badRows, hint: HINT });
  }

  /** Says which rows of a hypertable, or of the one that a chunk belongs to, cannot be read. */
  async noticeFor(table: Table, job: Job): Promise<Notice | undefined> {
    const say = (message: string): Notice => ({ code: 'compressed-rows', message });
    const known = await this.chunksIn(table.database, job);
    if (!known) {
      const hypertable = table.parents[0] ?? table;
      const isAlike = (twin: Table): boolean =>
        isTwin(twin) &&
        hypertable.columns.every(({ name }) => twin.columns.some((column) => column.name === name));
      if (hypertable.children.length === 0 || !catalogOf(this.archive).tables.some(isAlike)) return undefined;
      return say(
        `TimescaleDB seems to keep rows of ${hypertable.qualifiedName} compressed, and only it can read those.`,
      );
    }
    const hypertable = known.get(table)?.[0]?.hypertable ?? table;
    const chunks = known.get(hypertable) ?? [];
    let [rows, bytes, isAll] = [0, 0, true];
    for (const { twin, isCompressed } of chunks) {
      if (!isCompressed) continue;
      const count = twin && bytes < MAX_COUNTED ? await this.count(twin, job) : undefined;
      isAll &&= count !== undefined;
      rows += count?.rows ?? 0;
      bytes += count?.bytes ?? 0;
    }
    if (rows > 0 || !isAll) {
      const amount = rows === 0 ? 'rows' : `${isAll ? '' : 'at least '}${plural(rows, 'row')}`;
      return say(
        `TimescaleDB keeps ${amount} of ${hypertable.qualifiedName} compressed, and only it can read those.`,
      );
    }
    const absent = chunks.filter((chunk) => !chunk.table || !hypertable.children.includes(chunk.table));
    if (absent.length === 0 || table !== hypertable) return undefined;
    return say(
      `TimescaleDB keeps the rows of ${table.qualifiedName} in ${plural(absent.length, 'chunk')} that this dump does not link to it.`,
    );
  }

  /** A hypertable has all its chunks, and a chunk itself. Undefined where the catalog cannot be read, as from a pipe. */
  private async chunksIn(database: string | undefined, job: Job): Promise<Map<Table, Chunk[]> | undefined> {
    const { archive } = this;
    if (this.chunks.has(database)) return this.chunks.get(database);
    if (archive.isReadOnce) return undefined;
    await archive.load(job);
    const chunks = await this.readCatalog(database, job).catch((error: unknown) => {
      if (!(error instanceof DumpError) || error.code === 'cancelled') throw error;
      return undefined;
    });
    this.chunks.set(database, chunks);
    return chunks;
  }

  private async readCatalog(
    database: string | undefined,
    job: Job,
  ): Promise<Map<Table, Chunk[]> | undefined> {
    const stored = catalogOf(this.archive).tables.filter(
      (table) => table.database === database && table.data.length > 0,
    );
    const byName = new Map(stored.map((table) => [table.qualifiedName, table]));
    const rowsOf = async (name: string): Promise<Row[]> => {
      const rows: Row[] = [];
      for await (const row of this.rowsOf(byName.get(`${CATALOG}.${name}`), job)) rows.push(row);
      return rows;
    };
    const named = (relation: string | null | undefined): Table | undefined => {
      const name = nameInString(relation ?? '');
      return name && byName.get(`${name.schema ?? 'public'}.${name.name}`);
    };
    const tableOf = (row: Row | undefined): Table | undefined =>
      row && (row.relid ? named(row.relid) : byName.get(`${row.schema_name}.${row.table_name}`));
    if (!byName.has(`${CATALOG}.chunk`)) return undefined;

    const hypertables = new Map((await rowsOf('hypertable')).map((row) => [row.id, tableOf(row)]));
    const rows = new Map((await rowsOf('chunk')).map((row) => [row.id, row]));
    // From version 2.29, the link is here.
    const twins = new Map(
      (await rowsOf('compression_settings')).map((row) => [row.relid, row.compress_relid]),
    );
    const chunks = new Map<Table, Chunk[]>();
    for (const row of rows.values()) {
      if (row.dropped === 't' || row.osm_chunk === 't') continue;
      const { compressed_chunk_id: twinId, relid } = row;
      const twinName = relid && twins.get(relid);
      const chunk: Chunk = {
        table: tableOf(row),
        twin: twinId ? tableOf(rows.get(twinId)) : named(twinName),
        hypertable: hypertables.get(row.hypertable_id) ?? tableOf(row)?.parents[0],
        isCompressed: !!(twinId ?? twinName),
      };
      for (const holder of [chunk.hypertable, chunk.table]) if (holder) append(chunks, holder, chunk);
    }
    return chunks;
  }

  private async count(twin: Table, job: Job): Promise<{ rows: number; bytes: number }> {
    let count = this.counts.get(twin);
    if (count) return count;
    count = { rows: 0, bytes: 0 };
    for await (const row of this.rowsOf(twin, job)) {
      count.rows += Number(row[ROW_COUNT] ?? 1);
      for (const value of Object.values(row)) count.bytes += value?.length ?? 0;
    }
    this.counts.set(twin, count);
    return count;
  }

  private async *rowsOf(table: Table | undefined, { signal }: Job): AsyncGenerator<Row> {
    for (const entry of table?.data ?? []) {
      for await (const { bytes, columns } of this.read(entry, { signal })) {
        for (const fields of decodeFields(bytes, columns.length))
          yield Object.fromEntries(
            columns.map(({ name }, at) => [name, fields[at] === NULL_FIELD ? null : fields[at]]),
          );
      }
    }
  }
}
