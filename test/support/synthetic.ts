import { intBytes } from '../../src/core/archive/values.ts';

const int = (value) => Buffer.from(intBytes(value));
const string = (text) =>
  text === null ? int(-1) : Buffer.concat([int(Buffer.byteLength(text)), Buffer.from(text)]);

const DIRECTORY_FORMAT = 5;
export const CODEC_BYTE = { none: 0, gzip: 1, lz4: 2, zstd: 3 };

export function headerBytes(codec = 'gzip', format = 1) {
  const date = [0, 0, 2, 1, 2, 126, 0].map(int);
  const fixed = Buffer.from([...Buffer.from('PGDMP'), 1, 16, 0, 4, 8, format, CODEC_BYTE[codec]]);
  return Buffer.concat([fixed, ...date, string('made'), string('18.6'), string('18.6')]);
}

/** A version 1.16 data entry, `{ id, objects?, offset?, sql? }`. One of a directory dump has a `file`. */
export function entryBytes({ id, objects, offset, sql = null, file }) {
  const location = Buffer.alloc(9);
  location[0] = offset === undefined ? 1 : 2;
  location.writeBigUInt64LE(BigInt(offset ?? 0), 1);
  const copy = objects ? null : `COPY public.t${id} (v) FROM stdin;\n`;
  return Buffer.concat([
    ...[id, 1].map(int),
    ...['0', String(id), `t${id}`, objects ? 'BLOBS' : 'TABLE DATA'].map(string),
    int(3),
    ...[sql, null, copy, 'public', null, null].map(string),
    int(0),
    ...['owner', 'false', null].map(string),
    file ? string(file) : location,
  ]);
}

export function tocBytes(blocks) {
  return Buffer.concat([int(blocks.length), ...blocks.map(entryBytes)]);
}

export function directoryToc(entries) {
  return Buffer.concat([headerBytes('gzip', DIRECTORY_FORMAT), tocBytes(entries)]);
}

const chunkList = (chunks) =>
  Buffer.concat([...chunks.flatMap((chunk) => [int(chunk.length), chunk]), int(0)]);

export function blockBytes({ id, chunks, objects }) {
  if (!objects) return Buffer.concat([Buffer.of(1), int(id), chunkList(chunks)]);
  return Buffer.concat([
    Buffer.of(3),
    int(id),
    ...objects.flatMap((object, at) => [int(at + 1), chunkList(object)]),
    int(0),
  ]);
}

/**
 * A custom archive of blocks `{ id, chunks }` or `{ id, objects }`, saved `piped`, `redirected` or `with offsets`,
 * and where each block starts and ends.
 */
export function buildArchive(blocks, { codec = 'gzip', saved = 'piped' } = {}) {
  const header = headerBytes(codec);
  const bodies = blocks.map(blockBytes);
  let offset = header.length + tocBytes(blocks).length;
  const placed = blocks.map((block, at) => ({ ...block, offset, end: (offset += bodies[at].length) }));
  const first = tocBytes(saved === 'with offsets' ? placed : blocks);
  const bytes = Buffer.concat([
    header,
    first,
    ...bodies,
    ...(saved === 'redirected' ? [tocBytes(placed)] : []),
  ]);
  return { bytes, placed };
}

/** Repeatable bytes that look compressed. */
export function noise(length, seed) {
  const bytes = Buffer.alloc(length);
  for (let at = 0, state = seed * 2654435761 || 1; at < length; at++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    bytes[at] = state;
  }
  return bytes;
}

export function split(bytes, size) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
}

/**
 * Stands for an archive of any size without holding it. Each table `{ id, fullChunks, lastChunk }` has chunks of
 * `chunkSize` bytes, its own or the archive's, and a shorter last one.
 */
export function generatedArchive(tables, { chunkSize = 4096, codec = 'gzip' } = {}) {
  const front = Buffer.concat([headerBytes(codec), tocBytes(tables)]);
  let size = front.length;
  const placed = tables.map((table) => ({
    chunkSize,
    ...table,
    offset: size,
    end: (size += 6 + table.fullChunks * ((table.chunkSize ?? chunkSize) + 5) + 5 + table.lastChunk + 5),
  }));

  function read(into, offset) {
    const count = Math.max(0, Math.min(into.length, size - offset));
    const put = (bytes, at) => {
      const from = Math.max(0, offset - at);
      if (from < bytes.length && at < offset + count)
        into.set(bytes.subarray(from, offset + count - at), at + from - offset);
    };
    into.fill(0xa5, 0, count);
    put(front, 0);
    for (const table of placed) {
      if (table.end <= offset || table.offset >= offset + count) continue;
      const first = table.offset + 6;
      put(Buffer.concat([Buffer.of(1), int(table.id)]), table.offset);
      const full = int(table.chunkSize);
      const stride = table.chunkSize + 5;
      for (
        let chunk = Math.max(0, Math.floor((offset - first) / stride));
        chunk < table.fullChunks;
        chunk++
      ) {
        if (first + chunk * stride >= offset + count) break;
        put(full, first + chunk * stride);
      }
      put(int(table.lastChunk), first + table.fullChunks * stride);
      put(int(0), table.end - 5);
    }
    return Promise.resolve(count);
  }
  return { source: { size, access: 'random', read, close: () => Promise.resolve() }, placed };
}
