import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import type { ByteSource } from './source.ts';

/** Turns all of a file into other bytes, in one forward pass. Each call of `input` reads the file from its start. */
export type Filter = (input: () => ByteStream) => ByteStream;

/** Undoes encryption with the user's keys and programs. */
export interface Decryptor {
  /** The result can be read wherever the source can. */
  age(source: ByteSource, job: Job): Promise<ByteSource>;
  gpg: Filter;
  /** The user's own command, which comes before all else. */
  via?: Filter;
}
