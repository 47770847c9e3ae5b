import type { Dump } from '../core/archive/dump.ts';
import type { SourcedDump } from '../core/archive/source.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { parseAgeLimit } from '../core/features/verify/age.ts';
import { checkedReport, readBaseline } from '../core/features/verify/baseline.ts';
import { failCheck } from '../core/features/verify/check.ts';
import { checkExpectations, judge, type Expectations } from '../core/features/verify/expectations.ts';
import { parseShrink } from '../core/features/verify/row-checks.ts';
import { verifyDump, type DataVerdict as Verdict } from '../core/features/verify/verify.ts';
import { locationOf } from '../node/open.ts';
import { defined, problemOf } from './reports.ts';
import type { DataVerdict, Verification, VerifyOptions } from './types.ts';

/** Refuses bad options, with no need of the dump. */
export function parseLimits(options: VerifyOptions): Expectations {
  const { against, maxShrink, maxAge, dumpTimeZone, requireRows, trialRestore } = options;
  if (maxShrink !== undefined && against === undefined)
    throw new DumpError('usage', '--max-shrink needs an earlier dump or report, from --against.');
  if (dumpTimeZone !== undefined && maxAge === undefined)
    throw new DumpError('usage', '--dump-timezone is only for --max-age.');
  return {
    maxShrink: maxShrink === undefined ? undefined : parseShrink(maxShrink),
    age: maxAge === undefined ? undefined : parseAgeLimit(maxAge, dumpTimeZone),
    requireRows,
    trialRestore,
  };
}

/** An earlier dump is opened with the choices that this one was. */
export async function expectationsOf(dump: SourcedDump, options: VerifyOptions): Promise<Expectations> {
  const { against, signal, onProgress } = options;
  const limits = parseLimits(options);
  if (typeof against !== 'string') return { ...limits, against: against && checkedReport(against) };
  const source = { ...dump.source, location: locationOf(against) };
  const reading = readBaseline(source, dump.host, { signal, onProgress });
  return { ...limits, against: await reading.catch(failCheck('Cannot read what --against names.')) };
}

export async function verify(dump: Dump, expected: Expectations, job: Job): Promise<Verification> {
  const verification = await verifyDump(dump, job);
  const checks = await checkExpectations(dump, verification, expected, job);
  const verdictOf = ({ error, ...verdict }: Verdict): DataVerdict =>
    defined({ ...verdict, rawBytes: undefined, problem: error && problemOf(error) });
  return defined({
    ...verification,
    ...judge(verification, checks),
    problems: verification.problems.map(problemOf),
    tables: verification.tables.map(verdictOf),
    largeObjects: verification.largeObjects.map(verdictOf),
    checks: checks.length > 0 ? checks.map(defined) : undefined,
  });
}
