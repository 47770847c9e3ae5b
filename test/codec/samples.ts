/** The same numbers on every run, each below `limit`. */
export function seeded(seed: number) {
  return (limit: number) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * limit);
  };
}

const WORDS = 'order shipped late refund payment card expired retry address stock invoice café'.split(' ');

export function rows(length: number, seed = 1): Buffer {
  const random = seeded(seed);
  let text = '';
  for (let id = 1; text.length < length; id++) {
    const note = Array.from({ length: 1 + random(8) }, () => WORDS[random(WORDS.length)]).join(' ');
    text += `${id}\t${random(2 ** 32).toString(16)}\t${note}\n`;
  }
  return Buffer.from(text).subarray(0, length);
}

export function noise(length: number, seed = 1, values = 256): Buffer {
  const random = seeded(seed);
  return Buffer.from(Array.from({ length }, () => random(values)));
}

export const SHORT = rows(1500);

/** Text, noise, a small alphabet, a long run, and repeats at every short distance. */
export const MIXED = Buffer.concat([
  rows(60_000),
  noise(3000),
  noise(6000, 2, 5),
  Buffer.alloc(300_000, 'x'),
  ...Array.from({ length: 40 }, (_, period) => Buffer.alloc(500 + period, noise(period + 1, period))),
  rows(70_000),
]);

/** Its second half repeats its first, from far back. */
export const FAR = Buffer.concat([rows(5000), Buffer.alloc(9 << 20), rows(5000)]);

/** Many literals, then a long match from far back: one zstd sequence with more bits than one read gives. */
export const WIDE = Buffer.concat([
  rows(20_000),
  Buffer.alloc(12 << 17),
  rows(9000, 2),
  noise(9000),
  rows(20_000),
  rows(9000, 3),
]);
