import type { IncomingMessage } from 'node:http';
import { DumpError } from '../../core/base/errors.ts';
import { throwIfCancelled } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { backOff, changedOnServer, RequestFailure, statusOf } from './failures.ts';
import type { Get, Headers, HttpClient } from './http.ts';

/** What tells one content of an object from the next. */
export interface Identity {
  size: number | undefined;
  etag: string | undefined;
  /** In milliseconds, of whole seconds. */
  modified?: number;
}

/** One object on a server. The first answer pins it: a later one that is of other content is an error. */
export class RemoteObject {
  hasRanges = true;
  hasChanged = false;
  contentType = '';

  constructor(
    readonly name: string,
    private readonly client: HttpClient,
    private readonly get: Get,
    public identity?: Identity,
  ) {}

  /** Whether a replacement of the same size would be noticed. */
  get isPinned(): boolean {
    return (this.identity?.etag ?? this.identity?.modified) !== undefined;
  }

  /**
   * The bytes from `start` to `end`, or to the object's end if it turns out that the server has no ranges.
   * After a failure it goes on where it stopped.
   */
  async *download(start: number, end: number, signal: AbortSignal): ByteStream {
    const stop = (): number => Math.min(this.hasRanges ? end : Infinity, this.identity?.size ?? Infinity);
    for (let at = start, failures = 0; at < stop();) {
      const before = at;
      try {
        const { reply, offset } = await this.request(at, stop(), signal);
        let skip = at - offset;
        for await (const piece of this.client.bodyOf(reply)) {
          const wanted = piece.subarray(skip, skip + stop() - at);
          skip = Math.max(0, skip - piece.length);
          at += wanted.length;
          if (wanted.length > 0) yield wanted;
          else if (at >= stop()) return;
        }
        if (stop() === Infinity) return;
        if (at === before && at < stop()) throw retriable(`The server sent too little of ${this.name}.`);
      } catch (error) {
        if (!this.identity && statusOf(error) === 416) this.identity = { size: 0, etag: undefined };
        else await this.recover(error, (failures = at > before ? 1 : failures + 1), at, signal);
      }
    }
  }

  /** Asks the server, once. If it cannot be reached, nothing is known to have changed. */
  async checkForChange(signal: AbortSignal): Promise<void> {
    try {
      const { reply } = await this.request(0, 1, signal, { 'cache-control': 'no-cache' });
      if (this.hasRanges) reply.resume();
      else reply.destroy();
    } catch (error) {
      this.hasChanged ||= isGone(error) && this.identity?.size !== 0;
    }
  }

  private async recover(error: unknown, failures: number, at: number, signal: AbortSignal): Promise<void> {
    throwIfCancelled({ signal });
    if (this.identity && isGone(error)) throw this.changed();
    const wasNeverReached = !this.identity && error instanceof RequestFailure && error.reason.isUnreachable;
    // A second answer could be of another backup, and nothing would show it.
    const cannotResume = !this.hasRanges && !this.isPinned && at > 0;
    if (wasNeverReached || cannotResume) throw error;
    await backOff(error, failures, signal);
  }

  private async request(
    start: number,
    end: number,
    signal: AbortSignal,
    more: Headers = {},
  ): Promise<{ reply: IncomingMessage; offset: number }> {
    const headers: Headers = { 'accept-encoding': 'identity', ...more };
    if (this.hasRanges) headers.range = `bytes=${start}-${end - 1}`;
    // A weak tag never matches. Not every server checks a strong one either, so each answer is compared too.
    if (this.identity?.etag?.startsWith('"')) headers['if-match'] = this.identity.etag;
    const reply = await this.get(headers, signal);
    try {
      return { reply, offset: this.accept(reply, start) };
    } catch (error) {
      reply.destroy();
      throw error;
    }
  }

  /** Gives the position of the answer's first byte. */
  private accept({ statusCode, headers }: IncomingMessage, start: number): number {
    const isPartial = statusCode === 206;
    const [, first, total] = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers['content-range'] ?? '') ?? [];
    if (isPartial && !(Number(first) <= start))
      throw new DumpError('io', `The server sent another part of ${this.name} than was asked for.`);
    const size = isPartial ? total : headers['content-length'];
    const seen = {
      size: size === undefined ? undefined : Number(size),
      etag: headers.etag,
      modified: Date.parse(headers['last-modified'] ?? '') || undefined,
    };
    if (!this.identity) {
      this.identity = seen;
      this.hasRanges = isPartial;
      this.contentType = headers['content-type'] ?? '';
    }
    if (!isSame(this.identity, seen)) throw this.changed();
    // A cache may ignore a range now and then. Skipping up to it could mean fetching the whole dump.
    if (this.hasRanges && !isPartial && start > 0)
      throw retriable(`The server no longer sends parts of ${this.name}.`);
    return isPartial ? Number(first) : 0;
  }

  private changed(): DumpError {
    this.hasChanged = true;
    return changedOnServer(this.name);
  }
}

function isGone(error: unknown): boolean {
  return [404, 412, 416].includes(statusOf(error) ?? 0);
}

function isSame(pinned: Identity, seen: Identity): boolean {
  // Some stores list a tag without its quotes.
  const tagOf = ({ etag }: Identity): string | undefined => etag?.replace(/^W\/|"/g, '');
  const isSameSize = pinned.size === undefined || seen.size === undefined || pinned.size === seen.size;
  return isSameSize && (pinned.etag ? tagOf(pinned) === tagOf(seen) : pinned.modified === seen.modified);
}

function retriable(message: string): RequestFailure {
  return new RequestFailure('io', message, {}, { isTransient: true });
}
