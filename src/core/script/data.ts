import type { Archive } from '../archive/archive.ts';
import type { DataStream } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import { concat, KiB, NO_BYTES, toHex, toRaw } from '../base/bytes.ts';
import { encodeRaw } from '../base/encoding.ts';
import { isDamage, type DumpError } from '../base/errors.ts';
import { formatBytes } from '../base/format.ts';
import type { Job } from '../base/job.ts';
import { passOn } from '../base/spare-memory.ts';
import type { ByteStream } from '../base/streams.ts';
import { oneLine } from './comments.ts';
import type { EditedEntry } from './edits.ts';
import type { ScriptOptions } from './options.ts';
import type { DataProgress } from './progress.ts';
import type { RestoreSession } from './restore-session.ts';
import { qualifiedTag, unlinkStatement } from './statements.ts';
import { checkedData, isSoundData, salvagedData, salvageOptions } from './table-data.ts';

/** Data in smaller pieces than this joins the text around it, so that many small tables make few writes. */
const SMALL_PIECE = 8 * KiB;
const BYTES_PER_WRITE = 16 * KiB;
const WRITE_MODE = 0x20000;

/** Writes the rows of tables and the bytes of large objects. */
export class DataWriter {
  private readonly comments: string[] = [];

  constructor(
    private readonly archive: Archive,
    private readonly session: RestoreSession,
    private readonly options: ScriptOptions,
    private readonly progress: DataProgress,
    private readonly job: Job,
  ) {}

  async *write(entry: Entry, disableTriggers: boolean): ByteStream {
    if (entry.type === 'BLOBS') yield* this.writeLargeObjects(entry);
    else yield* this.writeTable(entry, disableTriggers);
    this.writeLosses();
  }

  /** With `salvage`, tells the caller of damage and notes it for the script. Otherwise fails. */
  lose(error: unknown, kept: string): void {
    if (!this.options.salvage || !isDamage(error)) throw error;
    const message = `${error.describe()} ${kept}`;
    this.job.onNotice?.({ code: 'salvaged', kind: 'loss', message });
    this.comments.push(message);
  }

  /** Apart from `lose`, because a comment cannot stand among rows. */
  writeLosses(): void {
    for (const loss of this.comments.splice(0)) {
      this.session.write(`-- Salvaged: ${oneLine(encodeRaw(loss, this.session.settings.encoding))}\n\n`);
    }
  }

  private async *writeTable(entry: EditedEntry, disableTriggers: boolean): ByteStream {
    const { session, options } = this;
    let data: ByteStream | DataStream;
    try {
      data = options.tableData?.(entry) ?? (await this.archive.data(entry, this.job));
    } catch (error) {
      return this.lose(error, 'Kept no rows.');
    }
    if (disableTriggers) this.switchTriggers(entry, 'DISABLE');
    session.useOwner(entry);
    session.write(entry.raw('copySql') ?? '');
    const whole =
      'whole' in data && !options.salvage && !entry.editInsert && this.progress.whole(entry, data);
    const text = whole && toRaw(whole);
    if (text && isSoundData(entry, text)) session.write(text);
    else yield* this.writeRows(entry, 'whole' in data ? this.progress.read(entry, data) : data);
    if (disableTriggers) this.switchTriggers(entry, 'ENABLE');
  }

  private async *writeRows(entry: EditedEntry, data: ByteStream): ByteStream {
    const { session, options } = this;
    const onLoss = (error: DumpError, kept: string): void => this.lose(error, kept);
    const parses = options.salvage || !!entry.editInsert;
    // Parsing cuts pieces in two, and a caller's own rows may come from anywhere.
    const arePiecesWhole = !parses && !options.tableData;
    for await (const piece of parses
      ? salvagedData(entry, data, onLoss, {
          ...salvageOptions(this.archive, entry, this.job),
          ...(!options.salvage && { maySkip: undefined }),
          unwanted: options.unwantedRows?.(entry),
        })
      : checkedData(entry, data)) {
      if (piece.length < SMALL_PIECE) {
        session.write(toRaw(piece));
        if (session.full) yield session.take();
        continue;
      }
      const text = session.take();
      if (text.length > 0) yield text;
      yield arePiecesWhole ? passOn(piece) : piece;
    }
  }

  private switchTriggers(entry: Entry, action: 'DISABLE' | 'ENABLE'): void {
    this.session.useUser(encodeRaw(this.options.superuser ?? '', entry.encoding));
    this.session.write(`ALTER TABLE ${qualifiedTag(entry)} ${action} TRIGGER ALL;\n\n`);
  }

  private async *writeLargeObjects(entry: Entry): ByteStream {
    const { session, options } = this;
    // A descriptor lives only as long as its transaction.
    const ownTransaction = !options.singleTransaction && !options.transactionSize;
    session.useSchema('pg_catalog');
    if (ownTransaction) session.write('BEGIN;\n\n');
    try {
      for await (const { oid, data } of this.archive.largeObjects(entry, this.job)) {
        if (options.largeObjects?.has(oid) === false) continue;
        this.openLargeObject(oid);
        const whole = this.progress.whole(entry, data);
        if (whole) this.writeBytes(whole);
        else yield* this.writeLongObject(entry, oid, data);
        session.write('SELECT pg_catalog.lo_close(0);\n\n');
        if (session.full) yield session.take();
      }
    } catch (error) {
      this.lose(error, 'The large objects after this point are lost.');
    }
    if (ownTransaction) session.write('COMMIT;\n\n');
  }

  private openLargeObject(oid: number): void {
    const { session } = this;
    // Before version 1.12 an object has no entry of its own to drop and create it.
    const hasEntry = (this.archive.header.layout?.version ?? Infinity) >= 12;
    if (!hasEntry && this.options.clean) session.write(unlinkStatement(oid, true));
    const object = hasEntry ? `'${oid}'` : `pg_catalog.lo_create('${oid}')`;
    session.write(`SELECT pg_catalog.lo_open(${object}, ${WRITE_MODE});\n`);
  }

  private async *writeLongObject(entry: Entry, oid: number, data: DataStream): ByteStream {
    const { session } = this;
    let rest = NO_BYTES;
    let size = 0;
    try {
      for await (const piece of this.progress.read(entry, data)) {
        size += piece.length;
        rest = rest.length > 0 ? concat([rest, piece]) : piece;
        const even = rest.length - (rest.length % BYTES_PER_WRITE);
        this.writeBytes(rest.subarray(0, even));
        rest = rest.subarray(even);
        if (session.full) yield session.take();
      }
    } catch (error) {
      this.lose(error, `Kept the first ${formatBytes(size)} of large object ${oid}.`);
    }
    this.writeBytes(rest);
  }

  private writeBytes(bytes: Uint8Array): void {
    const backslash = this.session.settings.standardStrings ? '\\' : '\\\\';
    for (let at = 0; at < bytes.length; at += BYTES_PER_WRITE)
      this.session.write(
        `SELECT pg_catalog.lowrite(0, '${backslash}x${toHex(bytes, at, at + BYTES_PER_WRITE)}');\n`,
      );
  }
}
