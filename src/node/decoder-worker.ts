import { parentPort, type MessagePort } from 'node:worker_threads';
import { DumpError } from '../core/base/errors.ts';
import { adopt, detachable, recycle } from '../core/base/spare-memory.ts';
import type { Decoder } from '../core/codec/decoder.ts';
import { decoderFor } from '../core/codec/factory.ts';
import { wasmToolkit } from '../core/codec/wasm/toolkit.ts';
import { unpackerFor } from '../core/codec/wasm/zstd-unpacker.ts';
import type { DecoderReply, DecoderRequest, DecoderStart } from './decoder-thread.ts';

/** One input can hold gigabytes, so decoding waits while this many pieces have not been taken. */
const MAX_UNTAKEN = 8;

const toolkit = wasmToolkit()!;

function serve(decoder: Decoder, port: MessagePort): void {
  const reply = (message: DecoderReply, transfer?: ArrayBuffer[]): void =>
    port.postMessage(message, transfer);
  let untaken = 0;
  let wake: (() => void) | undefined;
  let work = Promise.resolve();

  async function decode(input: Uint8Array | undefined): Promise<void> {
    try {
      for await (const piece of input ? decoder.decode(adopt(input)) : decoder.finish()) {
        const bytes = detachable(piece);
        reply({ bytes }, [bytes.buffer]);
        if (++untaken >= MAX_UNTAKEN) await new Promise<void>((resolve) => (wake = resolve));
      }
      reply({});
    } catch (error) {
      // Any other failure ends the thread, which the reader hears of.
      if (!(error instanceof DumpError)) throw error;
      decoder.close();
      reply({ error: { code: error.code, message: error.message, details: error.details } });
    }
  }

  port.on('message', (request: DecoderRequest) => {
    if (request.type === 'decode') return void (work = work.then(() => decode(request.input)));
    if (request.spare) recycle(adopt(request.spare));
    untaken--;
    wake?.();
  });
  port.once('close', () => decoder.close());
}

parentPort!.on('message', ({ codec, state, isSplit, port }: DecoderStart) =>
  serve(isSplit ? unpackerFor(toolkit, state) : decoderFor(toolkit, codec, state), port),
);
parentPort!.postMessage('ready');
