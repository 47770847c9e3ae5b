import { concat, KiB } from '../../base/bytes.ts';
import type { Input } from '../input.ts';
import { DEFLATE_WINDOW, type Inflater, type InflateStatus } from '../toolkit.ts';
import { borrowKernel, returnKernel, SLACK } from './kernel.ts';

const INPUT_STEP = 64 * KiB;
const OUTPUT_STEP = 255 * KiB;
const STATUSES = ['ended', 'needs-input', 'needs-room', 'corrupt'] as const;

/** Memory holds the input, then the window, which is followed at once by new output. */
export class WasmInflater implements Inflater {
  private readonly kernel = borrowKernel(INPUT_STEP + SLACK + DEFLATE_WINDOW + OUTPUT_STEP);
  private readonly windowStart = this.kernel.base + INPUT_STEP + SLACK;
  private windowEnd = this.windowStart;

  constructor(saved?: Uint8Array) {
    const { state } = this;
    if (saved) {
      state.set(saved.subarray(0, state.length));
      this.kernel.memory.set(saved.subarray(state.length), this.windowStart);
      this.windowEnd += saved.length - state.length;
    } else {
      state.fill(0);
    }
    this.kernel.run.inflateStart();
  }

  *inflate(input: Input): Generator<Uint8Array, InflateStatus> {
    const { run, memory, base } = this.kernel;
    for (;;) {
      const bytes = input.peek(INPUT_STEP);
      const hasMore = input.length > bytes.length;
      memory.set(bytes, base);
      let status;
      let at = base;
      do {
        const out = this.slide();
        status = STATUSES[run.inflate(at, base + bytes.length, this.windowStart, out, out + OUTPUT_STEP)]!;
        at = run.inflateInputEnd();
        this.windowEnd = run.inflateOutputEnd();
        yield memory.subarray(out, this.windowEnd);
      } while (status === 'needs-room');
      input.take(at - base);
      if (status !== 'needs-input' || !hasMore) return status;
    }
  }

  save(): Uint8Array {
    return concat([this.state, this.kernel.memory.subarray(this.windowStart, this.slide())]);
  }

  close(): void {
    returnKernel(this.kernel);
  }

  private get state(): Uint8Array {
    const { run, memory } = this.kernel;
    return memory.subarray(run.inflateState(), run.inflateState() + run.inflateStateSize());
  }

  /** Drops output that no match can reach, and gives the place for more. */
  private slide(): number {
    if (this.windowEnd - this.windowStart > DEFLATE_WINDOW) {
      this.kernel.memory.copyWithin(this.windowStart, this.windowEnd - DEFLATE_WINDOW, this.windowEnd);
      this.windowEnd = this.windowStart + DEFLATE_WINDOW;
    }
    return this.windowEnd;
  }
}
