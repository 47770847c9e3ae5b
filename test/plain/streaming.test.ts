import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openPlain } from '../../src/core/archive/plain/plain-archive.ts';
import { FIRST_READ } from '../../src/core/archive/plain/text-window.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { context, corpusPath, drain } from '../support/corpus.ts';
import { contentsOf, loadPlain, outlineOf, pipePlain, rowsOf } from '../support/plain.ts';

const SMALL = `-- PostgreSQL database dump
CREATE TABLE a (i int, t text);
CREATE TABLE b (i int, t text);
COPY a (i, t) FROM stdin;
10\t\\\\.
20\tZürich
\\.
INSERT INTO b VALUES (30, 'one;
two'), (40, E'\\'');
INSERT INTO b VALUES (50, $$x$$);
-- PostgreSQL database dump complete`;

const ROW = `1\t${'x'.repeat(97)}\n`;
const INSERT = `INSERT INTO b VALUES (1, '${'y'.repeat(70)}');\n`;
const LARGE = Buffer.from(
  `CREATE ROLE r PASSWORD 'md5hush';\nCOPY a FROM stdin;\n${ROW.repeat(120_000)}\\.\n${INSERT.repeat(30_000)}CREATE INDEX z ON a (i);\n`,
);

function metered(bytes) {
  const inner = memorySource(bytes);
  const source = {
    ...inner,
    taken: 0,
    read: (into, offset) => ((source.taken += into.length), inner.read(into, offset)),
  };
  return source;
}

function memoryStore() {
  const sections = new Map();
  return {
    sections,
    load: async (section) => JSON.parse(sections.get(section) ?? 'null'),
    save: async (section, value) => void sections.set(section, JSON.stringify(value)),
  };
}

test.each(['\n', '\r\n'])(
  'the edge of a read may fall anywhere in data, with %j line ends',
  async (ending) => {
    const expected = await rowsOf(SMALL);
    // A long first row takes the pass to the edge without a look ahead.
    for (const [marker, table, filler] of [
      ['10\t', 'public.a', (text) => `0\t${text}\n`],
      ['(30,', 'public.b', (text) => `(0, '${text}'), `],
    ]) {
      const [before, after] = [SMALL.slice(0, SMALL.indexOf(marker)), SMALL.slice(SMALL.indexOf(marker))];
      for (let short = 0; short < 110; short++) {
        const text = (before + filler('x'.repeat(FIRST_READ - before.length - short)) + after).replaceAll(
          '\n',
          ending,
        );
        expect((await rowsOf(text))[table].slice(1)).toEqual(expected[table]);
      }
    }
  },
);

test('a file cut at any byte is never complete, and never gives a wrong row', async () => {
  const bytes = Buffer.from(SMALL);
  const whole = await rowsOf(bytes);
  for (let length = SMALL.indexOf('\n'); length < bytes.length; length++) {
    const archive = await loadPlain(bytes.subarray(0, length));
    expect(archive.completeness).toBe('cut-short');
    const { rows, errors } = await contentsOf(archive);
    for (const entry of archive.entries.filter(({ type }) => type === 'TABLE')) {
      const name = entry.qualifiedName;
      expect(rows[name]).toEqual(errors[name] ? whole[name].slice(0, rows[name].length) : whole[name]);
    }
  }
});

test('mangled files give results or coded errors', async () => {
  const samples = ['pg18-dumpall.sql', 'pg18-create-verbose.sql', 'enc-sjis.sql']
    .map((name) => readFileSync(corpusPath('plain', name), 'latin1').replace(/^\d+\t.*\n/gm, ''))
    .concat(
      readFileSync(corpusPath('plain/pg18.sql'), 'latin1').replace(
        /^(\d|SELECT pg_catalog.lowrite).*\n/gm,
        '',
      ),
      SMALL,
    );
  const scraps = [
    "'",
    '"',
    '$$',
    '\\',
    ';',
    '(',
    ')',
    '.',
    '/*',
    '--',
    '\n',
    '\r',
    '\0',
    '\x95',
    '\\.\n',
    ' ON ',
    '',
  ];
  const change = fc.tuple(fc.nat(), fc.nat(40), fc.constantFrom(...scraps));
  const property = fc.asyncProperty(
    fc.nat(samples.length - 1),
    fc.array(change, { maxLength: 8 }),
    async (sample, changes) => {
      let text = samples[sample];
      for (const [at, length, scrap] of changes)
        text = text.slice(0, at % text.length) + scrap + text.slice((at % text.length) + length);
      try {
        const archive = await loadPlain(Buffer.from(text, 'latin1'));
        for (const entry of archive.entries)
          expect(entry.dependencies.every((id) => id < entry.id)).toBe(true);
        await contentsOf(archive);
        await drain(writeScript(archive, { salvage: true, noOwner: true }));
      } catch (error) {
        if (!(error instanceof DumpError)) throw error;
      }
    },
  );
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 150) });
});

describe('a large file', () => {
  test('opens and gives its first rows before the end of the table is found', async () => {
    const source = metered(LARGE);
    const archive = await openPlain(source, context);
    for await (const piece of (await archive.data(archive.entries[1])).bytes()) {
      expect(Buffer.from(piece).toString()).toContain(ROW);
      break;
    }
    expect([archive.loaded, archive.knownExtent(archive.entries[1])]).toEqual([false, undefined]);
    expect(source.taken).toBeLessThan(LARGE.length / 4);
  });

  test('resumes after a stop', async () => {
    const archive = await openPlain(memorySource(LARGE), context);
    const stop = new AbortController();
    await expect(archive.load({ signal: stop.signal, onProgress: () => stop.abort() })).rejects.toMatchObject(
      { code: 'cancelled' },
    );
    await Promise.all([archive.load(), archive.load()]);
    expect(outlineOf(archive)).toEqual([
      'ROLE r',
      'TABLE DATA public.a',
      'TABLE DATA public.b',
      'INDEX public.z',
    ]);
  });

  test('goes through a pipe in one pass', async () => {
    const archive = await pipePlain(LARGE);
    const sizes = [];
    for await (const entry of archive.walk()) {
      if (entry.hasData) sizes.push((await drain((await archive.data(entry)).bytes())).length);
    }
    expect(sizes).toEqual([ROW.length * 120_000 + 5, INSERT.length * 30_000 + 2]);
    expect((await drain(writeScript(await pipePlain(LARGE), {}))).equals(LARGE)).toBe(true);
    expect(
      (await drain(writeScript(await pipePlain(LARGE), { tables: ['b'] }))).includes(INSERT.repeat(30_000)),
    ).toBe(true);
  });

  test('has its data jumped over on a second visit, with only positions stored', async () => {
    const store = memoryStore();
    const first = await loadPlain(LARGE, {}, { store });
    const source = metered(LARGE);
    const second = await openPlain(source, { ...context, store });
    await second.load();
    expect(source.taken).toBeLessThan(LARGE.length / 8);
    const extents = (archive) => archive.entries.map((entry) => archive.knownExtent(entry));
    expect(extents(second)).toEqual(extents(first));
    expect([...store.sections.values()].join()).toMatch(/^[[\]\d,]+$/);
  });

  test('goes on from where a closed archive had got to', async () => {
    for (const distance of [6_000_000, 13_000_000]) {
      const store = memoryStore();
      const archive = await openPlain(memorySource(LARGE), { ...context, store });
      const stop = new AbortController();
      await archive
        .load({ signal: stop.signal, onProgress: ({ done }) => done > distance && stop.abort() })
        .catch(() => {});
      await archive.close();
      const again = await loadPlain(LARGE, {}, { store });
      expect(again.entries.map((entry) => again.knownExtent(entry)?.length)).toEqual([
        undefined,
        ROW.length * 120_000,
        INSERT.length * 30_000 - 1,
        undefined,
      ]);
    }
  });
});
