import { formatLocalTime } from '../../core/archive/describe.ts';
import { DumpError } from '../../core/base/errors.ts';
import { fullName } from '../../core/base/format.ts';
import type { Job } from '../../core/base/job.ts';
import type { Age } from '../../core/base/results.ts';
import { both, type DataDifference } from '../../core/features/diff/model.ts';
import { changeScript } from '../../core/features/diff/script.ts';
import { ignoredText, totalsOf } from '../../core/features/diff/summary.ts';
import { changedOnDisk } from '../../core/io/source.ts';
import { dumpPathOf, openPath } from '../../node/open.ts';
import type { DataLine, PairedDump, Pairing } from '../../protocol/compare.ts';
import type { DumpAddress } from '../../protocol/dump.ts';
import { inBatches } from '../batches.ts';
import { newId, Partner, partnerOf, partnerSlot } from '../compare/partner.ts';
import { DumpSession } from '../dump-session.ts';
import type { CallHandlers, OutputHandlers, TrustedHandlers } from '../handler.ts';
import { summarize } from '../summary.ts';

function factsOf(session: DumpSession): PairedDump {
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

async function pair(
  session: DumpSession,
  { fileName, member, ...address }: DumpAddress & { fileName: string; member?: string },
  ownIsIfUndated: Age,
  job: Job,
): Promise<Pairing> {
  const { path } = address;
  const options = { ...session.optionsFor(address), member, revisits: true };
  const other = new DumpSession(
    await openPath(path, options, job),
    dumpPathOf(path),
    options,
    () => undefined,
  );
  const [ownDate, otherDate] = [session, other].map(
    ({ archive: { header } }) => header.created && formatLocalTime(header.created),
  );
  const isDated = ownDate && otherDate && ownDate !== otherDate;
  const ownIs = !isDated ? ownIsIfUndated : ownDate > otherDate ? 'new' : 'old';
  const pairing: Pairing = {
    id: newId(),
    own: factsOf(session),
    other: { ...factsOf(other), fileName },
    ownIs,
  };
  const slot = partnerSlot(session);
  const earlier = slot.partner;
  slot.partner = new Partner(pairing, session, other);
  slot.address = address;
  session.sources.add(other.path);
  await earlier?.close();
  return pairing;
}

async function isStale({ other }: Partner): Promise<boolean> {
  return ((await other.dump.freshness?.state(true)) ?? 'unchanged') !== 'unchanged';
}

/** No editor watches the other dump, so each request looks at it. */
async function freshPartner(session: DumpSession, pairing?: number): Promise<Partner> {
  const partner = partnerOf(session, pairing);
  if (await isStale(partner)) throw changedOnDisk(partner.pairing.other.fileName);
  return partner;
}

export const trustedCompareCalls: TrustedHandlers<'compare'> = {
  async 'compare.open'(session, { modified, ...other }, job) {
    await pair(session, other, modified.own > modified.other ? 'new' : 'old', job);
  },

  async 'compare.definitions'(session, request, job) {
    const partner = await freshPartner(session, request.pairing);
    const change = (await partner.compareSchemas(request, job)).schema[request.index];
    if (!change) throw new DumpError('not-found', 'There is no such change.');
    const { own, other } = partner.pairing;
    const files = both((age) => (age === request.ownIs ? own : other).fileName);
    return { name: fullName(change), files, sql: change.sql };
  },
};

export const compareCalls: CallHandlers<'compare'> = {
  async 'compare.pairing'(session, _, job) {
    const { partner, address } = partnerSlot(session);
    if (!partner || !(await isStale(partner))) return partner?.pairing ?? null;
    const { pairing } = partner;
    return pair(session, { ...pairing.other, ...address! }, pairing.ownIs, job);
  },

  async 'compare.schema'(session, request, job) {
    const partner = await freshPartner(session, request.pairing);
    const { schema, notices } = await partner.compareSchemas(request, job);
    return { changes: schema.map((change) => ({ ...change, sql: undefined })), notices };
  },

  'compare.data': (session, request, job) =>
    inBatches(job.onPart, async (report) => {
      const partner = await freshPartner(session, request.pairing);
      const { id, comparison } = await partner.compareData(
        request,
        (run, index) => report(lineOf(run.found[index]!, run.id, index)),
        job,
      );
      return { run: id, totals: totalsOf(comparison), notices: comparison.notices };
    }),
};

export const compareOutputs: OutputHandlers<'compare'> = {
  async *'compare.sql'(session, { run }, job) {
    const { archives, comparison, database } = (await freshPartner(session)).runNamed(run);
    if (!comparison) throw new DumpError('usage', 'The comparison has not finished.');
    yield* changeScript(archives, comparison, { database }, job);
  },
};
