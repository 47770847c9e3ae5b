import { indexOf, fromRaw, MiB } from '../../base/bytes.ts';
import { onDamage } from '../../base/errors.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import type { ByteSource } from '../../io/source.ts';
import { MAGIC } from '../header.ts';
import { INT_SIZE, intBytes } from '../values.ts';
import { BLOCK_HEAD, BLOCK_TYPES, blockIdAt, isBlockHeadOf } from './block-head.ts';
import type { Block } from './block.ts';

const ARCHIVE_START = fromRaw(`${MAGIC}\x01`);
/** A closing zero, and the type of a block. */
const BLOCK_STARTS = BLOCK_TYPES.map((type) => Uint8Array.of(...intBytes(0), type));
/** So much of a closing zero and a head can lie at the end of a buffer without being found. */
const STRADDLE = INT_SIZE + BLOCK_HEAD - 1;

/** After damage, searches for the head of a later block, right after a closing zero. */
export class Recovery {
  private readonly scanner: ByteScanner;

  constructor(
    source: ByteSource,
    from: number,
    /** The index of the damaged block; -1 for the TOC. */
    readonly after: number,
    readonly provisional: boolean,
    private readonly blockOf: (id: number) => Block | undefined,
  ) {
    this.scanner = new ByteScanner(source, from);
  }

  get position(): number {
    return this.scanner.position;
  }

  /** Searches one buffer. */
  async step(): Promise<{ block: Block; start: number } | 'searching' | 'exhausted'> {
    const { scanner } = this;
    if (!(await scanner.refill(1 * MiB).catch(onDamage(() => false)))) return 'exhausted';
    const { bytes } = scanner;
    // Past the start of another archive, appended or in a large object, the same ids belong to other tables.
    const foreign = indexOf(bytes, ARCHIVE_START, scanner.at);
    const unread = bytes.subarray(scanner.at, foreign < 0 ? undefined : foreign);
    const [found] = BLOCK_STARTS.flatMap((pattern) => this.firstBlockIn(unread, pattern) ?? []).sort(
      (a, b) => a.at - b.at,
    );
    if (found) return { block: found.block, start: scanner.position + found.at };
    scanner.at += Math.max(0, unread.length - STRADDLE);
    return foreign < 0 ? 'searching' : 'exhausted';
  }

  private firstBlockIn(bytes: Uint8Array, pattern: Uint8Array): { block: Block; at: number } | undefined {
    for (let zero = indexOf(bytes, pattern); zero >= 0; zero = indexOf(bytes, pattern, zero + 1)) {
      const at = zero + INT_SIZE;
      const block = this.blockOf(blockIdAt(bytes, at) ?? 0);
      if (block && block.index > this.after && isBlockHeadOf(block.entry, bytes, at)) return { block, at };
    }
    return undefined;
  }
}
