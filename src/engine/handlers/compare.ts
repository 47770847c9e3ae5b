import { formatLocalTime } from '../../core/archive/describe.ts';
import { DumpError } from '../../core/base/errors.ts';
import { both, type DataDifference } from '../../core/features/diff/model.ts';
import { changeScript } from '../../core/features/diff/script.ts';
import { ignoredText, subjectName, totalsOf } from '../../core/features/diff/summary.ts';
import { dumpPathOf, openPath } from '../../node/open.ts';
import type {
  CompareCalls,
  CompareOutputs,
  DataLine,
  DumpFacts,
  TrustedCompareCalls,
} from '../../protocol/compare.ts';
import { inBatches } from '../batches.ts';
import { newId, Partner, partnerOf, partnerSlot } from '../compare/partner.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';
import { Session } from '../session.ts';
import { summarize } from '../summary.ts';

function factsOf(session: Session): DumpFacts {
  const { fileName, member, created, serverVersion } = summarize(session);
  return { fileName, member, created, serverVersion };
}

function lineOf(rows: DataDifference, run: number, index: number): DataLine {
  const { kind, database, schema, name } = rows;
  const line = { run, index, kind, database, schema, name };
  if (rows.status !== 'compared')
    return { ...line, status: rows.status, reason: rows.reason, side: rows.side };
  const { added, removed, changed } = rows.changes;
  const key = rows.key.map((at) => rows.columns[at]!.name);
  return { ...line, status: rows.status, added, removed, changed, key, note: ignoredText(rows) };
}

export const trustedCompareCalls: CallHandlers<TrustedCompareCalls> = {
  async 'compare.open'(session, { path, fileName, member, modified }, job) {
    const { cache, cacheDirectory } = session.options;
    const options = { member, cache, cacheDirectory, revisits: true };
    const other = new Session(await openPath(path, options, job), dumpPathOf(path), options, () => undefined);
    const [ownDate, otherDate] = [session, other].map(
      ({ archive: { header } }) => header.created && formatLocalTime(header.created),
    );
    const ownIsNewer =
      ownDate && otherDate && ownDate !== otherDate ? ownDate > otherDate : modified.own > modified.other;
    const facts = { own: factsOf(session), other: { ...factsOf(other), fileName } };
    const slot = partnerSlot(session);
    const earlier = slot.partner;
    slot.partner = new Partner({ id: newId(), ...facts, ownIs: ownIsNewer ? 'new' : 'old' }, session, other);
    session.sources.add(other.path);
    await earlier?.close();
  },

  async 'compare.definitions'(session, request, job) {
    const partner = partnerOf(session, request.pairing);
    const change = (await partner.compareSchemas(request, job)).schema[request.index];
    if (!change) throw new DumpError('not-found', 'There is no such change.');
    const { own, other } = partner.pairing;
    const files = both((age) => (age === request.ownIs ? own : other).fileName);
    return { name: subjectName(change), files, sql: change.sql };
  },
};

export const compareCalls: CallHandlers<CompareCalls> = {
  'compare.pairing': (session) => partnerSlot(session).partner?.pairing ?? null,

  async 'compare.schema'(session, request, job) {
    const { schema, notices } = await partnerOf(session, request.pairing).compareSchemas(request, job);
    return { changes: schema.map((change) => ({ ...change, sql: undefined })), notices };
  },

  'compare.data': (session, request, job) =>
    inBatches(job.onPart, async (report) => {
      const { id, comparison } = await partnerOf(session, request.pairing).compareData(
        request,
        (run, index) => report(lineOf(run.found[index]!, run.id, index)),
        job,
      );
      return { run: id, totals: totalsOf(comparison), notices: comparison.notices };
    }),
};

export const compareOutputs: OutputHandlers<CompareOutputs> = {
  'compare.sql'(session, { run }, job) {
    const { archives, comparison, database } = partnerOf(session).runNamed(run);
    if (!comparison) throw new DumpError('usage', 'The comparison has not finished.');
    return changeScript(archives, comparison, { database }, job);
  },
};
