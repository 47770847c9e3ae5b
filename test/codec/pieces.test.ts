import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { emptyTally, sizeClassOf } from '../../src/core/archive/custom/chunk-tally.ts';
import { ChunkJoiner } from '../../src/core/archive/custom/joiner.ts';
import { intBytes } from '../../src/core/archive/values.ts';
import { allocatePiece, MAX_PIECE, passOn, recycleIfPassedOn } from '../../src/core/base/spare-memory.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { writeFileAtomically } from '../../src/node/output.ts';
import { openBytes } from '../support/corpus.ts';
import { buildArchive, split } from '../support/synthetic.ts';
import { noise, seeded } from './samples.ts';

const END = Buffer.from('\\.\n\n\n');

it.each([
  ['a closing zero', intBytes(0), 'end'],
  ['a negative length', intBytes(-7), 'damage'],
  ['a bad sign', Uint8Array.of(2, 1, 0, 0, 0), 'damage'],
])('joins chunks of any length, up to %s', (_, ending, stop) => {
  const random = seeded(1);
  const lengths = Array.from({ length: 6000 }, () => 1 + random(random(50) === 0 ? 40_000 : 200));
  const chunks = lengths.map((length, at) => noise(length, at + 1));
  const framed = Buffer.concat([
    ...chunks.flatMap((chunk) => [intBytes(chunk.length), chunk]),
    ending,
    noise(99_000),
  ]);
  const expected = { ...emptyTally(), chunks: lengths.length, payload: Buffer.concat(chunks).length };
  for (const length of lengths) expected.histogram[sizeClassOf(length)]++;

  for (const step of [1001, 70_001, MAX_PIECE]) {
    const tally = emptyTally();
    const joiner = new ChunkJoiner(0, 0, tally);
    const parts = [];
    for (let at = 0; !joiner.stop;) {
      const { bytes, used } = joiner.join(framed.subarray(at, at + step));
      parts.push(bytes);
      at += used;
    }
    expect([joiner.stop, joiner.chunk, tally]).toEqual([stop, lengths.length, expected]);
    expect(Buffer.concat(parts).equals(Buffer.concat(chunks))).toBe(true);
  }
});

it('reuses only a piece that was passed on whole, and only once', () => {
  const [kept, cut, passed] = [1, 2, 3].map(() => allocatePiece(MAX_PIECE));
  [kept, passOn(cut).subarray(1), passOn(passed), passed].forEach(recycleIfPassedOn);
  const next = [1, 2, 3].map(() => allocatePiece(MAX_PIECE).buffer);
  const uses = ({ buffer }) => next.filter((memory) => memory === buffer).length;
  expect([kept, cut, passed].map(uses)).toEqual([0, 0, 1]);
});

it.each([{}, { salvage: true }])(
  'writes a long table whole while its memory is reused, with %o',
  async (options) => {
    const rows = Buffer.from(Array.from({ length: 60_000 }, (_, at) => `${`${at} `.repeat(30)}\n`).join(''));
    const { bytes } = buildArchive([{ id: 1, chunks: [...split(rows, 997), END] }], { codec: 'none' });
    const folder = mkdtempSync(join(tmpdir(), 'pieces-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const script = writeScript((await openBytes(bytes)).archive, options);
    await writeFileAtomically(join(folder, 'out.sql'), script, { sources: [], overwrite: false });
    const written = readFileSync(join(folder, 'out.sql'));
    const start = written.indexOf('FROM stdin;\n') + 12;
    expect(written.subarray(start, start + rows.length + END.length).equals(Buffer.concat([rows, END]))).toBe(
      true,
    );
  },
);

it('does not take the count of a second TOC for unwritten data', async () => {
  const tables = Array.from({ length: 255 }, (_, at) => ({ id: at + 1, chunks: [END] }));
  const blocks = [...tables, { id: 999, objects: [[Buffer.alloc(100)]] }];
  const { bytes } = buildArchive(blocks, { codec: 'none', saved: 'redirected' });
  expect((await verifyDump(await openBytes(bytes))).verdict).toBe('sound');
});
