import { crc32, deflateSync } from 'node:zlib';

/** Sky, sun, far hills, near hills and paper. */
const PALETTES = [
  '1d3557 f4a261 457b9d a8dadc f1faee',
  'f2cc8f e07a5f 81b29a 3d405b f4f1de',
  '2b2d42 edf2f4 8d99ae d90429 edf2f4',
  'ffcdb2 fff3e2 b5838d 6d6875 fff3e2',
  '264653 e9c46a 2a9d8f e76f51 fdf6e3',
  'cde7f0 ffb703 219ebc 023047 ffffff',
  '3c1642 ffd166 086375 1dd3b0 f7f7f2',
];
const [SKY, SUN, FAR, NEAR, PAPER] = [0, 1, 2, 3, 4];

/** A PNG book cover, two wide by three high: hills under a sun, different for each number. */
export function cover(number, width) {
  const height = width * 1.5;
  const colourAt = (x, y) => {
    if (y > 0.14 && y < 0.2 && x > 0.14 && x < 0.86) return PAPER;
    if (y > 0.25 && y < 0.28 && x > 0.3 && x < 0.7) return PAPER;
    if (y > 1.2 + 0.08 * Math.sin(4 * x + number * 2)) return NEAR;
    if (y > 0.98 + 0.1 * Math.sin(6 * x + number)) return FAR;
    return Math.hypot(x - 0.5 - 0.22 * Math.sin(number * 3), y - 0.72) < 0.2 ? SUN : SKY;
  };
  // Each line starts with its filter type, which stays 0.
  const lines = Buffer.alloc((width + 1) * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) lines[y * (width + 1) + 1 + x] = colourAt(x / width, y / width);
  }
  const eightBitPalette = Buffer.from([8, 3, 0, 0, 0]);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.concat([uint32(width), uint32(height), eightBitPalette])),
    chunk('PLTE', Buffer.from(PALETTES[number % PALETTES.length].replaceAll(' ', ''), 'hex')),
    chunk('IDAT', deflateSync(lines, { level: 9 })),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
