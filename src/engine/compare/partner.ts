import type { Archive } from '../../core/archive/archive.ts';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { checkWrappers, compareDumps } from '../../core/features/diff/compare.ts';
import {
  both,
  type Age,
  type Comparison,
  type DataDifference,
  type Pair,
} from '../../core/features/diff/model.ts';
import { openDiffHost, type OpenHost } from '../../node/diff-host.ts';
import type { CompareRequest, Pairing, SchemaRequest } from '../../protocol/compare.ts';
import type { DumpAddress } from '../../protocol/dump.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';

/** One comparison of the data. Its rows can be read while it is still going on. */
export interface Run {
  id: number;
  archives: Pair<Archive>;
  database: string | undefined;
  found: DataDifference[];
  /** Once it has finished. */
  comparison?: Comparison;
}

/** Ids are never reused in an engine, so a cached result cannot belong to another comparison. */
let lastId = 0;

export function newId(): number {
  return ++lastId;
}

function outdated(): DumpError {
  return new DumpError('not-found', 'This comparison is out of date.', { hint: 'Compare again.' });
}

/** The dump that a session's own is compared with. */
export class Partner {
  private run: Run | undefined;
  private host: OpenHost | undefined;
  private schema: { key: string; comparison: Comparison } | undefined;

  constructor(
    readonly pairing: Pairing,
    private readonly own: DumpSession,
    readonly other: DumpSession,
  ) {}

  async compareSchemas(request: SchemaRequest, job: Job): Promise<Comparison> {
    const { ownIs, database, ignoreOwners, ignorePrivileges } = request;
    const options = { only: 'schema', database, ignoreOwners, ignorePrivileges } as const;
    const key = JSON.stringify([ownIs, options]);
    if (this.schema?.key === key) return this.schema.comparison;
    const comparison = await compareDumps(this.archives(ownIs), options, openDiffHost(), job);
    this.schema = { key, comparison };
    return comparison;
  }

  async compareData(
    { ownIs, database }: CompareRequest,
    report: (run: Run, index: number) => void,
    job: Job,
  ): Promise<Required<Run>> {
    void this.host?.release();
    const host = (this.host = openDiffHost());
    const run: Run = (this.run = { id: newId(), archives: this.archives(ownIs), database, found: [] });
    const onDifference = (difference: DataDifference): void => report(run, run.found.push(difference) - 1);
    const comparison = await compareDumps(run.archives, { only: 'data', database, onDifference }, host, job);
    await checkWrappers(
      both((age) => (age === ownIs ? this.own : this.other).dump),
      comparison,
      job,
    );
    return Object.assign(run, { comparison });
  }

  runNamed(id: number): Run {
    if (this.run?.id !== id) throw outdated();
    return this.run;
  }

  async close(): Promise<void> {
    await this.host?.release();
    await this.other.close();
  }

  private archives(ownIs: Age): Pair<Archive> {
    return both((age) => (age === ownIs ? this.own : this.other).archive);
  }
}

/** The address can open the partner again, which the name of a signed link cannot. */
export const partnerSlot = sessionState<{ partner?: Partner; address?: DumpAddress }>(
  () => ({}),
  ({ partner }) => partner?.close(),
);

export function partnerOf(session: DumpSession, pairing?: number): Partner {
  const { partner } = partnerSlot(session);
  if (!partner || (pairing !== undefined && pairing !== partner.pairing.id)) throw outdated();
  return partner;
}
