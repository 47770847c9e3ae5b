// All that a zstd block inherits from those before it, but for the window. It is in one piece, to be saved.

import { STATE_SIZE, STATES } from './zstd-fse';

export const HUFFMAN_BITS: u32 = 11;

const HUFFMAN_SIZE = 2 << HUFFMAN_BITS;
const LARGE_FSE_SIZE = i32(STATES) + 512 * STATE_SIZE;
const SMALL_FSE_SIZE = i32(STATES) + 256 * STATE_SIZE;

export const INHERITED_SIZE = 32 + HUFFMAN_SIZE + 2 * LARGE_FSE_SIZE + SMALL_FSE_SIZE;
export const INHERITED = memory.data(INHERITED_SIZE, 64);

export const RECENT_OFFSETS = INHERITED;
export const HAS_HUFFMAN = INHERITED + 16;
export const HUFFMAN_TABLE = INHERITED + 32;
export const LITERAL_LENGTHS = HUFFMAN_TABLE + HUFFMAN_SIZE;
export const MATCH_LENGTHS = LITERAL_LENGTHS + LARGE_FSE_SIZE;
export const OFFSETS = MATCH_LENGTHS + LARGE_FSE_SIZE;
