import { verifyDump, type DataVerdict } from '../../core/features/verify/verify.ts';
import { checkTarget } from '../../node/output.ts';
import { repairDump } from '../../node/repair.ts';
import { toFailure } from '../../protocol/rpc.ts';
import type { EntryVerdict, RepairCalls, VerifyCalls } from '../../protocol/verify.ts';
import { inBatches } from '../batches.ts';
import type { CallHandlers } from '../handler.ts';
import { labelOf } from '../summary.ts';
import type { Session } from '../session.ts';

const MAX_PROBLEMS = 100;

export const verifyCalls: CallHandlers<VerifyCalls> = {
  async 'verify.run'(session, _, job) {
    const { verdict, summary, checksummed, problems, notes, tables, largeObjects } = await inBatches(
      job.onPart,
      (report) => verifyDump(session.dump, job, (one) => report(marked(session, one))),
    );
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
};

export const repairCalls: CallHandlers<RepairCalls> = {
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
function marked(session: Session, { id, status, rows, checksummed, error }: DataVerdict): EntryVerdict {
  const entry = session.entry(id);
  if (status !== 'whole') session.noteDamage(error?.within({ entry: entry.reference }));
  return { ...labelOf(entry), status, rows, checksummed, failure: error && toFailure(error) };
}
