import { setImmediate as nextTurn } from 'node:timers/promises';
import { NEAR_THE_END } from '../core/archive/dump.ts';
import type { SourcedDump } from '../core/archive/source.ts';
import { copyOf } from '../core/base/bytes.ts';
import { DumpError, type Notice } from '../core/base/errors.ts';
import { paceInSlices, throwIfCancelled, type Job } from '../core/base/job.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { parseRowFormat } from '../core/rows/formats.ts';
import { writeRows } from '../core/rows/writer.ts';
import { previewUndo, undoScript } from '../core/features/undo/script.ts';
import { widened } from '../core/script/extract.ts';
import { writeScript } from '../core/script/script.ts';
import { gatherDifferences, withComparison } from './diff.ts';
import * as reports from './reports.ts';
import { keysOf, objectsOf, withResultOf, withRowsOf } from './rows.ts';
import type * as Api from './types.ts';
import { findUndo } from './undo.ts';
import { expectationsOf, verify } from './verify.ts';

/** The longest that work keeps the caller's event loop waiting. */
const SLICE_MS = 10;

/** Gives the calls that the command line makes a lifetime, and keeps the archive private. */
export class OpenDump implements Api.Dump {
  readonly #dump: SourcedDump;
  readonly #name: string;
  /** One for each call that has begun and not ended. */
  readonly #calls = new Set<{ stop: AbortController; ended: () => Promise<unknown> }>();
  #closing: Promise<void> | undefined;

  constructor(dump: SourcedDump, name: string) {
    this.#dump = dump;
    this.#name = name;
  }

  /** For the calls that are about the file itself, even where it is a script that was run. */
  get #file(): SourcedDump {
    return { ...this.#dump, ...this.#dump.written };
  }

  get notices(): Notice[] {
    return [...this.#dump.notices, ...this.#dump.archive.notices].map(reports.defined);
  }

  get transfer(): Api.Transfer | undefined {
    return this.#dump.transfer && { ...this.#dump.transfer };
  }

  get problems(): Api.Problem[] {
    return this.#dump.archive.problems.map(reports.problemOf);
  }

  info(options: Job = {}): Promise<Api.Info> {
    return this.#answer(options, (job) => reports.info(this.#file, this.#name, job));
  }

  entries(options: Job = {}): Promise<Api.Entry[]> {
    return this.#answer(options, (job) => reports.entries(this.#file, job));
  }

  tables(options: Api.TablesOptions = {}): Promise<Api.Table[]> {
    return this.#answer(options, (job) => reports.tables(this.#dump, job));
  }

  verify(options: Api.VerifyOptions = {}): Promise<Api.Verification> {
    return this.#answer(options, async (job) =>
      verify(this.#file, await expectationsOf(this.#file, job), job),
    );
  }

  async diff(newer: Api.Dump, options: Api.DiffOptions = {}): Promise<Api.Differences> {
    if (!(newer instanceof OpenDump)) throw new DumpError('usage', 'diff() takes a dump from open().');
    const dumps = { old: this.#dump, new: newer.#dump };
    // Closing either dump stops it.
    return this.#answer(options, (own) =>
      newer.#answer(own, (job) =>
        withComparison(dumps, job, (comparison) => gatherDifferences(comparison, job)),
      ),
    );
  }

  rows(table: string, options: Api.RowsOptions = {}): AsyncIterable<Api.Row> {
    return this.#rows(options, (job) => withRowsOf(this.#dump, table, job, (rows) => objectsOf(rows, job)));
  }

  queryRows(sql: string, options: Api.QueryOptions = {}): AsyncIterable<Api.Row> {
    return this.#rows(options, (job) => withResultOf(this.#dump, sql, job, (rows) => objectsOf(rows, job)));
  }

  async query(sql: string, options: Api.QueryOptions = {}): Promise<Api.QueryResult> {
    const result: Api.QueryResult = { engine: 'postgres', columns: [], rows: [] };
    const rows = this.#rows(options, (job) =>
      withResultOf(this.#dump, sql, job, (stream, engine) => {
        result.engine = engine;
        result.columns = keysOf(stream);
        return objectsOf(stream, job);
      }),
    );
    for await (const row of rows) result.rows.push(row);
    return result;
  }

  export(table: string, format: Api.RowFormat, options: Api.RowsOptions = {}): ByteStream {
    return this.#bytes(options, (job) =>
      withRowsOf(this.#dump, table, job, (rows) => writeRows(rows, parseRowFormat(format), job)),
    );
  }

  sql(options: Api.SqlOptions = {}): ByteStream {
    const { archive } = this.#file;
    return this.#bytes(options, async function* ({ signal, onProgress, onNotice, ...given }) {
      const job = { signal, onProgress, onNotice };
      const { withDependencies, withReferenced, withChildren, as, ...chosen } = given;
      const widening = { withDependencies, withReferenced, withChildren, as };
      yield* writeScript(archive, await widened(archive, chosen, widening, job), job);
    });
  }

  undo(table: string, options: Api.UndoOptions = {}): ByteStream {
    const { archive } = this.#dump;
    return this.#bytes(options, async function* (job) {
      const undo = await findUndo(archive, table, job);
      for (const notice of previewUndo(undo, job).notices) job.onNotice?.(notice);
      yield* undoScript(undo, job, job);
    });
  }

  largeObjects(options: Job = {}): AsyncIterable<Api.LargeObject> {
    const { archive } = this.#dump;
    const bytes = this.#bytes.bind(this);
    return this.#stream(options, async function* (job) {
      for await (const entry of archive.walk(job)) {
        if (entry.type !== 'BLOBS') continue;
        for await (const { oid, data } of archive.largeObjects(entry, job)) {
          yield reports.defined({
            oid,
            database: entry.database,
            bytes: (own: Job = { signal: options.signal }) => bytes(own, (reading) => data.bytes(reading)),
          });
        }
      }
      if (archive.problems[0]) throw archive.problems[0];
    });
  }

  suggestRules(options: Job = {}): Promise<string> {
    return this.#answer(options, async (job) => {
      const { formatRules, suggestRules } = await import('../node/safe-copy.ts');
      return formatRules(await suggestRules(this.#dump.archive, job));
    });
  }

  mask(path: string, options: Api.MaskOptions): Promise<Api.MaskResult> {
    return this.#answer(options, async ({ rules, secret, timeZone, overwrite = false, ...job }) => {
      const { writeSafeCopy } = await import('../node/safe-copy.ts');
      const masking = { rules, secret, timeZone, overwrite };
      const copy = await writeSafeCopy(this.#dump, this.#name, path, masking, job);
      return { summary: copy.summary() };
    });
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      for (const { stop } of this.#calls) stop.abort();
      await Promise.allSettled([...this.#calls].map(({ ended }) => ended()));
      await this.#dump.close();
    })());
  }

  /** Every call runs here: it can be stopped by its signal or by `close`, and lets the event loop turn. */
  async *#run<Options extends Job, T>(
    options: Options,
    work: (job: Options) => AsyncIterable<T>,
  ): AsyncGenerator<T> {
    if (this.#closing) throw new DumpError('usage', 'The dump is closed.');
    const stop = new AbortController();
    const job = {
      ...options,
      signal: AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]),
    };
    paceInSlices(job.signal, SLICE_MS, nextTurn);
    throwIfCancelled(job);
    const items = work(job)[Symbol.asyncIterator]();
    const call = { stop, ended: async () => items.return?.() };
    this.#calls.add(call);
    try {
      for await (const item of { [Symbol.asyncIterator]: () => items }) {
        throwIfCancelled(job);
        yield item;
      }
      // A stream that `close` has ended must not pass for a whole one.
      throwIfCancelled(job);
    } finally {
      this.#calls.delete(call);
    }
  }

  async #answer<Options extends Job, T>(options: Options, work: (job: Options) => Promise<T>): Promise<T> {
    let result!: T;
    const once = async function* (job: Options): AsyncGenerator<T> {
      yield await work(job);
    };
    for await (result of this.#run(options, once));
    return result;
  }

  /** The checksum of a wrapper comes after the dump, and can still undo a success. */
  #stream<Options extends Job, T>(
    options: Options,
    work: (job: Options) => AsyncIterable<T>,
  ): AsyncIterable<T> {
    const dump = this.#dump;
    return this.#run(options, async function* (job) {
      yield* work(job);
      const [damage] = await dump.checkWrappers(NEAR_THE_END, job);
      if (damage?.code === 'checksum') throw damage;
    });
  }

  async *#rows<Options extends Job>(
    options: Options,
    work: (job: Options) => AsyncIterable<Api.Row[]>,
  ): AsyncGenerator<Api.Row> {
    for await (const batch of this.#stream(options, work)) {
      for (const row of batch) {
        throwIfCancelled(options);
        yield row;
      }
    }
  }

  /** Pieces are copied, as inside they are views of memory that is used again. */
  async *#bytes<Options extends Job>(options: Options, work: (job: Options) => ByteStream): ByteStream {
    for await (const piece of this.#stream(options, work)) if (piece.length > 0) yield copyOf(piece);
  }
}
