import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { bundle } from './lib/bundle.js';
import { ROOT } from './lib/paths.js';
import { TARGETS, thisTarget, UNIVERSAL, vsixName, writeVsix } from './lib/vsix.js';

const known = [...Object.keys(TARGETS), UNIVERSAL];
const { values } = parseArgs({
  options: { target: { type: 'string', multiple: true, default: [thisTarget()] } },
});
const targets = values.target.includes('all') ? known : values.target;

if (targets.some((target) => !known.includes(target))) {
  console.error(`--target takes one of: ${known.join(', ')}, all`);
  process.exit(2);
}
await bundle();
for (const target of targets) await writeVsix(join(ROOT, vsixName(target)), target);
