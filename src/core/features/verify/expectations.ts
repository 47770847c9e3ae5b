import type { Dump } from '../../archive/dump.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import { checkAge, type AgeLimit } from './age.ts';
import type { Baseline } from './baseline.ts';
import { failCheck, type Check } from './check.ts';
import { checkAgainst, checkHasRows } from './row-checks.ts';
import type { Verification } from './verify.ts';

/** What a good backup is, beyond a whole file. */
export interface Expectations {
  against?: Baseline;
  /** In percent of each table's rows. */
  maxShrink?: number;
  age?: AgeLimit;
  requireRows?: readonly string[];
  trialRestore?: boolean;
}

/** Only the trial restore reads the dump again. */
export async function checkExpectations(
  dump: Dump,
  verification: Verification,
  { against, maxShrink = 0, age, requireRows = [], trialRestore }: Expectations,
  job: Job,
): Promise<Check[]> {
  const { archive } = dump;
  return [
    ...(age ? [checkAge(dump, age)] : []),
    ...requireRows.map((name) => checkHasRows(archive, verification, name)),
    ...(against ? checkAgainst(archive, verification, against, maxShrink) : []),
    ...(trialRestore ? await checkRestore(dump, verification, job) : []),
  ];
}

/** A whole file that fails an expectation is not called sound. */
export function judge(
  { verdict, summary }: Verification,
  checks: readonly Check[],
): { verdict: Verification['verdict'] | 'failed'; summary: string } {
  const count = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  const untried = count('untried') > 0 ? ` ${plural(count('untried'), 'check')} could not be made.` : '';
  if (verdict !== 'sound' || count('failed') === 0) return { verdict, summary: summary + untried };
  return {
    verdict: 'failed',
    summary: `The file is whole, but it fails ${plural(count('failed'), 'check')}.${untried}`,
  };
}

async function checkRestore(
  { archive, written }: Dump,
  verification: Verification,
  job: Job,
): Promise<Check[]> {
  const check = 'trial-restore';
  if (verification.verdict !== 'sound')
    return [{ check, status: 'untried', message: 'A dump that is not whole cannot be restored in full.' }];
  // Running a script was its trial, and what failed is not among its tables.
  const failed = written ? archive.notices.filter(({ code }) => code.startsWith('script-failure')) : [];
  if (failed.length > 0)
    return failed.map(({ code, message }) => ({
      check,
      status: code === 'script-failure' ? 'failed' : 'untried',
      message,
    }));
  const { trialRestore } = await import('../../postgres/trial-restore.ts');
  const sizes = new Map([...verification.tables, ...verification.largeObjects].map((one) => [one.id, one]));
  const { restored, failures } = await trialRestore(archive, sizes, job).catch(
    failCheck('Cannot try a restore.'),
  );
  const checks = failures.map(({ entry, isFault, message, sqlState }): Check => {
    const subject = entry.reference.label + (entry.database ? ` in ${entry.database}` : '');
    return { check, status: isFault ? 'failed' : 'untried', subject, message, entry: entry.id, sqlState };
  });
  if (failures.some(({ isFault }) => isFault)) return checks;
  const count = plural(restored + failures.length, 'entry', 'entries');
  const message = `${failures.length > 0 ? `${restored} of ` : ''}${count} restored without an error.`;
  return [{ check, status: restored > 0 ? 'passed' : 'untried', message }, ...checks];
}
