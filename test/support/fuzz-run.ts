// A long run: npm run fuzz -- [FIRST_SEED] [COUNT]. Add what it finds to FINDINGS in test/verify/robustness.test.ts.
import { fuzz, FUZZ_SEEDS } from './fuzz.ts';

const [first = 1000, count = 2000] = process.argv.slice(2).map(Number);
for (const path of FUZZ_SEEDS) {
  const findings = await fuzz(path, first, count);
  console.log(`${path}: ${findings.length} of ${count}`);
  for (const { seed, fault } of findings) console.log(`  seed ${seed}: ${fault}`);
  if (findings.length > 0) process.exitCode = 1;
}
