import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openDump } from '../../src/core/archive/open.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { context, corpusPath } from '../support/corpus.ts';
import { fuzz, FUZZ_SEEDS } from '../support/fuzz.ts';
import { readRows } from '../support/rows.ts';

const read = (path) => readFileSync(corpusPath(path));

function memoryFolder(files) {
  const member = (name) => ({ name, size: files[name].length, open: async () => memorySource(files[name]) });
  return {
    kind: 'directory',
    size: 0,
    find: async (names) => names.filter((name) => name in files).map(member)[0],
    async *members() {
      yield* Object.keys(files).map(member);
    },
    close: async () => undefined,
  };
}

const coded = (error) => {
  if (!(error instanceof DumpError)) throw error;
};

/** The verdict, and every row that can be read before an error. */
async function examine(input) {
  const dump = await openDump(input, context).catch(coded);
  if (!dump) return { verdict: 'unreadable', rows: {} };
  const { verdict, completeness, tables } = await verifyDump(dump);
  const rows = {};
  for (const table of catalogOf(dump.archive).tables.filter(({ data }) => data.length > 0)) {
    const lines = (rows[table.name] = []);
    try {
      for await (const batch of readRows(dump.archive, table))
        lines.push(...batch.rows.map((row) => JSON.stringify(row)));
    } catch (error) {
      coded(error);
    }
  }
  return { verdict, completeness, tables, rows, entries: dump.archive.entries.length };
}

function checkCut(cut, whole, label) {
  for (const [name, rows] of Object.entries(cut.rows)) {
    if (rows.some((row, at) => row !== whole.rows[name][at])) expect.fail(`${label}: a wrong row in ${name}`);
  }
  for (const { name, status, rows } of cut.tables ?? []) {
    if (status === 'whole' && rows !== whole.rows[name].length)
      expect.fail(`${label}: ${name} is called whole`);
  }
  const isLost = cut.entries !== whole.entries || JSON.stringify(cut.rows) !== JSON.stringify(whole.rows);
  if (isLost && cut.verdict === 'sound') expect.fail(`${label}: called sound`);
}

describe('cut at every byte, no row is wrong and nothing lost is called sound', () => {
  test.each(readdirSync(corpusPath('small')).filter((name) => /\.(dump|tar|sql|gz)$/.test(name)))(
    '%s',
    async (name) => {
      const bytes = read(`small/${name}`);
      const whole = await examine(memorySource(bytes));
      expect(whole).toMatchObject({ verdict: 'sound', rows: { notes: { length: 12 } } });
      for (let length = 0; length < bytes.length; length++) {
        checkCut(await examine(memorySource(bytes.subarray(0, length))), whole, `cut at ${length}`);
      }
    },
  );

  test.each(['none', 'gzip', 'lz4', 'zstd'])('each file of a %s directory', async (codec) => {
    const names = readdirSync(corpusPath(`small/dir-${codec}`));
    const files = Object.fromEntries(names.map((name) => [name, read(`small/dir-${codec}/${name}`)]));
    const whole = await examine(memoryFolder(files));
    expect(whole.verdict).toBe('sound');
    for (const name of names) {
      for (let length = 0; length < files[name].length; length++) {
        checkCut(
          await examine(memoryFolder({ ...files, [name]: files[name].subarray(0, length) })),
          whole,
          `${name} cut at ${length}`,
        );
      }
    }
  });

  test.each(['none', 'gzip', 'lz4', 'zstd'])('%s, with zeros in place of the rest', async (codec) => {
    const bytes = read(`small/${codec}-piped.dump`);
    const whole = await examine(memorySource(bytes));
    for (let length = 0; length < bytes.length; length++) {
      const filled = Buffer.concat([bytes.subarray(0, length), Buffer.alloc(bytes.length)]);
      checkCut(await examine(memorySource(filled)), whole, `zeros from ${length}`);
    }
  });
});

test.each(FUZZ_SEEDS)('fuzzing %s gives only results and coded errors', async (path) => {
  expect(await fuzz(path, 1, 40)).toEqual([]);
});

/** What long runs have found. */
const FINDINGS = [['small/gzip.dump', 38, 'data under another type than TABLE DATA']];

test.each(FINDINGS)('%s with seed %i: %s', async (path, seed) => {
  expect(await fuzz(path, seed, 1)).toEqual([]);
});
