// Writes the streams in this folder. It needs the lz4 and zstd programs, which the tests do not:
//   node --import ./scripts/lib/typescript.js test/codec/streams/make.ts
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RECIPES } from './recipes.ts';

for (const { file, plain, command } of RECIPES) {
  const [program, ...options] = command.split(' ');
  writeFileSync(
    join(import.meta.dirname, file),
    execFileSync(program!, ['-q', '-c', ...options], { input: plain }),
  );
}
