import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { openDump } from '../../src/core/archive/open.ts';
import { NO_STORE } from '../../src/core/io/index-store.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { createDecoder } from '../../src/node/decoders.ts';
import { openPath } from '../../src/node/open.ts';

export const CORPUS = join(import.meta.dirname, '../corpus');
export const corpusPath = (...parts) => join(CORPUS, ...parts);
export const ARCHIVES = readdirSync(corpusPath('archives')).map((name) => `archives/${name}`);

export const SAMPLE = join(import.meta.dirname, '../../media/sample/bookshop.dump');

/** Sound archives without stored expectations: the rewritten ones, and any in the folder that DUMPSCOPE_TEST_DUMPS names. */
export const OTHER_ARCHIVES = [corpusPath('rewritten'), process.env.DUMPSCOPE_TEST_DUMPS]
  .flatMap((folder) => (folder ? readdirSync(folder).map((name) => join(folder, name)) : []))
  .filter((path) => !path.endsWith('.md'));

export const context = { createDecoder, store: NO_STORE };

export const openCorpus = (path, options = {}) => openPath(corpusPath(path), { cache: false, ...options });
export const openBytes = (bytes, choice = {}) => openDump(memorySource(bytes), context, choice);

/** pg_restore's output for a corpus archive; `kind` is `list` or `sql`. */
export const expectedOutput = (path, kind) =>
  gunzipSync(readFileSync(corpusPath('expected', `${path}.${kind}.gz`)));

/** Every cell of a corpus database, as the server gave it. */
export const expectedRows = (database) =>
  JSON.parse(gunzipSync(readFileSync(corpusPath('expected/rows', `${database}.json.gz`))).toString());

export async function drain(stream) {
  const parts = [];
  for await (const part of stream) parts.push(part);
  return Buffer.concat(parts);
}
