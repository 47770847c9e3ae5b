import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { intBytes } from '../../src/core/archive/values.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, expectedOutput, openBytes } from '../support/corpus.ts';
import { mutate } from '../support/fuzz.ts';

// Only a long TOC takes several reads, so these repeat the kitchen's entries, odd names and all.

const CLI = join(import.meta.dirname, '../../dist/cli.js');
const COPIES = 20;
const folder = mkdtempSync(join(tmpdir(), 'long-toc-'));
const path = join(folder, 'long.dump');
afterAll(() => rmSync(folder, { recursive: true }));

async function repeated(name) {
  const bytes = readFileSync(corpusPath('archives', name));
  const { toc } = (await openBytes(bytes)).archive;
  const copies = Array.from({ length: COPIES }, (_, copy) => {
    const entries = Buffer.from(bytes.subarray(toc.start + 5, toc.end));
    let at = 0;
    for (const entry of toc.entries) {
      const start = Buffer.concat(
        [entry.id, Number(entry.hasData), entry.raw('catalogOid').length].map(intBytes),
      );
      at = entries.indexOf(start, at);
      entries.set(intBytes(entry.id + copy * 10_000), at++);
    }
    return entries;
  });
  return Buffer.concat([bytes.subarray(0, toc.start), intBytes(toc.entries.length * COPIES), ...copies]);
}

test.each(['pg18-schema-only.dump', 'pg9.5-gzip.dump'])(
  'the entries of %s are listed as in a short TOC',
  async (name) => {
    writeFileSync(path, await repeated(name));
    const linesOf = (bytes) =>
      bytes
        .toString('latin1')
        .split('\n')
        .filter((line) => /^\d/.test(line));
    const once = linesOf(expectedOutput(`archives/${name}`, 'list'));
    const expected = Array.from({ length: COPIES }, (_, copy) =>
      once.map((line) => line.replace(/^\d+/, (id) => String(Number(id) + copy * 10_000))),
    );
    expect(linesOf((await cli('list', path)).bytes)).toEqual(expected.flat());
  },
);

test('a damaged long TOC is read alike with and without WebAssembly', async () => {
  const bytes = await repeated('pg18-schema-only.dump');
  for (let seed = 1; seed <= 12; seed++) {
    writeFileSync(path, mutate(bytes, seed));
    const fast = await cli('list', path);
    const portable = spawnSync(process.execPath, ['--jitless', CLI, 'list', '--no-cache', path], {
      maxBuffer: Infinity,
    });
    expect([fast.status, fast.stdout]).toEqual([portable.status, portable.stdout.toString()]);
  }
});
