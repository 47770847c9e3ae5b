import { KiB } from '../base/bytes.ts';
import type { Mixer } from './checksum.ts';
import type { Input } from './input.ts';

interface Saveable {
  /** Gives nothing if the state cannot be had, or is too large to be worth keeping. */
  save(): Uint8Array | undefined;
  close(): void;
}

export type InflateStatus = 'ended' | 'needs-input' | 'corrupt';

/** Decodes one raw deflate stream. */
export interface Inflater extends Saveable {
  /** Takes what it can, and leaves in `input` what follows the stream. Output is valid until it goes on. */
  inflate(input: Input): Generator<Uint8Array, InflateStatus>;
}

/** Decodes the blocks of one frame. Output is valid until the next call, and absent if the block is corrupt. */
export interface BlockDecoder extends Saveable {
  /** `isCut` says that the end of the block is missing: whatever is certain without it is given. */
  decode(block: Uint8Array, isCut?: boolean): Uint8Array | undefined;
  /** Takes a block that was not compressed, since later ones may refer to it, and gives it back. */
  remember(bytes: Uint8Array): Uint8Array;
  /** Gives the tables that an unpacker needs. From then on `decode` takes unpacked blocks. */
  split?(): Uint8Array;
  readonly isSplit?: boolean;
}

export interface BlockLimits {
  /** How far back from its own start a block may refer. */
  window: number;
  /** The most that a block holds once decoded. */
  blockSize: number;
}

/** The inner loops under the frame readers, which exist twice: as kernels, and in portable JavaScript. */
export interface Toolkit {
  readonly name: string;
  inflater(saved?: Uint8Array): Inflater;
  lz4(limits: BlockLimits, saved?: Uint8Array): BlockDecoder;
  zstd(limits: BlockLimits, saved?: Uint8Array): BlockDecoder;
  mix: Mixer;
  /** Makes a saved state smaller. `unpack` is told the original length. */
  pack(state: Uint8Array): Uint8Array;
  unpack(packed: Uint8Array, length: number): Uint8Array;
}

export const DEFLATE_WINDOW = 32 * KiB;
export const ZSTD_BLOCK_SIZE = 128 * KiB;

/** The most that `length` bytes can take up as an lz4 block. */
export function lz4Bound(length: number): number {
  return length + Math.floor(length / 255) + 16;
}
