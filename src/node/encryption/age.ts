import { createDecipheriv, getCiphers, hkdfSync } from 'node:crypto';
import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import { armor, Decrypter } from 'age-encryption';
import { fromUtf8, KiB, MiB, toRaw } from '../../core/base/bytes.ts';
import { DumpError, isDamage } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { Keys } from '../../core/base/open-options.ts';
import { readAt, type ByteSource } from '../../core/io/source.ts';
import { passphraseFor, readKeyFile, wrongPassphrase } from './keys.ts';

// The package opens the header. It decrypts only from the start, so the chunks are read here.

const CHUNK = 64 * KiB;
const TAG = 16;
const STORED_CHUNK = CHUNK + TAG;
const NONCE = 16;
const HEADER_SIZES = [4 * KiB, 1 * MiB];
/** Many small reads fall into one chunk. */
const CACHED_CHUNKS = 32;
/** The most that the package accepts. scrypt takes 1 KiB times two to this power. */
const MAX_WORK_FACTOR = 20;
const NO_MATCH = /no identity matched/;
const CIPHER = 'chacha20-poly1305';
/** It is several times as fast, but the Node of desktop VS Code lacks it. */
const HAS_NATIVE_CIPHER = getCiphers().includes(CIPHER);

export async function openAge(source: ByteSource, keys: Keys, job: Job): Promise<ByteSource> {
  for (const size of HEADER_SIZES) {
    const head = await readAt(source, 0, size, job.signal);
    const end = /\n--- [^\n]*\n/.exec(toRaw(head));
    const length = end ? end.index + end[0].length : Infinity;
    if (length + NONCE <= head.length) {
      const fileKey = await fileKeyOf(head.subarray(0, length), keys);
      const key = hkdfSync('sha256', fileKey, head.subarray(length, length + NONCE), 'payload', 32);
      return new AgeSource(source, length + NONCE, new Uint8Array(key));
    }
    if (head.length < size)
      throw new DumpError('truncated', 'This file is encrypted with age, and ends inside its header.');
  }
  throw new DumpError('corrupt', 'The header of the age file has no end.');
}

async function fileKeyOf(header: Uint8Array, keys: Keys): Promise<Uint8Array> {
  const decrypter = new Decrypter();
  const scrypt = /\n-> scrypt \S* ?(\d*)/.exec(toRaw(header));
  if (Number(scrypt?.[1]) > MAX_WORK_FACTOR) {
    const message = 'Trying the passphrase of this age file would take more than 1 GiB of memory.';
    throw new DumpError('limit', message, { hint: "If you trust it, use --via 'age -d'." });
  }
  const byPassphrase = !!scrypt;
  if (byPassphrase) decrypter.addPassphrase(await passphraseFor('This file is encrypted with age', keys));
  else if (!keys.identities?.length) {
    const hint = 'Name the file that holds its key with --identity.';
    throw new DumpError('no-key', 'This file is encrypted with age, and needs its key.', {
      needs: 'identity',
      hint,
    });
  } else for (const path of keys.identities) await addIdentities(decrypter, path, keys);

  return decrypter.decryptHeader(header).catch(({ message }: Error) => {
    if (!NO_MATCH.test(message))
      throw new DumpError('checksum', `The header of the age file was tampered with or damaged: ${message}.`);
    if (byPassphrase) throw wrongPassphrase();
    throw new DumpError('wrong-key', 'The key is wrong: the file was encrypted for another.', {
      needs: 'identity',
    });
  });
}

async function addIdentities(decrypter: Decrypter, path: string, keys: Keys): Promise<void> {
  const lines = (await identityText(path, keys)).split('\n').map((line) => line.trim());
  const identities = lines.filter((line) => line !== '' && !line.startsWith('#'));
  try {
    for (const identity of identities.length > 0 ? identities : ['']) decrypter.addIdentity(identity);
  } catch {
    // The package's message can hold a part of the key.
    throw new DumpError('wrong-key', `${path} is not a file of keys as age-keygen writes it.`, {
      needs: 'identity',
      hint: "For an SSH key or a plugin, use --via 'age -d -i FILE'.",
    });
  }
}

/** A file of identities may itself be encrypted, with a passphrase. */
async function identityText(path: string, keys: Keys): Promise<string> {
  const bytes = await readKeyFile(path);
  const text = fromUtf8(bytes);
  const isArmored = text.startsWith('-----BEGIN AGE');
  if (!isArmored && !text.startsWith('age-encryption.org/')) return text;
  const decrypter = new Decrypter();
  decrypter.addPassphrase(await passphraseFor(`${path} is encrypted`, keys));
  try {
    return await decrypter.decrypt(isArmored ? armor.decode(text) : bytes, 'text');
  } catch {
    throw wrongPassphrase();
  }
}

/** Undefined if the chunk is not the one that was written at this place. */
function decrypt(
  key: Uint8Array,
  stored: Uint8Array,
  index: number,
  isLast: boolean,
): Uint8Array | undefined {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(index, 5, 6);
  nonce[11] = Number(isLast);
  try {
    if (!HAS_NATIVE_CIPHER) return chacha20poly1305(key, nonce).decrypt(stored);
    const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG });
    decipher.setAuthTag(stored.subarray(-TAG));
    const bytes = decipher.update(stored.subarray(0, -TAG));
    decipher.final();
    return bytes;
  } catch {
    return undefined;
  }
}

/** Each chunk is authenticated by itself, so a read needs only its own, and gives no byte that was changed. */
class AgeSource implements ByteSource {
  readonly access: ByteSource['access'];
  readonly isRemote: boolean | undefined;
  private readonly cache = new Map<number, Uint8Array>();

  constructor(
    private readonly source: ByteSource,
    private readonly start: number,
    private readonly key: Uint8Array,
  ) {
    this.access = source.access;
    this.isRemote = source.isRemote;
  }

  get size(): number | undefined {
    if (this.source.size === undefined) return undefined;
    const stored = this.source.size - this.start;
    const rest = stored % STORED_CHUNK;
    // What is too short to be a chunk counts as a byte, so that a reader comes to it and fails.
    const last = rest > TAG || stored === TAG ? rest - TAG : Number(rest > 0 || stored === 0);
    return Math.floor(stored / STORED_CHUNK) * CHUNK + last;
  }

  async read(into: Uint8Array, offset: number, signal?: AbortSignal): Promise<number> {
    const end = Math.min(offset + into.length, this.size ?? Infinity);
    let at = offset;
    const take = (chunk: Uint8Array): boolean => {
      const part = chunk.subarray(at % CHUNK, (at % CHUNK) + end - at);
      into.set(part, at - offset);
      at += part.length;
      return at < end && chunk.length === CHUNK;
    };
    if (at >= end) return 0;
    for (let chunk; (chunk = this.cache.get(Math.floor(at / CHUNK)));) if (!take(chunk)) return at - offset;
    try {
      for await (const chunk of this.chunks(Math.floor(at / CHUNK), Math.ceil(end / CHUNK), signal))
        take(chunk);
    } catch (error) {
      if (at === offset || !isDamage(error)) throw error;
    }
    return at - offset;
  }

  async reach(offset: number, job: Job): Promise<void> {
    await this.source.reach?.(this.start + Math.floor(offset / CHUNK) * STORED_CHUNK, job);
  }

  close(): Promise<void> {
    return Promise.resolve(this.cache.clear());
  }

  private async *chunks(first: number, end: number, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
    const { source, cache } = this;
    const from = this.start + first * STORED_CHUNK;
    // Where the size is not known, one more byte tells whether the last of them ends the file.
    const wanted = (end - first) * STORED_CHUNK + Number(source.size === undefined);
    const stored = await readAt(source, from, wanted, signal);
    // A short read is the end of the source, unless the next one fails.
    const isShort = stored.length < wanted;
    for (let index = first, at = 0; index < end && at < stored.length; index++, at += STORED_CHUNK) {
      const bytes = stored.subarray(at, at + STORED_CHUNK);
      const reachesEnd = at + bytes.length === stored.length;
      if (reachesEnd && isShort) await readAt(source, from + stored.length, 1, signal);
      const isLast = reachesEnd && (isShort || from + stored.length === source.size);
      const chunk = decrypt(this.key, bytes, index, isLast);
      if (!chunk) throw this.damage(bytes, index, isLast);
      cache.set(index, chunk);
      if (cache.size > CACHED_CHUNKS) cache.delete(cache.keys().next().value!);
      yield chunk;
    }
  }

  private damage(stored: Uint8Array, index: number, isLast: boolean): DumpError {
    if (isLast && decrypt(this.key, stored, index, false))
      return new DumpError('truncated', 'The age file is cut short.');
    const causes = isLast ? 'tampered with, damaged or cut short' : 'tampered with or damaged';
    const place = this.start + index * STORED_CHUNK;
    return new DumpError(
      'checksum',
      `The age file was ${causes}: the chunk at its byte ${place} fails authentication.`,
    );
  }
}
