import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { S3Access } from '../../core/base/url.ts';
import type { BucketListing } from '../../protocol/engine.ts';
import { dumpPathOf } from '../open.ts';
import { HttpClient } from './http.ts';
import { openUrl } from './open-url.ts';
import { newestFirst } from './s3-folder.ts';
import { Bucket, parseS3Url, type Listed } from './s3.ts';

export { profileNames } from './s3.ts';

/** More than anyone scrolls through. A longer URL narrows it. */
const MAX_LISTED = 5000;

/** What lies under an `s3://` prefix, newest first. Null if the URL is itself that of a dump. */
export async function browse(
  given: string,
  s3: S3Access | undefined,
  job: Job,
): Promise<BucketListing | null> {
  parseS3Url(given);
  const url = dumpPathOf(given);
  try {
    await (await openUrl({ kind: 'url', url, s3 }, false, job)).content.close();
    return null;
  } catch (error) {
    if (!(error instanceof DumpError) || error.code !== 'ambiguous') throw error;
  }
  const { key, bucket: name } = parseS3Url(url);
  const prefix = key.replace(/[^/]$/, '$&/');
  const client = new HttpClient();
  try {
    const bucket = await Bucket.open(name, client, s3, job);
    let [entries, total]: [Listed[], number] = [[], 0];
    // S3 lists by name, so the newest may come last.
    for await (const page of bucket.list(prefix, job)) {
      entries = newestFirst([...entries, ...page]).slice(0, MAX_LISTED);
      job.onProgress?.({ task: 'Listing', done: (total += page.length), unit: 'objects' });
    }
    return { url: bucket.urlOf(prefix), entries, total };
  } finally {
    client.close();
  }
}
