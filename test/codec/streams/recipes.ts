import { FAR, MIXED, noise, SHORT, WIDE } from '../samples.ts';

export const RECIPES = [
  { file: 'short.lz4', plain: SHORT, command: 'lz4 -BX' },
  { file: 'linked.lz4', plain: MIXED, command: 'lz4 -B4 -BD --no-frame-crc' },
  { file: 'independent.lz4', plain: MIXED, command: 'lz4 -9 -B5 -BX' },
  { file: 'legacy.lz4', plain: FAR, command: 'lz4 -l' },
  { file: 'noise.lz4', plain: noise(300), command: 'lz4' },
  { file: 'short.zst', plain: SHORT, command: `zstd --stream-size=${SHORT.length}` },
  { file: 'default.zst', plain: MIXED, command: 'zstd --no-check' },
  { file: 'best.zst', plain: MIXED, command: 'zstd -19' },
  { file: 'fast.zst', plain: MIXED, command: 'zstd --fast=5' },
  { file: 'small-window.zst', plain: MIXED, command: 'zstd -9 --zstd=wlog=11' },
  { file: 'long.zst', plain: FAR, command: 'zstd --long=27' },
  { file: 'wide.zst', plain: WIDE, command: 'zstd --long=21' },
  { file: 'noise.zst', plain: noise(300), command: 'zstd' },
  { file: 'few-symbols.zst', plain: noise(2000, 3, 6), command: 'zstd' },
];
