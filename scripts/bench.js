import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { installDependencies } from './lib/dependencies.js';
import { obtain, TOOLS } from './lib/tools.js';

const USAGE = `Usage: npm run bench -- [options]
  --only TEXT   Only the jobs whose id contains TEXT; may be repeated
  --list        Print the ids of the jobs
  --runs N      Timed runs of each contender (default 5)
  --scale N     Size of the workloads; the targets are for 1 (default 1)
  --node PATH   Measure on this Node
  --baseline JS The dist/cli.js of an earlier release, for the baseline jobs
  --prepare     Make every workload and measure nothing`;

const { values } = parseArgs({
  options: {
    only: { type: 'string', multiple: true, default: [] },
    list: { type: 'boolean' },
    runs: { type: 'string', default: '5' },
    scale: { type: 'string', default: '1' },
    node: { type: 'string' },
    baseline: { type: 'string' },
    prepare: { type: 'boolean' },
    help: { type: 'boolean' },
  },
});
const options = { ...values, runs: Number(values.runs), scale: Number(values.scale) };

if (values.help || !(Number.isInteger(options.runs) && options.runs > 0 && options.scale > 0)) {
  console.log(USAGE);
  process.exit(values.help ? 0 : 2);
}
installDependencies();
if (values.node) {
  // Some jobs run inside the harness, so the harness itself moves to the other Node. The last --node counts.
  const result = spawnSync(values.node, [...process.argv.slice(1), '--node='], { stdio: 'inherit' });
  if (result.error) throw result.error;
  process.exit(result.status ?? 1);
}
await obtain(TOOLS.postgres);
await (await import('./lib/bundle.js')).bundle();
await import('./lib/typescript.js');
await (await import('../test/bench/main.ts')).main(options);
