import { BLOCK_HEAD } from '../../src/core/archive/custom/block-head.ts';
import { emptyTally } from '../../src/core/archive/custom/chunk-tally.ts';
import { hopChunks } from '../../src/core/archive/custom/hops.ts';
import { KiB } from '../../src/core/base/bytes.ts';
import { ByteScanner } from '../../src/core/io/byte-scanner.ts';
import type { ByteSource } from '../../src/core/io/source.ts';
import { FileSource } from '../../src/node/file-source.ts';
import { withCustomArchive } from './custom-archive.ts';

const SEGMENT = 512 * KiB;

/**
 * Stands for an archive whose large tables are `times` as long, without writing it: every half MiB of whole chunks is
 * repeated in place, so that the rows drift as they did. Its blocks can be located, but not decoded.
 */
export async function stretch(path: string, times: number): Promise<ByteSource> {
  const parts: { at: number; from: number; length: number }[] = [];
  let [size, copied] = [0, 0];
  const add = (from: number, end: number): void => {
    parts.push({ at: size, from, length: end - from });
    size += end - from;
    copied = end;
  };
  await withCustomArchive(path, {}, async (archive, data) => {
    for (const entry of data) {
      const scanner = new ByteScanner(archive.source, (await archive.extent(entry)).offset! + BLOCK_HEAD);
      const hop = (length: number) => hopChunks(scanner, scanner.position + length, 'read', emptyTally());
      // A stream's header comes only once.
      if (await hop(1)) continue;
      for (let from = scanner.position; !(await hop(SEGMENT)); from = scanner.position) {
        add(copied, scanner.position);
        for (let copy = 1; copy < times; copy++) add(from, scanner.position);
      }
    }
    add(copied, archive.size!);
  });

  return {
    size,
    access: 'random',
    async read(into, offset) {
      const file = FileSource.open(path);
      let count = 0;
      for (const { at, from, length } of parts) {
        const skip = offset + count - at;
        if (skip >= length || count === into.length) continue;
        count += await file.read(into.subarray(count, count + length - skip), from + skip);
      }
      await file.close();
      return count;
    },
    close: () => Promise.resolve(),
  };
}
