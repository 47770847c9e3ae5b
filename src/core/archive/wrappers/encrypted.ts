import { fromRaw, MiB, startsWith, toRaw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { Decryptor } from '../../io/decryptor.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Conversion } from './converter.ts';
import type { Layers } from './layers.ts';

const LINE_FEED = 10;
/** gpg gives changed bytes before it notices them, so a file that takes only a moment is read through first. */
const MAX_CHECKED_FIRST = 32 * MiB;

/** Each line of age's armor is whole base64. */
const DEARMOR: Conversion = {
  wholeLength: (bytes) => bytes.lastIndexOf(LINE_FEED) + 1,
  convert(bytes) {
    try {
      return fromRaw(atob(toRaw(bytes).replace(/^-----.*/gm, '')));
    } catch {
      throw new DumpError('corrupt', 'A line is not base64.');
    }
  },
};

export async function decrypt(
  layers: Layers,
  kind: 'age' | 'gpg',
  source: ByteSource,
  head: Uint8Array,
  decryptor: Decryptor,
  job: Job,
): Promise<ByteSource> {
  layers.noteEncryption();
  if (kind === 'age') {
    layers.add({ kind });
    const binary = startsWith(head, '-----') ? layers.convert(source, 'the age file', DEARMOR) : source;
    return layers.hold(await decryptor.age(binary, job));
  }
  const decrypted = layers.filter(source, { kind }, decryptor.gpg);
  if ((source.size ?? Infinity) > MAX_CHECKED_FIRST) {
    const message = 'Only the end of a gpg file shows whether it was tampered with. Verify it to be sure.';
    layers.notices.push({ code: 'unauthenticated', message });
    return decrypted;
  }
  const [damage] = await layers.check(MAX_CHECKED_FIRST, job);
  if (damage) throw damage.within({ hint: "To read what is left all the same, use --via 'gpg -d'." });
  return decrypted;
}
