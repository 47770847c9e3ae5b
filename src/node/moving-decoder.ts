import { MiB } from '../core/base/bytes.ts';
import type { Decoder } from '../core/codec/decoder.ts';

/** Stored bytes. A shorter stream is over before a thread has started. */
const WORTH_A_THREAD = 4 * MiB;

/** Starts in this thread, so that the first rows come at once, and moves a long stream to another when it can. */
export class MovingDecoder implements Decoder {
  private stored = 0;
  private hasMoved = false;

  constructor(
    private decoder: Decoder,
    private readonly takeOver: (decoder: Decoder) => Decoder | undefined,
    private readonly movesAfter = WORTH_A_THREAD,
  ) {}

  get lead(): number | undefined {
    return this.decoder.lead;
  }

  decode(input: Uint8Array): AsyncIterable<Uint8Array> {
    const remote = !this.hasMoved && this.stored >= this.movesAfter && this.takeOver(this.decoder);
    if (remote) {
      this.decoder = remote;
      this.hasMoved = true;
    }
    this.stored += input.length;
    return this.decoder.decode(input);
  }

  finish(): AsyncIterable<Uint8Array> {
    return this.decoder.finish();
  }

  save(): undefined {}

  close(): void {
    this.decoder.close();
  }
}
