import { MiB, toRaw } from '../../base/bytes.ts';
import { loadEncoding, UTF8, type Encoding } from '../../base/encoding.ts';
import { isDamage } from '../../base/errors.ts';
import type { Findings } from './findings.ts';
import { appearanceOf, settleEncoding } from './text-encoding.ts';
import type { TextWindow } from './text-window.ts';

const SAMPLE = 1 * MiB;

/** Decides which encoding each part of the file is read in. */
export class EncodingTracker {
  /** Whether the file is read in another encoding than the one that it declares. */
  recoded = false;
  private declared: string | undefined;
  private current = UTF8;

  constructor(
    private readonly window: TextWindow,
    private readonly findings: Findings,
    private readonly override: string | undefined,
  ) {}

  /** For the text before any declaration. */
  async initial(): Promise<Encoding> {
    if (this.override) return this.use(await loadEncoding(this.override), UTF8);
    const sample = await this.sample();
    return /client_encoding/i.test(toRaw(sample)) ? UTF8 : this.use(await this.settle(UTF8, sample), UTF8);
  }

  async declare(name: string): Promise<Encoding> {
    if (name === this.declared) return this.current;
    this.declared = name;
    if (this.override) {
      return this.use(await loadEncoding(this.override), await loadEncoding(name).catch(() => undefined));
    }
    const declared = await loadEncoding(name);
    const sample = await this.sample();
    // The next database of a cluster may be in another encoding.
    const end = toRaw(sample).indexOf('\n-- PostgreSQL database dump');
    return this.use(await this.settle(declared, end < 0 ? sample : sample.subarray(0, end)), declared);
  }

  /** Each dump in the file is judged by its own bytes. */
  startDump(): void {
    this.declared = undefined;
  }

  private async settle(declared: Encoding, sample: Uint8Array): Promise<Encoding> {
    const { encoding, notice } = await settleEncoding(declared, appearanceOf(sample));
    if (notice) this.findings.notice(notice);
    return encoding;
  }

  private use(encoding: Encoding, declared: Encoding | undefined): Encoding {
    this.recoded = encoding.name !== declared?.name;
    this.window.useEncoding(encoding);
    return (this.current = encoding);
  }

  private sample(): Promise<Uint8Array> {
    const { window } = this;
    return window.read(window.offset, SAMPLE).catch((error: unknown) => {
      if (isDamage(error)) return window.bytes.subarray(window.at);
      throw error;
    });
  }
}
