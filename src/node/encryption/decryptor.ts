import type { ByteStream } from '../../core/base/streams.ts';
import type { Decryptor, Filter } from '../../core/io/decryptor.ts';
import type { Keys } from './keys.ts';

/** Each part is loaded when a file needs it. */
export function nodeDecryptor(keys: Keys): Decryptor {
  const { via } = keys;
  let gpg: Filter | undefined;
  async function* throughCommand(input: () => ByteStream): ByteStream {
    yield* (await import('./programs.ts')).runCommand(via!, input());
  }
  return {
    age: async (source, job) => (await import('./age.ts')).openAge(source, keys, job),
    async *gpg(input) {
      yield* (gpg ??= (await import('./programs.ts')).gpgFilter(keys))(input);
    },
    via: via === undefined ? undefined : throughCommand,
  };
}
