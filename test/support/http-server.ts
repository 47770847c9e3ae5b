import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

/** How one answer departs from a sound server's. */
export interface Fault {
  /** Answers with this in place of the file. */
  status?: number;
  body?: string;
  /** Added to the answer. One that is undefined is left out. */
  headers?: Record<string, string | undefined>;
  /** Resets the connection, or falls silent, after so many bytes of the body. At -1 not even headers are sent. */
  resetAfter?: number;
  stallAfter?: number;
  /** Sends no more than this of a range, and says so, as some caches do. */
  longestRange?: number;
  ignoresRange?: boolean;
  ignoresIfMatch?: boolean;
}

export interface ServerOptions {
  /** Waited before each answer. */
  latencyMs?: number;
  /** For all connections together, as on one link. */
  bytesPerSecond?: number;
  tls?: { key: Buffer; cert: Buffer };
}

/** Serves a folder on loopback, with ranges and ETags, and with the faults that a test asks for. */
export class FileServer {
  requests: IncomingMessage[] = [];
  /** Of all bodies, as far as they were handed to the network. */
  bytesSent = 0;
  mostAtOnce = 0;
  /** `index` counts the requests since the last `reset`, from 0. */
  fault: (request: IncomingMessage, index: number) => Fault | undefined | false = () => undefined;
  private readonly server: http.Server;
  private active = 0;
  private linkFreeAt = 0;

  private constructor(
    private readonly folder: string,
    private readonly options: ServerOptions,
  ) {
    const answer = (request: IncomingMessage, response: ServerResponse): void => {
      this.mostAtOnce = Math.max(this.mostAtOnce, ++this.active);
      response.on('close', () => this.active--);
      this.answer(request, response).catch(() => response.destroy());
    };
    this.server = options.tls ? https.createServer(options.tls, answer) : http.createServer(answer);
  }

  static async start(folder: string, options: ServerOptions = {}): Promise<FileServer> {
    const started = new FileServer(folder, options);
    await once(started.server.listen(0, '127.0.0.1'), 'listening');
    return started;
  }

  url(path = ''): string {
    const { port } = this.server.address() as AddressInfo;
    return `${this.options.tls ? 'https' : 'http'}://127.0.0.1:${port}/${path}`;
  }

  reset(fault: FileServer['fault'] = () => undefined): void {
    [this.requests, this.bytesSent, this.mostAtOnce, this.fault] = [[], 0, 0, fault];
  }

  async stop(): Promise<void> {
    this.server.closeAllConnections();
    await once(this.server.close(), 'close');
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const fault = this.fault(request, this.requests.push(request) - 1) || {};
    const begin = (status: number, headers = {}): ServerResponse => {
      const all = Object.entries({ ...headers, ...fault.headers }).filter(([, value]) => value !== undefined);
      return response.writeHead(status, Object.fromEntries(all));
    };
    if (this.options.latencyMs) await pause(this.options.latencyMs);
    if (fault.resetAfter === -1) return void request.socket.resetAndDestroy();
    if (fault.stallAfter === -1) return;
    if (fault.status) return void begin(fault.status).end(fault.body);
    // As with a presigned link.
    if (request.method !== 'GET') return void begin(403).end();
    const path = join(this.folder, decodeURIComponent(new URL(request.url!, this.url()).pathname));
    if (!existsSync(path)) return void begin(404).end();

    const { size, mtime, mtimeMs, ino } = statSync(path);
    const etag = `"${ino}-${size}-${mtimeMs}"`;
    if (!fault.ignoresIfMatch && (request.headers['if-match'] ?? etag) !== etag) return void begin(412).end();
    const range = fault.ignoresRange ? null : /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? '');
    const start = Number(range?.[1] ?? 0);
    const end = Math.min(size, Number(range?.[2] ?? size) + 1, start + (fault.longestRange ?? size));
    if (range && start >= size) return void begin(416, { 'content-range': `bytes */${size}` }).end();
    begin(range ? 206 : 200, {
      etag,
      'last-modified': mtime.toUTCString(),
      'content-length': end - start,
      'content-range': range ? `bytes ${start}-${end - 1}/${size}` : undefined,
    }).flushHeaders();

    const stop = Math.min(end, start + (fault.resetAfter ?? fault.stallAfter ?? size));
    if (stop > start) await this.send(createReadStream(path, { start, end: stop - 1 }), response);
    if (stop === end) response.end();
    else if (fault.resetAfter !== undefined) response.destroy();
  }

  private async send(pieces: AsyncIterable<Buffer>, response: ServerResponse): Promise<void> {
    const { bytesPerSecond } = this.options;
    for await (const piece of pieces) {
      if (bytesPerSecond) {
        // Timers are late by a millisecond or two, which the link makes up for.
        const now = performance.now();
        this.linkFreeAt = Math.max(this.linkFreeAt, now - 10) + (1000 * piece.length) / bytesPerSecond;
        if (this.linkFreeAt > now) await pause(this.linkFreeAt - now);
      }
      if (response.destroyed) return;
      this.bytesSent += piece.length;
      await new Promise((resolve) => {
        response.once('close', resolve).write(piece, () => resolve(response.off('close', resolve)));
      });
    }
  }
}
