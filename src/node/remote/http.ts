import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import packageJson from '../../../package.json' with { type: 'json' };
import { DumpError } from '../../core/base/errors.ts';
import { throwIfCancelled } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { Transfer } from '../../core/base/url.ts';
import { connectionFailure, RequestFailure } from './failures.ts';

const DEFAULT_STALL_SECONDS = 15;

export type Headers = Record<string, string>;

/** Asks for one object. Any answer but a success is thrown as a `RequestFailure`. */
export type Get = (headers: Headers, signal: AbortSignal) => Promise<IncomingMessage>;

export interface Request {
  method?: string;
  /** Sent as it is, where `URL` would normalise what was signed. */
  path?: string;
  headers: Headers;
  body?: string | Uint8Array;
  /** Certificates to trust in place of the usual ones. */
  ca?: Buffer;
  /** Stops the wait for the answer. A body is stopped by `close`. */
  signal?: AbortSignal;
}

/** The connections of one dump, and the count of what came through them. */
export class HttpClient {
  readonly transfer: Transfer = { bytes: 0, requests: 0 };
  private readonly agents = new Map<string, http.Agent>();
  private readonly stallMs = 1000 * (Number(process.env.DUMPSCOPE_HTTP_TIMEOUT) || DEFAULT_STALL_SECONDS);

  /** Gives the answer as soon as its headers are there, whatever its status. */
  async send(url: URL, { body, headers, signal, ...options }: Request): Promise<IncomingMessage> {
    throwIfCancelled({ signal });
    const request = (url.protocol === 'https:' ? https : http).request(url, {
      ...options,
      path: options.path ?? url.pathname + url.search,
      headers: { 'user-agent': `dumpscope/${packageJson.version}`, ...headers },
      agent: this.agentFor(url),
      ...identityCheck(url),
    });
    // Once there is an answer, a failure reaches whoever reads its body.
    request.on('error', () => undefined).end(body);
    this.transfer.requests++;
    try {
      // Node's own `signal` option would stay on the connection when that is used again.
      const answer = once(request, 'response', { signal }) as Promise<[IncomingMessage]>;
      return (await this.unlessStalled(answer, url.host))[0];
    } catch (error) {
      request.destroy();
      throw connectionFailure(error, url.host, getProxyForUrl(url.href) !== '');
    }
  }

  /** Only the waits for the server are timed: the reader may pause for as long as it likes. */
  async *bodyOf(reply: IncomingMessage): ByteStream {
    const pieces = reply[Symbol.asyncIterator]() as AsyncIterator<Uint8Array, undefined>;
    try {
      for (;;) {
        const { done, value } = await this.unlessStalled(pieces.next(), 'The server');
        if (done) return;
        this.transfer.bytes += value.length;
        yield value;
      }
    } catch (error) {
      throw connectionFailure(error, 'the server');
    } finally {
      reply.destroy();
    }
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  private unlessStalled<T>(waiting: Promise<T>, server: string): Promise<T> {
    return new Promise((resolve, reject) => {
      const stall = (): void => {
        const message = `${server} sent nothing for ${this.stallMs / 1000} s.`;
        reject(new RequestFailure('io', message, {}, { isTransient: true }));
      };
      // After a long piece of our own work, what has arrived meanwhile gets its turn first.
      const timer = setTimeout(() => setImmediate(stall), this.stallMs);
      void waiting.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private agentFor(url: URL): http.Agent {
    const proxy = getProxyForUrl(url.href);
    const key = `${url.protocol} ${proxy}`;
    if (!this.agents.has(key)) this.agents.set(key, createAgent(url.protocol === 'https:', proxy));
    return this.agents.get(key)!;
  }
}

/** Through a proxy, the agent would check the certificate of an IP address against "localhost". */
function identityCheck({ hostname, href }: URL): https.RequestOptions {
  const address = hostname.replace(/^\[|]$/g, '');
  if (!isIP(address) || !getProxyForUrl(href)) return {};
  return { checkServerIdentity: (_, certificate) => checkServerIdentity(address, certificate) };
}

function createAgent(isSecure: boolean, proxy: string): http.Agent {
  const options = { keepAlive: true };
  if (!proxy) return new (isSecure ? https : http).Agent(options);
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) {
    throw new DumpError('usage', 'The proxy in the environment is not an http:// or https:// URL.', {
      hint: 'See HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.',
    });
  }
  return new (isSecure ? HttpsProxyAgent : HttpProxyAgent)(proxy, options);
}
