import { createWriteStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../../../scripts/lib/paths.js';
import { intBytes } from '../../../src/core/archive/values.ts';
import { MiB } from '../../../src/core/base/bytes.ts';
import { directoryToc, entryBytes, headerBytes } from '../../support/synthetic.ts';
import { formatMs, inMiB, type BenchJob } from '../job.ts';
import { dumpscope, refusalOf } from '../measure.ts';

const CAP = { seconds: 30, bytes: 1024 * MiB };
const INPUT = '<input>';

type Piece = string | Uint8Array;

interface Limit {
  id: string;
  what: string;
  /** The command and its options, without the file that comes last. `INPUT` stands for that file too. */
  args: [string, ...string[]];
  /** What the refusal must say. */
  message: RegExp;
  /** Makes an input just past the limit. */
  make(path: string): Promise<void> | void;
}

function write(path: string, ...parts: (Piece | Iterable<Piece>)[]): Promise<void> {
  function* pieces(): Generator<Piece> {
    for (const part of parts) yield* typeof part === 'string' || part instanceof Uint8Array ? [part] : part;
  }
  return pipeline(pieces(), createWriteStream(path));
}

const repeat = (piece: Piece, mebibytes: number): Piece[] => {
  const block = Buffer.alloc(Math.ceil(MiB / piece.length) * piece.length, piece);
  return Array(mebibytes).fill(block);
};

function* numbered(count: number, line: (n: number) => string): Generator<string> {
  for (let from = 0; from < count; from += 10_000)
    yield Array.from({ length: Math.min(10_000, count - from) }, (_, at) => line(from + at)).join('');
}

const tocOf = (path: string, entry: Uint8Array, mebibytes: number): Promise<void> =>
  write(path, headerBytes(), intBytes(Math.ceil(MiB / entry.length) * mebibytes), repeat(entry, mebibytes));

const LIMITS: Limit[] = [
  {
    id: 'toc-size',
    what: 'a table of contents of over 2 GiB',
    args: ['list'],
    message: /table of contents is larger/,
    make: (path) => tocOf(path, entryBytes({ id: 1, sql: 'x'.repeat(400) }), 2060),
  },
  {
    id: 'toc-entries',
    what: 'a table of contents of eleven million entries',
    args: ['list'],
    message: /more than .* entries/,
    make: (path) => tocOf(path, entryBytes({ id: 1 }), 1750),
  },
  {
    id: 'toc-entry',
    what: 'a TOC entry of 300 MiB',
    args: ['list'],
    message: /entry .* is larger/,
    make: (path) => tocOf(path, entryBytes({ id: 1, sql: 'x'.repeat(300 * MiB) }), 1),
  },
  {
    id: 'objects',
    what: 'plain SQL of over two million objects',
    args: ['list'],
    message: /objects and runs of rows/,
    make: (path) =>
      write(
        path,
        numbered(2_000_100, (n) => `CREATE TABLE t${n} (id integer);\n`),
      ),
  },
  {
    id: 'definitions',
    what: 'plain SQL with 400 MiB of definitions',
    args: ['list'],
    message: /statements that are not rows/,
    make: (path) =>
      write(
        path,
        'CREATE TABLE t ();\n',
        numbered(400_000, (n) => `COMMENT ON TABLE t${n} IS '${'x'.repeat(1020)}';\n`),
      ),
  },
  {
    id: 'statement',
    what: 'a statement of 100 MiB',
    args: ['list'],
    message: /statement .* is longer/,
    make: (path) => write(path, 'CREATE VIEW v AS SELECT ', repeat("f('a'), ", 100), '1;\n'),
  },
  {
    id: 'row',
    what: 'a row of 600 MiB',
    args: ['export', '-t', 't'],
    message: /is larger than 500 MiB/,
    make: (path) => write(path, 'COPY t (v) FROM stdin;\n', repeat('x', 600), '\n\\.\n'),
  },
  {
    id: 'object-list',
    what: 'a list of large objects of 500 MiB',
    args: ['sql'],
    message: /list of large objects is larger/,
    make(path) {
      mkdirSync(path);
      writeFileSync(join(path, 'toc.dat'), directoryToc([{ id: 1, objects: [], file: 'blobs_1.toc' }]));
      const list = gzipSync(Buffer.alloc(20 * MiB, '16384 blob_16384.dat\n'));
      return write(join(path, 'blobs_1.toc.gz'), Array(25).fill(list));
    },
  },
  {
    id: 'expansion',
    what: 'a file that expands a hundred thousand times',
    args: ['verify'],
    message: /decompression bomb/,
    make(path) {
      const rows = Array(4000).fill(gzipSync(Buffer.alloc(16 * MiB, '1\n')));
      writeFileSync(path, gzipSync(Buffer.concat([gzipSync('COPY t (a) FROM stdin;\n'), ...rows])));
    },
  },
  {
    id: 'subset-keys',
    what: 'a subset of five million keys',
    args: ['subset', '-t', 'parent', '--where', 'id>=0'],
    message: /keys of the related rows/,
    make: (path) =>
      write(
        path,
        'CREATE TABLE parent (id integer PRIMARY KEY);\nCREATE TABLE child (parent integer REFERENCES parent);\n',
        'COPY parent (id) FROM stdin;\n',
        numbered(5_000_000, (n) => `${n}\n`),
        '\\.\nCOPY child (parent) FROM stdin;\n1\n\\.\n',
      ),
  },
  {
    id: 'history-rows',
    what: 'the history of three million rows',
    args: ['history', '-t', 't', '--where', 'id>=0', INPUT],
    message: /rows that match take more/,
    make: (path) =>
      write(
        path,
        'CREATE TABLE t (id integer PRIMARY KEY, note text);\nCOPY t (id, note) FROM stdin;\n',
        numbered(3_000_000, (n) => `${n}\t${'x'.repeat(40)}\n`),
        '\\.\n',
      ),
  },
  {
    id: 'report',
    what: 'an earlier report of 200 MiB',
    args: ['verify', join(ROOT, 'media/sample/bookshop.dump'), '--against'],
    message: /report is larger/,
    make: (path) => write(path, '{"tables": [', repeat('{},', 200), '{}]}'),
  },
  {
    id: 'age-work',
    what: 'an age file whose passphrase would take a TiB to try',
    args: ['list'],
    message: /passphrase .* would take more/,
    make: (path) =>
      write(
        path,
        `age-encryption.org/v1\n-> scrypt ${'A'.repeat(22)} 30\n${'A'.repeat(43)}\n--- ${'A'.repeat(43)}\n`,
        repeat('x', 1),
      ),
  },
  {
    id: 'script-time',
    what: 'a script that never ends',
    args: ['tables'],
    message: /took more than/,
    make: (path) =>
      write(
        path,
        'CREATE TABLE t (id integer);\nDO $$ BEGIN LOOP END LOOP; INSERT INTO t VALUES (1); END $$;\n',
      ),
  },
  {
    id: 'script-rows',
    what: 'a script that makes a billion rows',
    args: ['tables'],
    message: /took more than|memory|take more than/,
    make: (path) =>
      write(
        path,
        'CREATE TABLE t AS SELECT repeat(n::text, 100) FROM (SELECT generate_series(1, 1e9::int) n) s;\n',
      ),
  },
];

export const jobs: BenchJob[] = LIMITS.map(({ id, what, args: [command, ...options], message, make }) => ({
  id: `limit-${id}`,
  title: `Refuse ${what}, within 1 GiB`,
  must: CAP.seconds,
  unit: 's',
  async measure() {
    const folder = mkdtempSync(join(tmpdir(), 'dumpscope-limit-'));
    try {
      const path = join(folder, 'input');
      await make(path);
      const { error, ms, processorMs, peakBytes } = refusalOf(
        dumpscope(command, ...options.map((option) => (option === INPUT ? path : option)), path),
      );
      if (!message.test(error)) throw new Error(`The refusal of ${what} says: ${error}`);
      if (peakBytes > CAP.bytes) throw new Error(`Refusing ${what} took ${inMiB(peakBytes).toFixed(0)} MiB.`);
      return { value: ms / 1000, detail: `${formatMs(processorMs)} of processor time`, peakBytes };
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
}));
