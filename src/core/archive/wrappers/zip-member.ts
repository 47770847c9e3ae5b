import { concat, NO_BYTES } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { crc32 } from '../../codec/byte-sums.ts';
import type { Decoder, DecoderFactory, DecoderOptions, StreamCodec } from '../../codec/decoder.ts';
import type { ZipRecord } from './zip-folder.ts';

const CODEC_OF_METHOD: Record<number, StreamCodec> = { 0: 'none', 8: 'deflate', 93: 'zstd' };
const OTHER_METHODS: Record<number, string> = {
  9: 'Deflate64',
  12: 'bzip2',
  14: 'LZMA',
  95: 'xz',
  98: 'PPMd',
};
const CRC_LENGTH = 4;

export function codecOfMember({ name, method, encrypted }: ZipRecord): StreamCodec {
  const details = { file: name, hint: 'Unpack it with 7-Zip or unzip, and open the result.' };
  if (encrypted) throw new DumpError('unsupported', 'The zip file is encrypted with a password.', details);
  const codec = CODEC_OF_METHOD[method];
  if (codec) return codec;
  throw new DumpError(
    'unsupported',
    `The zip file is packed with ${OTHER_METHODS[method] ?? `method ${method}`}.`,
    details,
  );
}

/** Decodes a member and checks it against the CRC that the zip holds for it. */
export async function createMemberDecoder(
  record: ZipRecord,
  createDecoder: DecoderFactory,
  { resumable, state }: DecoderOptions,
): Promise<Decoder> {
  const codec = codecOfMember(record);
  const inner =
    codec === 'none'
      ? undefined
      : await createDecoder(codec, { resumable, state: state?.subarray(CRC_LENGTH) });
  let crc = state ? new DataView(state.buffer, state.byteOffset).getUint32(0) : 0;

  async function* summed(output: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncGenerator<Uint8Array> {
    for await (const bytes of output) {
      crc = crc32(bytes, crc);
      yield bytes;
    }
  }

  return {
    decode: (input) => summed(inner ? inner.decode(input) : [input]),
    async *finish() {
      yield* summed(inner?.finish() ?? []);
      if (record.crc !== undefined && record.crc !== crc)
        throw new DumpError('checksum', 'Its CRC does not match.');
    },
    save() {
      const saved = new DataView(new ArrayBuffer(CRC_LENGTH));
      saved.setUint32(0, crc);
      const innerState = inner ? inner.save() : NO_BYTES;
      return innerState && concat([new Uint8Array(saved.buffer), innerState]);
    },
    close: () => inner?.close(),
  };
}
