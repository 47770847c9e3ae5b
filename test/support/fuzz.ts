import { readFileSync } from 'node:fs';
import { describeDump } from '../../src/core/archive/describe.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { planSalvage } from '../../src/core/features/repair/salvage-plan.ts';
import { measureBlocks } from '../../src/core/features/stats/block-stats.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { writeListing } from '../../src/core/script/listing.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { corpusPath, drain, openBytes } from './corpus.ts';

/** Between them, these pass through every parser. */
export const FUZZ_SEEDS = [
  ...['none-piped', 'gzip', 'lz4-piped', 'zstd', 'redirected', 'inserts'].map((name) => `small/${name}.dump`),
  'small/small.tar',
  'small/small.sql',
  'small/inserts.sql',
  'archives/pg18-schema-only.dump',
  'archives/pg9.5-gzip.dump',
  'archives/enc-sjis-inserts.dump',
  'archives/oddname-nonstandard-strings.dump',
  'plain/pg18-dumpall.sql',
  'plain/pg18-create-verbose.sql',
  'wrapped/shop-dir.zip',
  'wrapped/shop-dir.tar.gz',
  'wrapped/shop.dump.lz4',
  'wrapped/shop.dump.zst',
  'reported/utf16-cp437.sql',
  'reported/tar-in-tar.tar',
  'damaged/terminal-crlf-none.dump',
];

const TOKENS = [
  '\0',
  '\xff',
  '\n',
  '\t',
  '\\',
  "'",
  '"',
  '$$',
  '(',
  ')',
  ';',
  '\\.\n',
  '\0\xff\xff\xff\x7f',
  '\x01\x01\0\0\0',
  '\0\0\0\0\0',
];

/** One to four changes: flipped bits, bytes that mean something to a parser, and runs removed or repeated. */
export function mutate(original: Buffer, seed: number): Buffer {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit: number): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % Math.max(limit, 1);
  };
  let bytes = original;
  for (let changes = 1 + below(4); changes > 0; changes--) {
    const at = below(bytes.length);
    const token = Buffer.from(TOKENS[below(TOKENS.length)], 'latin1');
    const from = below(bytes.length);
    const [inserted, removed] = [
      [Buffer.of(bytes[at] ^ (1 << below(8))), 1],
      [token, token.length],
      [token, 0],
      [Buffer.alloc(0), 1 + below(40)],
      [bytes.subarray(from, from + below(200)), below(2) * 100],
    ][below(5)];
    bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  }
  return bytes;
}

/** Runs every job that parses. Gives what went wrong other than with a coded error. */
export async function exercise(bytes: Buffer): Promise<unknown[]> {
  const faults = [];
  const attempt = (job) => job().catch((error) => void (error instanceof DumpError || faults.push(error)));
  const dump = await attempt(() => openBytes(bytes));
  if (!dump) return faults;
  const { archive } = dump;
  await attempt(async () => {
    const { tables, largeObjects } = await verifyDump(dump);
    planSalvage(archive, [...tables, ...largeObjects]);
  });
  await attempt(() => describeDump(dump, 'file', 'posix'));
  await attempt(() => drain(writeListing(archive, { verbose: true })));
  await attempt(() => drain(writeScript(archive, { salvage: true })));
  await attempt(() => drain(writeScript(archive, { clean: true, ifExists: true, create: true })));
  await attempt(async () => {
    for await (const block of measureBlocks(archive, { decode: false }, {})) void block;
  });
  await attempt(async () => {
    const catalog = catalogOf(archive);
    for (const table of catalog.tables) {
      void [table.primaryKey, table.referencedBy, table.descendants, table.attachments, table.query];
      for (const { type } of table.columns) catalog.baseType(type, table);
    }
  });
  await dump.close();
  return faults;
}

/** Tries `count` seeds from `first` on, and gives those that found something. */
export async function fuzz(
  path: string,
  first: number,
  count: number,
): Promise<{ seed: number; fault: string }[]> {
  const original = readFileSync(corpusPath(path));
  const findings = [];
  for (let seed = first; seed < first + count; seed++) {
    const [fault] = await exercise(mutate(original, seed));
    if (fault) findings.push({ seed, fault: String(fault.stack).split('\n').slice(0, 3).join('\n') });
  }
  return findings;
}
