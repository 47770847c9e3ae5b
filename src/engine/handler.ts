import type { Job } from '../core/base/job.ts';
import type { ByteStream } from '../core/base/streams.ts';
import type { CallJob, ParamsOf, PartOf, ResultOf } from '../protocol/rpc.ts';
import type { Session } from './session.ts';

/** A feature's answers to its calls. The job is cancelled when the caller stops or the dump closes. */
export type CallHandlers<Api> = {
  [M in keyof Api]: (
    session: Session,
    params: ParamsOf<Api[M]>,
    job: CallJob<PartOf<Api[M]>>,
  ) => ResultOf<Api[M]> | Promise<ResultOf<Api[M]>>;
};

export interface OutputJob extends Required<Job> {
  /** The user has seen the damage, and wants what survives. */
  salvage: boolean;
  /** The bytes go to an editor or the clipboard, and so must be UTF-8. */
  asText: boolean;
}

export type OutputHandlers<Api> = {
  [Name in keyof Api]: (session: Session, params: Api[Name], job: OutputJob) => ByteStream;
};
