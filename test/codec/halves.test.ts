import { expect, it } from 'vitest';
import { decoderFor } from '../../src/core/codec/factory.ts';
import { unpackerFor } from '../../src/core/codec/wasm/zstd-unpacker.ts';
import { MovingDecoder } from '../../src/node/decoders.ts';
import { inSeries } from '../../src/node/remote-decoder.ts';
import { bytesOf, CASES, run, split, stream, WASM } from './harness.ts';
import { MIXED, seeded, SHORT } from './samples.ts';

/** Splits the decoder as soon as it can be. */
async function inHalves(inputs) {
  let isSplit = false;
  function takeOver(decoder) {
    const state = decoder.split();
    isSplit = !!state;
    return state && inSeries(unpackerFor(WASM, state), decoder);
  }
  return { ...(await run(new MovingDecoder(decoderFor(WASM, 'zstd'), takeOver, 0), inputs)), isSplit };
}

const ROWS_THEN_NOISE = bytesOf(stream('small-window.zst'), stream('noise.zst'));
const LONG = ['default.zst', 'best.zst', 'fast.zst', 'small-window.zst', 'wide.zst'];

it.each(CASES.filter(({ name }) => LONG.includes(name)))(
  'decodes $name in halves',
  async ({ stored, plain }) => {
    const { output, error, isSplit } = await inHalves(split(stored, 1, 300));
    expect([isSplit, error, output.equals(plain)]).toEqual([true, undefined, true]);
  },
);

it('decodes the frames after the one that was split', async () => {
  const stored = bytesOf(stream('best.zst'), stream('short.zst'), stream('default.zst'));
  const { output, error } = await inHalves(split(stored, 2, 5000));
  expect([error, output.equals(bytesOf(MIXED, SHORT, MIXED))]).toEqual([undefined, true]);
});

it('meets damage as a whole decoder does, after the same output', async () => {
  const random = seeded(5);
  const codes = new Set();
  for (let round = 0; round < 400; round++) {
    const original = [ROWS_THEN_NOISE, stream('best.zst'), stream('wide.zst')][round % 3];
    const stored = Buffer.from(
      round % 4 === 0 ? original.subarray(0, -1 - random(original.length - 1)) : original,
    );
    if (round % 4 > 0) stored[random(stored.length)] ^= 1 << random(8);
    const whole = await run(decoderFor(WASM, 'zstd'), split(stored, round, 3000));
    const halves = await inHalves(split(stored, round, 3000));
    expect(halves.error?.message, `round ${round}`).toBe(whole.error?.message);
    expect(halves.output.equals(whole.output), `round ${round}`).toBe(true);
    if (halves.isSplit) codes.add(halves.code);
  }
  expect([...codes]).toEqual(expect.arrayContaining(['truncated', 'corrupt', 'checksum']));
});

it('gives the start of a raw block that is cut', async () => {
  const rawBlock = (text) => bytesOf([text.length << 3, 0, 0], text);
  const start = bytesOf([0x28, 0xb5, 0x2f, 0xfd, 0, 0], rawBlock('one\n'));
  const { output, code, isSplit } = await inHalves([start, rawBlock('two\nthree\n').subarray(0, -3)]);
  expect([isSplit, code, output.toString()]).toEqual([true, 'truncated', 'one\ntwo\nthr']);
});
