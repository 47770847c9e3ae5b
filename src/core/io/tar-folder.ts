import { KiB, MiB, startsWith, toRaw } from '../base/bytes.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import { yieldToForeground, type Job } from '../base/job.ts';
import { Lock } from '../base/lock.ts';
import { ByteScanner } from './byte-scanner.ts';
import { memberName, type Folder, type Member } from './folder.ts';
import { readAt, sliceSource, type ByteSource } from './source.ts';

const TAR_BLOCK = 512;
const MAX_EXTENDED_HEADER = 64 * KiB;
/** After damage, this much is searched for a header between two chances to stop. */
const SEARCH_STEP = 1 * MiB;
const CHECKSUM_AT = 148;
const CHECKSUM_END = 156;

/** Whether a block carries its own checksum, which is all that the oldest tars have by way of a magic. */
export function isTarHeader(block: Uint8Array): boolean {
  if (block.length < TAR_BLOCK) return false;
  let sum = 0;
  for (let at = 0; at < TAR_BLOCK; at++) sum += at >= CHECKSUM_AT && at < CHECKSUM_END ? 0x20 : block[at]!;
  return sum === numberField(block, CHECKSUM_AT, CHECKSUM_END);
}

function numberField(block: Uint8Array, start: number, end: number): number {
  if (block[start] !== 0x80) return parseInt(toRaw(block, start, end).trim(), 8);
  return block.subarray(start + 1, end).reduce((value, byte) => value * 256 + byte, 0);
}

function textField(block: Uint8Array, start: number, end: number): string {
  return memberName(block.subarray(start, end)).split('\0', 1)[0]!;
}

function nameOf(header: Uint8Array): string {
  const prefix = startsWith(header, 'ustar\0', 257) ? textField(header, 345, 500) : '';
  return (prefix && `${prefix}/`) + textField(header, 0, 100);
}

/** The files of a tar, found as they are asked for. */
export class TarFolder implements Folder {
  readonly kind = 'tar';
  private readonly found: Member[] = [];
  private readonly byName = new Map<string, Member>();
  private readonly scanner: ByteScanner;
  private readonly lock = new Lock();
  private ended = false;
  private damage: DumpError | undefined;
  /** What a GNU or pax header said about the file after it. */
  private extended: { name?: string; size?: number } = {};

  constructor(private readonly source: ByteSource) {
    this.scanner = new ByteScanner(source);
  }

  get isRemote(): boolean | undefined {
    return this.source.isRemote;
  }

  get size(): number | undefined {
    return this.source.size;
  }

  async find(names: readonly string[], job: Job = {}): Promise<Member | undefined> {
    for (;;) {
      const { ended } = this;
      const name = names.find((candidate) => this.byName.has(candidate));
      if (name !== undefined) return this.byName.get(name);
      if (ended) return undefined;
      await this.advance(job);
    }
  }

  async *members(job: Job = {}, from = 0): AsyncGenerator<Member> {
    for (let index = from; index < this.found.length || !this.ended;) {
      if (index < this.found.length) yield this.found[index++]!;
      else await this.advance(job);
    }
    if (this.damage) throw this.damage;
  }

  close(): Promise<void> {
    return this.source.close();
  }

  private async advance(job: Job): Promise<void> {
    const known = this.found.length;
    await yieldToForeground(job);
    await this.source.reach?.(this.scanner.position, job);
    await this.lock.run(async () => {
      try {
        const pause = this.scanner.position + SEARCH_STEP;
        while (!this.ended && this.found.length === known && this.scanner.position < pause)
          await this.readHeader();
      } catch (error) {
        if (!isDamage(error)) throw error;
        this.damage ??= error;
        this.ended = true;
      }
    });
  }

  private async readHeader(): Promise<void> {
    const { scanner } = this;
    const offset = scanner.position;
    if (!(await scanner.ensure(TAR_BLOCK, this.damage ? 256 * KiB : TAR_BLOCK))) {
      throw new DumpError('truncated', 'The tar file ends too soon.', { offset: this.source.size ?? offset });
    }
    const header = scanner.bytes.subarray(scanner.at, (scanner.at += TAR_BLOCK));
    const size = this.extended.size ?? numberField(header, 124, 136);
    if (!isTarHeader(header) || !Number.isSafeInteger(size) || size < 0) {
      // After a bad header the search goes on block by block, so that later files can still be read.
      if (!this.damage && header.every((byte) => byte === 0)) this.ended = true;
      else this.damage ??= new DumpError('corrupt', 'A tar header is damaged.', { offset });
      return;
    }

    const start = offset + TAR_BLOCK;
    const type = toRaw(header, 156, 157);
    const storedName = this.extended.name ?? nameOf(header);
    const name = storedName.replace(/^(\.\/)+/, '');
    scanner.seek(start + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK);
    this.extended = type === 'L' || type === 'x' ? await this.readExtended(type, start, size) : {};
    if (type === '0' || type === '\0' || type === '7') {
      const open = (): Promise<ByteSource> => Promise.resolve(sliceSource(this.source, start, size));
      const member = { name, storedName, size, offset: start, open };
      this.found.push(member);
      if (!this.byName.has(name)) this.byName.set(name, member);
    }
  }

  private async readExtended(type: 'L' | 'x', start: number, size: number): Promise<typeof this.extended> {
    const text = memberName(await readAt(this.source, start, Math.min(size, MAX_EXTENDED_HEADER)));
    if (type === 'L') return { name: text.split('\0', 1)[0] };
    const paxSize = /^\d+ size=(\d+)$/m.exec(text)?.[1];
    return { name: /^\d+ path=(.*)$/m.exec(text)?.[1], size: paxSize ? Number(paxSize) : undefined };
  }
}
