import { catalogOf } from '../../core/catalog/catalog.ts';
import type { CallHandlers, TrustedHandlers } from '../handler.ts';
import { labelOf } from '../summary.ts';

export const dumpCalls: CallHandlers<'dump'> = {
  async 'dump.load'(session, _, job) {
    const onProgress: typeof job.onProgress = (progress) => {
      session.changed();
      job.onProgress(progress);
    };
    await session.archive.load({ signal: job.signal, onProgress }).finally(() => session.changed());
  },

  async 'dump.check'(session, _, job) {
    const problems = (await session.archive.quickCheck?.(job)) ?? [];
    session.fileDamage.splice(0, Infinity, ...problems.filter(({ details }) => !details.entry));
    for (const problem of problems) session.noteDamage(problem);
    void session.checkGrowth();
    session.changed();
  },

  async 'dump.prepare'({ archive }, _, job) {
    // A plain dump needs the time to find its entries.
    if (archive.hasToc) await catalogOf(archive).gatherAhead(job);
  },

  'dump.label': (session, { entry }) => labelOf(session.entry(entry)),

  async 'dump.find'({ archive }, { id, type, schema, name, database }, job) {
    const find = (): number | undefined => {
      const found = archive.entries.filter(
        (entry) =>
          entry.type === type &&
          entry.name === name &&
          entry.schema === schema &&
          entry.database === database,
      );
      return (found.find((entry) => entry.id === id) ?? found[0])?.id;
    };
    if (find() === undefined) await archive.load(job);
    return find() ?? null;
  },
};

export const serveCalls: TrustedHandlers<'serve'> = {
  async 'serve.run'({ archive }, { port }, job) {
    const { serveDump } = await import('../../node/serve.ts');
    await serveDump(archive, { port, onListening: (url) => job.onPart({ url }) }, job);
    return null;
  },
};
