import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { corpusPath, drain, openBytes } from '../support/corpus.ts';
import { mutate } from '../support/fuzz.ts';

async function* streamsOf(bytes) {
  const { archive } = await openBytes(bytes);
  for (const entry of archive.entries.filter(({ hasData }) => hasData)) {
    if (entry.type !== 'BLOBS') yield await archive.data(entry);
    else for await (const { data } of archive.largeObjects(entry)) yield data;
  }
}

/** A step size asks for the path that long streams take. */
const readSlowly = (stream) => drain(stream.bytes({ stepSize: 1000 }));

test.each(['none', 'gzip', 'lz4', 'zstd'])(
  'a short %s stream is decoded at once, to what reading it gives',
  async (codec) => {
    let short = 0;
    for await (const stream of streamsOf(readFileSync(corpusPath(`archives/pg18-${codec}-piped.dump`)))) {
      const whole = stream.whole();
      if (!whole) continue;
      short++;
      expect(Buffer.from(whole.bytes)).toEqual(await readSlowly(stream));
    }
    expect(short).toBeGreaterThan(20);
  },
);

test.each(['none', 'gzip', 'lz4', 'zstd'])(
  'no %s stream is whole that reading would call damaged',
  async (codec) => {
    const bytes = readFileSync(corpusPath(`damaged/original/${codec}-piped.dump`));
    let compared = 0;
    for (let seed = 1; seed <= 80; seed++) {
      const streams = [];
      try {
        for await (const stream of streamsOf(mutate(bytes, seed))) streams.push(stream);
      } catch (error) {
        expect(error.code).toBeDefined();
      }
      for (const stream of streams) {
        const whole = stream.whole();
        if (whole) expect(Buffer.from(whole.bytes)).toEqual(await readSlowly(stream));
        compared += Number(!!whole);
      }
    }
    expect(compared).toBeGreaterThan(20);
  },
);
