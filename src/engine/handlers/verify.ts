import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { readBaseline } from '../../core/features/verify/baseline.ts';
import { checkExpectations, type Expectations } from '../../core/features/verify/expectations.ts';
import { verifyDump, type DataVerdict, type Verification } from '../../core/features/verify/verify.ts';
import { repairDump } from '../../node/archive-file.ts';
import { nodeHost } from '../../node/host.ts';
import { locationOf } from '../../node/open.ts';
import { checkTarget } from '../../node/output.ts';
import { toFailure } from '../../protocol/rpc.ts';
import type { Check, EntryVerdict } from '../../protocol/verify.ts';
import { inBatches } from '../batches.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';
import type { CallHandlers, TrustedHandlers } from '../handler.ts';
import { labelOf } from '../summary.ts';

const MAX_PROBLEMS = 100;

const lastRun = sessionState((): { verification?: Verification } => ({}));

function checkAfterRun(session: DumpSession, expected: Expectations, job: Job): Promise<Check[]> {
  const { verification } = lastRun(session);
  if (!verification) throw new DumpError('usage', 'Verify the dump first.');
  return checkExpectations(session.dump, verification, expected, job);
}

export const verifyCalls: CallHandlers<'verify'> = {
  async 'verify.run'(session, _, job) {
    const verification = await inBatches(job.onPart, (report) =>
      verifyDump(session.dump, job, (one) => report(marked(session, one))),
    );
    lastRun(session).verification = verification;
    const { verdict, summary, checksummed, problems, notes, tables, largeObjects } = verification;
    const all = [...tables, ...largeObjects];
    const ofEntries = new Set(all.map(({ error }) => error));
    const ofFile = problems.filter((problem) => !ofEntries.has(problem) || !problem.details.entry);
    // This replaces the guesses of the quick check.
    session.fileDamage.splice(
      0,
      Infinity,
      ...ofFile.filter((problem) => !session.archive.problems.includes(problem)),
    );
    session.isBeingWritten = verdict === 'unfinished';
    session.changed();
    return {
      sound: verdict === 'sound',
      isBeingWritten: verdict === 'unfinished',
      summary,
      checksummed,
      problems: ofFile.slice(0, MAX_PROBLEMS).map(toFailure),
      notes,
      entries: all.map((one) => marked(session, one)),
    };
  },

  'verify.trialRestore': (session, _, job) => checkAfterRun(session, { trialRestore: true }, job),
};

export const repairCalls: TrustedHandlers<'verify' | 'repair'> = {
  async 'verify.against'(session, address, job) {
    const { path, s3 } = address;
    const against = await readBaseline(
      { location: locationOf(path, s3) },
      nodeHost(session.optionsFor(address)),
      job,
    );
    if (against.isDump) session.sources.add(path);
    return checkAfterRun(session, { against }, job);
  },

  async 'repair.write'(session, { path, protect, salvage, chunkSize }, job) {
    // The save dialog has asked about overwriting.
    checkTarget(path, { sources: protect, overwrite: true });
    return repairDump(
      session.dump,
      session.path,
      path,
      { salvage, chunkSize, overwrite: true, onDraft: session.onDraft },
      job,
    );
  },
};

/** Also marks the damage in the tree, the overview and the map. */
function marked(session: DumpSession, { id, status, rows, checksummed, error }: DataVerdict): EntryVerdict {
  const entry = session.entry(id);
  if (status !== 'whole') session.noteDamage(error?.within({ entry: entry.reference }));
  return { ...labelOf(entry), status, rows, checksummed, failure: error && toFailure(error) };
}
