import { openPlain } from '../../src/core/archive/plain/plain-archive.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { StreamSource } from '../../src/core/io/stream-source.ts';
import { context } from './corpus.ts';
import { readRows } from './rows.ts';

const bytesOf = (text) => (typeof text === 'string' ? Buffer.from(text) : text);

export async function loadPlain(text, options = {}, overrides = {}) {
  const archive = await openPlain(memorySource(bytesOf(text)), { ...context, ...overrides }, options);
  await archive.load();
  return archive;
}

export function pipePlain(text, options = {}) {
  const bytes = bytesOf(text);
  async function* pieces() {
    for (let at = 0; at < bytes.length; at += 50_000) yield bytes.subarray(at, at + 50_000);
  }
  return openPlain(new StreamSource(pieces()), context, options);
}

/** The rows of every table that has data, and the code of the error that ended them. */
export async function contentsOf(archive) {
  const rows = {};
  const errors = {};
  for (const table of catalogOf(archive).tables.filter(({ data }) => data.length > 0)) {
    const found = (rows[table.qualifiedName] = []);
    try {
      for await (const batch of readRows(archive, table)) found.push(...batch.rows);
    } catch (error) {
      if (!(error instanceof DumpError)) throw error;
      errors[table.qualifiedName] = error.code;
    }
  }
  return { rows, errors };
}

export async function rowsOf(text, options = {}) {
  const { rows, errors } = await contentsOf(await loadPlain(text, options));
  if (Object.keys(errors).length > 0) throw new Error(`Unreadable tables: ${JSON.stringify(errors)}`);
  return rows;
}

export const outlineOf = (archive) => archive.entries.map((entry) => `${entry.type} ${entry.qualifiedName}`);
