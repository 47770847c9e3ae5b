import { fromRaw, MiB, toRaw } from '../../core/base/bytes.ts';
import type { Job } from '../../core/base/job.ts';
import { quoteLiteral } from '../../core/base/quoting.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { storedColumn, type DuckDb, type StoredRows } from '../../core/features/query/duckdb.ts';
import { withFile, writeToDescriptor } from '../output.ts';
import { systemError } from '../system-error.ts';
import { constants, rm } from 'node:fs/promises';

/** Rows reach DuckDB's CSV reader through files of about this size: one is read while the next is written. */
const PIECE = 64 * MiB;
export const SMALLEST_BUFFER = 4 * MiB;
/** A first line to skip, since the reader would take a byte order mark off the first row. */
const HEADER = fromRaw('-\n');

interface Piece {
  path: string;
  longestBatch: number;
  last: boolean;
}

/** A table to fill. Of rows that have `width` columns, it has those at the positions `kept`. */
export interface Target {
  table: string;
  width: number;
  kept: readonly number[];
}

/** The two files are written in turns: writing over a file's pages costs the system far less than finding new ones. */
export async function loadThroughFiles(
  database: DuckDb,
  paths: readonly [string, string],
  batches: ByteStream,
  { table, width, kept }: Target,
  job: Job,
): Promise<StoredRows> {
  const names = Array.from({ length: Math.max(width, 1) }, (_, at) => storedColumn(at));
  // The reader skips blank lines, which are rows when there is only one column.
  const padded = width < 2;
  const source = (padded ? withEmptyField(batches) : batches)[Symbol.asyncIterator]();
  const fields = [...names, ...(padded ? ['padding'] : [])].map((name) => `${name}: 'VARCHAR'`);
  let rows = 0;
  let longRows = false;

  async function insert({ path, longestBatch }: Piece): Promise<void> {
    const buffer = Math.max(SMALLEST_BUFFER, longestBatch + HEADER.length);
    const long = buffer > SMALLEST_BUFFER;
    longRows ||= long;
    const sql = `INSERT INTO ${table} SELECT ${kept.map(storedColumn).join()} FROM read_csv(${quoteLiteral(path)},
      columns = {${fields.join()}}, delim = '\t', new_line = '\\n', quote = '', escape = '', nullstr = '\\N',
      auto_detect = false, skip = 1, header = false, hive_partitioning = false,
      max_line_size = ${buffer}, buffer_size = ${buffer}, parallel = ${!long})`;
    const [inserted] = await database.run(sql, job);
    rows += Number(inserted![0]);
  }

  let inserting = Promise.resolve();
  try {
    for (let turn = 0, last = false; !last; turn++) {
      const piece = await writePiece(paths[turn % 2]!, source, job);
      await inserting;
      inserting = insert(piece);
      inserting.catch(() => undefined); // Raised by the next await.
      ({ last } = piece);
    }
    await inserting;
    return { table, rows, longRows };
  } catch (error) {
    await Promise.allSettled([inserting, source.return?.()]);
    throw systemError(error, 'write rows to the temporary folder');
  } finally {
    await Promise.allSettled(paths.map((path) => rm(path, { force: true })));
  }
}

async function writePiece(path: string, source: AsyncIterator<Uint8Array>, job: Job): Promise<Piece> {
  const piece: Piece = { path, longestBatch: 0, last: false };
  let size = HEADER.length;
  async function* batches(): ByteStream {
    yield HEADER;
    while (size < PIECE) {
      const next = await source.next();
      if (next.done) return void (piece.last = true);
      size += next.value.length;
      piece.longestBatch = Math.max(piece.longestBatch, next.value.length);
      yield next.value;
    }
  }
  await withFile(path, constants.O_WRONLY | constants.O_CREAT, 0o600, async (file) => {
    await writeToDescriptor(file.fd, batches(), job);
    await file.truncate(size);
  });
  return piece;
}

async function* withEmptyField(batches: ByteStream): ByteStream {
  for await (const bytes of batches) yield fromRaw(toRaw(bytes).replaceAll('\n', '\t\n'));
}
