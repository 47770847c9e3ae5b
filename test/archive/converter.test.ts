import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createConverter } from '../../src/core/archive/wrappers/converter.ts';
import { SavedText, UNDO_TERMINAL } from '../../src/core/archive/wrappers/mangled.ts';
import { KiB, MiB } from '../../src/core/base/bytes.ts';

const savedAs = (unicode) => SavedText.create(unicode, () => undefined);

async function drain(pieces, into = []) {
  for await (const piece of pieces) into.push(piece);
  return into;
}

test.each([
  ['UTF-8', () => savedAs('utf-8'), (text) => Buffer.from(text)],
  ['UTF-16LE', () => savedAs('utf-16le'), (text) => Buffer.from(text, 'utf16le')],
  ['UTF-16BE', () => savedAs('utf-16be'), (text) => Buffer.from(text, 'utf16le').swap16()],
  ['a terminal', async () => UNDO_TERMINAL, (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
])('text from %s comes back however it is cut, and wherever it is resumed', async (_, create, save) => {
  const texts = fc.string({ unit: fc.constantFrom('a', '\r', '\n', 'Ā', '漢', '😀'), maxLength: 40 });
  const steps = fc.array(fc.record({ length: fc.nat(7), resumes: fc.boolean() }), { minLength: 20 });
  await fc.assert(
    fc.asyncProperty(texts, steps, async (text, cuts) => {
      const [conversion, bytes, out] = [await create(), save(text), []];
      let [decoder, at] = [createConverter(conversion), 0];
      for (const { length, resumes } of [...cuts, { length: bytes.length }]) {
        await drain(decoder.decode(bytes.subarray(at, (at += length))), out);
        if (resumes) decoder = createConverter(conversion, decoder.save());
      }
      expect(Buffer.concat(await drain(decoder.finish(), out)).toString()).toBe(text);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a run without ASCII is searched once, and refused at the limit', async () => {
  const text = await savedAs('utf-16le');
  let searched = 0;
  const decoder = createConverter({
    wholeLength(bytes) {
      searched += bytes.length;
      return text.wholeLength(bytes);
    },
    convert: (bytes) => text.convert(bytes),
  });
  const piece = Buffer.alloc(256 * KiB, '漢', 'utf16le');
  for (let held = 0; held < 64 * MiB; held += piece.length) await drain(decoder.decode(piece));
  expect(searched).toBe(64 * MiB);
  await expect(drain(decoder.decode(piece))).rejects.toMatchObject({ code: 'limit' });
});
