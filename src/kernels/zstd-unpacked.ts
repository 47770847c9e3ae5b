// A zstd block is decoded in two halves, which can run in two threads: it is unpacked into its parts, and those are
// expanded. Unpacked, it is two counts, the literals, then the sequences.

export const MAX_LITERALS: u32 = 128 * 1024;
/** Each makes three bytes or more of the 128 KiB that a block may hold. */
export const MAX_SEQUENCES: u32 = MAX_LITERALS / 3;
/** A sequence is a count of literals, a match length and an offset. */
export const SEQUENCE_SIZE: u32 = 12;

/** The caller has some room before it, for a header. */
export const UNPACKED = memory.data(64 + MAX_LITERALS + MAX_SEQUENCES * SEQUENCE_SIZE + 64, 64) + 8;
export const LITERAL_COUNT = UNPACKED;
export const SEQUENCE_COUNT = UNPACKED + 4;
export const LITERALS = UNPACKED + 8;

export function zstdUnpacked(): usize {
  return UNPACKED;
}

export function literalsEnd(): usize {
  return LITERALS + load<u32>(LITERAL_COUNT);
}

export function sequencesStart(): usize {
  return (literalsEnd() + 3) & ~3;
}

export function sequencesEnd(): usize {
  return sequencesStart() + load<u32>(SEQUENCE_COUNT) * SEQUENCE_SIZE;
}
