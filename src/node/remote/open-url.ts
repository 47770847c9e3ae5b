import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Input, UrlLocation } from '../../core/archive/source.ts';
import { concat, toRaw } from '../../core/base/bytes.ts';
import { DumpError, type Notice } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { withoutSecrets } from '../../core/base/url.ts';
import type { ByteSource } from '../../core/io/source.ts';
import { statusOf } from './failures.ts';
import { ForwardSource } from './forward-source.ts';
import { HttpClient } from './http.ts';
import { BLOCK, RangedSource, SegmentCache, type Download } from './ranged-source.ts';
import { RemoteObject } from './remote-object.ts';
import { listFiles, S3Folder, whyNoDump } from './s3-folder.ts';
import type { Bucket, Listed } from './s3.ts';
import { webObject } from './web.ts';

const NO_RANGES: Notice = {
  code: 'no-ranges',
  message:
    'The server does not support range requests, so the dump is downloaded from its start, in one forward pass.',
};
const NOT_PINNED: Notice = {
  code: 'not-pinned',
  message:
    'The server gives no ETag or time. If the dump were replaced by one of the same size while it is read, the two would be mixed.',
};

/** The host adds the index cache. Without a `version` there is none. */
export type RemoteInput = Omit<Input, 'indexStore'>;

/** Opens an `http://`, `https://` or `s3://` URL. Closing its content ends all requests. */
export async function openUrl(location: UrlLocation, revisits: boolean, job: Job): Promise<RemoteInput> {
  const opener = new UrlOpener(revisits, job);
  const stop = (): void => void opener.close();
  job.signal?.addEventListener('abort', stop);
  try {
    if (job.signal?.aborted) stop();
    return await opener.open(location);
  } catch (error) {
    stop();
    throw error;
  } finally {
    job.signal?.removeEventListener('abort', stop);
  }
}

class UrlOpener {
  private readonly client = new HttpClient();
  private readonly cache = new SegmentCache();
  private readonly closing = new AbortController();
  private readonly signal = this.closing.signal;

  constructor(
    private readonly revisits: boolean,
    private readonly job: Job,
  ) {
    setMaxListeners(0, this.signal);
  }

  readonly close = (): Promise<void> => {
    this.closing.abort();
    this.client.close();
    return Promise.resolve();
  };

  async open({ url, s3 }: UrlLocation): Promise<RemoteInput> {
    const { client, job } = this;
    const name = withoutSecrets(url);
    if (/^https?:/i.test(url)) return this.openObject(new RemoteObject(name, client, webObject(client, url)));
    if (!/^s3:/i.test(url)) {
      throw new DumpError(
        'unsupported',
        `${url.split(':')[0]}:// cannot be read: only https, http and s3 can.`,
        {
          hint: 'Use a signed https link, or the S3 endpoint of the store, or pipe the dump in as "-".',
        },
      );
    }
    const { Bucket, parseS3Url } = await import('./s3.ts');
    const { key, version, ...address } = parseS3Url(url);
    const bucket = await Bucket.open(address.bucket, client, s3, job);
    if (key === '' || key.endsWith('/')) return this.openPrefix(bucket, key);
    try {
      return await this.openObject(new RemoteObject(name, client, bucket.object(key, version)));
    } catch (error) {
      if (statusOf(error) !== 404) throw error;
      return this.openPrefix(bucket, `${key}/`).catch((other: unknown) => {
        throw other instanceof DumpError && other.code === 'ambiguous' ? other : error;
      });
    }
  }

  /** The first request tells whether there are ranges, pins the object, and brings its head. */
  private async openObject(object: RemoteObject): Promise<RemoteInput> {
    const { signal } = this;
    const pieces = object.download(0, BLOCK, signal)[Symbol.asyncIterator]();
    const head = await takeHead(pieces);
    if (/^text\/html/i.test(object.contentType) && /^(\xef\xbb\xbf)?\s*</.test(toRaw(head))) {
      throw new DumpError(
        'not-a-dump',
        `${object.name} gives an HTML page, such as a sign-in page, and no dump.`,
        {
          hint: "Use a direct or presigned link: a browser's sign-in does not count here.",
        },
      );
    }
    const { size, etag, modified } = object.identity!;
    const download = this.downloadOf(object);
    const access = this.revisits ? 'sequential' : 'once';
    const content = object.hasRanges
      ? new RangedSource(size!, download, this.cache, head, this.close)
      : new ForwardSource(access, size, joined(head, pieces), () => download(0, Infinity), this.close);
    // The name lacks the query, which may be all that tells two dumps apart. Their heads differ.
    const hash = createHash('sha256').update(JSON.stringify([size, etag, modified]));
    return {
      content,
      version: object.isPinned ? hash.update(head.subarray(0, BLOCK)).digest('hex') : undefined,
      modified,
      transfer: Object.assign(this.client.transfer, { size }),
      notices: !object.hasRanges ? [NO_RANGES] : !object.isPinned && size! > BLOCK ? [NOT_PINNED] : [],
      async state(thorough) {
        if (thorough && !object.hasChanged) await object.checkForChange(signal);
        return object.hasChanged ? 'changed' : 'unchanged';
      },
      isBeingWritten: () => Promise.resolve(false),
    };
  }

  private async openPrefix(bucket: Bucket, prefix: string): Promise<RemoteInput> {
    const { client, signal } = this;
    const job = { ...this.job, signal };
    const refusal = await whyNoDump(bucket, prefix, job);
    if (refusal) throw refusal;
    const objects: RemoteObject[] = [];
    const sourceOf = ({ name, size, etag }: Listed): ByteSource => {
      const key = prefix + name;
      objects.push(new RemoteObject(bucket.urlOf(key), client, bucket.object(key), { size, etag }));
      return new RangedSource(size ?? 0, this.downloadOf(objects.at(-1)!), this.cache);
    };
    const folder = new S3Folder(await listFiles(bucket, prefix, job), sourceOf, this.close);
    const state: Input['state'] = async (thorough) => {
      if (objects.some((object) => object.hasChanged)) return 'changed';
      const now = thorough && (await listFiles(bucket, prefix, { signal }).catch(() => undefined));
      return now ? folder.stateIn(now) : 'unchanged';
    };
    const { version, modified } = folder;
    const isBeingWritten = async (): Promise<boolean> => (await state(true)) === 'growing';
    const transfer = Object.assign(client.transfer, { size: folder.size });
    return { content: folder, version, modified, transfer, state, isBeingWritten };
  }

  private downloadOf(object: RemoteObject): Download {
    return (start, end) => object.download(start, end, this.signal);
  }
}

/** Reads past the first block, so that the answer to a range is read to its end and its connection is kept. */
async function takeHead(pieces: AsyncIterator<Uint8Array>): Promise<Uint8Array> {
  const taken: Uint8Array[] = [];
  for (let length = 0; length <= BLOCK;) {
    const next = await pieces.next();
    if (next.done) break;
    taken.push(next.value);
    length += next.value.length;
  }
  return concat(taken);
}

async function* joined(head: Uint8Array, rest: AsyncIterator<Uint8Array>): ByteStream {
  yield head;
  yield* { [Symbol.asyncIterator]: () => rest };
}
