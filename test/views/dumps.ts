import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { corpusPath } from '../support/corpus.ts';

export const SAMPLE = join(import.meta.dirname, '../../media/sample/bookshop.dump');

/** The corpus's pg_dumpall file, with a password on its first role. */
export function withPassword(hash: string): Buffer {
  const text = readFileSync(corpusPath('plain/pg18-dumpall.sql'), 'latin1');
  return Buffer.from(text.replace(/^(ALTER ROLE .* WITH .*);$/m, `$1 PASSWORD '${hash}';`), 'latin1');
}

/** A file that lasts until the end of the test. */
export function temporaryFile(contents: string | Buffer): string {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-views-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'dump.sql'), contents);
  return join(folder, 'dump.sql');
}
