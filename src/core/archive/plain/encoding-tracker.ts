import { MiB, toRaw } from '../../base/bytes.ts';
import { loadEncoding, undecodedNotice, UTF8, type Encoding } from '../../base/encoding.ts';
import { onDamage } from '../../base/errors.ts';
import { appearanceOf, encodingSavedIn } from '../wrappers/mangled.ts';
import type { Findings } from './findings.ts';
import type { TextWindow } from './text-window.ts';

const SAMPLE = 1 * MiB;
/** What pg_dump writes after its `client_encoding`, which tells its files even without their comments. */
const PREAMBLE_GOES_ON = /^\s*SET standard_conforming_strings = o(?:n|ff);/;

export interface TextEncoding {
  /** What the text is read in. */
  encoding: Encoding;
  /** What SQL for a restore declares. A guess changes only `encoding`. */
  clientEncoding: string;
}

/** Decides which encoding each part of the file is read in. */
export class EncodingTracker {
  /** Whether the user or a byte order mark has overridden what the file declares. */
  recoded = false;
  private declared: string | undefined;
  current: TextEncoding = { encoding: UTF8, clientEncoding: UTF8.name };
  /** Encodings that text beyond ASCII has been seen in. */
  private readonly inspected = new Set<Encoding>();

  constructor(
    private readonly window: TextWindow,
    private readonly findings: Findings,
    private readonly override: string | undefined,
  ) {}

  /** For the text before any declaration. */
  async initial(): Promise<TextEncoding> {
    if (this.override) return this.overridden(this.override, UTF8);
    const sample = await this.sample();
    return /client_encoding/i.test(toRaw(sample)) ? this.current : this.guess(UTF8, sample);
  }

  async declare(name: string, byPgDump: boolean): Promise<TextEncoding> {
    if (name === this.declared) return this.current;
    this.declared = name;
    if (this.override) return this.overridden(this.override, await loadEncoding(name).catch(() => undefined));
    const declared = await loadEncoding(name);
    const sample = await this.sample();
    if (!byPgDump && !PREAMBLE_GOES_ON.test(toRaw(sample, 0, 64))) return this.guess(declared, sample);
    // The next database of a cluster may be in another encoding.
    const end = toRaw(sample).indexOf('\n-- PostgreSQL database dump');
    if (declared === UTF8 && appearanceOf(end < 0 ? sample : sample.subarray(0, end)).invalid)
      this.findings.notice({ ...undecodedNotice('The file', UTF8), code: 'encoding-mismatch' });
    return this.use(declared, declared);
  }

  /** Each dump in the file declares its own. */
  startDump(): void {
    this.declared = undefined;
  }

  /** Says so if the first rows past ASCII look like UTF-8 and are read otherwise. */
  inspect(bytes: Uint8Array, encoding: Encoding): void {
    if (this.override || encoding.character === UTF8.character || this.inspected.has(encoding)) return;
    const { utf8, invalid } = appearanceOf(wholeCharacters(bytes));
    if (utf8 || invalid) this.inspected.add(encoding);
    if (!utf8 || invalid) return;
    const message = `Some text looks like UTF-8, but is read as ${encoding.name}, as a restore would read it. To read it as UTF-8, use --encoding UTF8.`;
    this.findings.notice({ code: 'encoding-mismatch', message });
  }

  private async overridden(name: string, declared: Encoding | undefined): Promise<TextEncoding> {
    const encoding = await loadEncoding(name);
    this.recoded = encoding.name !== declared?.name;
    return this.use(encoding, encoding);
  }

  private async guess(declared: Encoding, sample: Uint8Array): Promise<TextEncoding> {
    const encoding = await encodingSavedIn(declared, sample);
    if (encoding !== declared) {
      const message = `The file should be in ${declared.name}, but its bytes say otherwise, as when an editor has saved it. It is read as ${encoding.name}. SQL for a restore keeps the file's own words, unless --encoding names the right one.`;
      this.findings.notice({ code: 'encoding-changed', message });
    }
    return this.use(encoding, declared);
  }

  private use(encoding: Encoding, { name }: Encoding): TextEncoding {
    this.window.useEncoding(encoding);
    return (this.current = { encoding, clientEncoding: name });
  }

  private async sample(): Promise<Uint8Array> {
    const { window } = this;
    const atHand = onDamage(() => window.bytes.subarray(window.at));
    return wholeCharacters(await window.read(window.offset, SAMPLE).catch(atHand));
  }
}

/** Leaves out a character that is cut in two at either end. */
function wholeCharacters(bytes: Uint8Array): Uint8Array {
  const isAscii = (byte: number): boolean => byte < 0x80;
  return bytes.subarray(Math.max(0, bytes.findIndex(isAscii)), bytes.findLastIndex(isAscii) + 1);
}
