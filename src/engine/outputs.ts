import { concat, fromUtf8 } from '../core/base/bytes.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { writeFileAtomically } from '../node/output.ts';
import type { FileOrder, OutputOrder } from '../protocol/engine.ts';
import { handlerNamed, type CallJob } from '../protocol/rpc.ts';
import type { DumpSession } from './dump-session.ts';
import type { OutputJob } from './handler.ts';
import { OUTPUTS } from './registry.ts';

type AnyOutput = (session: DumpSession, params: unknown, job: OutputJob) => ByteStream;

function start(
  session: DumpSession,
  { output, salvage = false }: OutputOrder,
  job: CallJob & { asText: boolean },
): ByteStream {
  const produce = handlerNamed<AnyOutput>(OUTPUTS, output.name);
  return produce(session, output.params, { ...job, salvage });
}

export async function outputToFile(
  session: DumpSession,
  order: FileOrder,
  job: CallJob,
): Promise<{ bytes: number }> {
  let bytes = 0;
  let reportsProgress = false;
  const onProgress: CallJob['onProgress'] = (progress) => {
    reportsProgress = true;
    job.onProgress(progress);
  };
  const stream = start(session, order, { ...job, onProgress, asText: false });
  async function* counted(): ByteStream {
    for await (const piece of stream) {
      bytes += piece.length;
      if (!reportsProgress) job.onProgress({ task: 'Writing', done: bytes });
      yield piece;
    }
  }
  // The save dialog has asked about overwriting.
  const options = {
    sources: [session.path, ...session.sources, ...order.protect],
    overwrite: true,
    signal: job.signal,
    onDraft: session.onDraft,
  };
  await writeFileAtomically(order.path, counted(), options);
  return { bytes };
}

export async function outputToText(
  session: DumpSession,
  order: OutputOrder & { limit: number },
  job: CallJob,
): Promise<{ text: string } | null> {
  const stream = start(session, order, { ...job, asText: true });
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const piece of stream) {
    if ((length += piece.length) > order.limit) return null;
    pieces.push(piece);
  }
  return { text: fromUtf8(concat(pieces)) };
}
