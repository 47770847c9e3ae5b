import type { Job } from '../core/base/job.ts';
import type { ByteStream } from '../core/base/streams.ts';
import type { Calls, Outputs, TrustedCalls } from '../protocol/api.ts';
import type { CallJob, ParamsOf, PartOf, ResultOf } from '../protocol/rpc.ts';
import type { DumpSession } from './dump-session.ts';

/** The methods whose names start with `Topic` and a dot. */
type About<Api, Topic extends string> = Pick<Api, keyof Api & `${Topic}.${string}`>;

/** The job is cancelled when the caller stops or the dump closes. */
type SessionHandlers<Api> = {
  [M in keyof Api]: (
    session: DumpSession,
    params: ParamsOf<Api[M]>,
    job: CallJob<PartOf<Api[M]>>,
  ) => ResultOf<Api[M]> | Promise<ResultOf<Api[M]>>;
};

export type CallHandlers<Topic extends string> = SessionHandlers<About<Calls, Topic>>;
export type TrustedHandlers<Topic extends string> = SessionHandlers<About<TrustedCalls, Topic>>;

export interface OutputJob extends Required<Job> {
  /** The user has seen the damage, and wants what survives. */
  salvage: boolean;
  /** The bytes go to an editor or the clipboard, and so must be UTF-8. */
  asText: boolean;
}

export type OutputHandlers<Topic extends string> = {
  [Name in keyof About<Outputs, Topic>]: (
    session: DumpSession,
    params: Outputs[Name],
    job: OutputJob,
  ) => ByteStream;
};
