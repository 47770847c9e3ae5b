import { indexOf, fromRaw, MiB } from '../../base/bytes.ts';
import { isDamage } from '../../base/errors.ts';
import { Scanner } from '../../io/scanner.ts';
import type { ByteSource } from '../../io/source.ts';
import { MAGIC } from '../header.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { BLOCK_HEAD, blockIdAt, isBlockHeadOf } from './block-head.ts';
import type { Block } from './block.ts';

const ARCHIVE_START = fromRaw(`${MAGIC}\x01`);
const PATTERN = INT_SIZE + BLOCK_HEAD;

/** After damage, searches byte by byte for the head of a later block, right after a closing zero. */
export class Recovery {
  private readonly scanner: Scanner;

  constructor(
    source: ByteSource,
    from: number,
    /** The index of the damaged block; -1 for the TOC. */
    readonly after: number,
    private readonly blockOf: (id: number) => Block | undefined,
  ) {
    this.scanner = new Scanner(source, from);
  }

  get position(): number {
    return this.scanner.position;
  }

  /** Searches one buffer. */
  async step(): Promise<{ block: Block; start: number } | 'searching' | 'exhausted'> {
    const { scanner } = this;
    try {
      if (!(await scanner.refill(1 * MiB))) return 'exhausted';
    } catch (error) {
      if (isDamage(error)) return 'exhausted';
      throw error;
    }
    const { bytes } = scanner;
    // Past the start of another archive, appended or in a large object, the same ids belong to other tables.
    const foreign = indexOf(bytes, ARCHIVE_START, scanner.at);
    for (const end = (foreign < 0 ? bytes.length : foreign) - PATTERN; scanner.at <= end; scanner.at++) {
      const head = scanner.at + INT_SIZE;
      const id = blockIdAt(bytes, head);
      const block = id !== undefined && intAt(bytes, scanner.at) === 0 ? this.blockOf(id) : undefined;
      if (block && block.index > this.after && isBlockHeadOf(block.entry, bytes, head)) {
        return { block, start: scanner.position + INT_SIZE };
      }
    }
    return foreign < 0 ? 'searching' : 'exhausted';
  }
}
