// What can go wrong with a request, in words that name the cause. Nothing here quotes a URL's query or a server's
// own message, as either can hold a signature or a key.

import { STATUS_CODES, type IncomingMessage } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { KiB, toRaw } from '../../core/base/bytes.ts';
import { DumpError, type ErrorCode, type ErrorDetails } from '../../core/base/errors.ts';
import { throwIfCancelled } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';

const MAX_ATTEMPTS = 6;
const FIRST_DELAY_MS = 200;
const MAX_DELAY_MS = 30_000;
const MAX_ERROR_BODY = 16 * KiB;
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY|SELF_SIGNED/;
const WRONG_REGION = /^(PermanentRedirect|TemporaryRedirect|IllegalLocationConstraintException)$/;
const BAD_KEYS = /^(InvalidAccessKeyId|SignatureDoesNotMatch|InvalidToken)$/;

interface Cause {
  /** Whether the same request may succeed a moment later. */
  isTransient?: boolean;
  /** No connection was made, which the first time is more likely a wrong address than an outage. */
  isUnreachable?: boolean;
  retryAfterMs?: number;
  status?: number;
  /** Where the bucket is, if it was asked for in another region. */
  region?: string;
}

export class RequestFailure extends DumpError {
  constructor(
    code: ErrorCode,
    message: string,
    details: ErrorDetails,
    readonly reason: Cause,
  ) {
    super(code, message, details);
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof RequestFailure ? error.reason.status : undefined;
}

export function changedOnServer(name: string): DumpError {
  return new DumpError('io', `${name} changed on the server after it was opened.`, {
    changed: true,
    hint: 'Try again, to read the one that is there now.',
  });
}

/** Waits before the next attempt, or throws the error if there should be none. */
export async function backOff(error: unknown, failures: number, signal?: AbortSignal): Promise<void> {
  throwIfCancelled({ signal });
  if (!(error instanceof RequestFailure) || !error.reason.isTransient) throw error;
  if (failures >= MAX_ATTEMPTS)
    throw new DumpError('io', `${error.message} It was tried ${failures} times.`, error.details);
  const delay = Math.max(error.reason.retryAfterMs ?? 0, FIRST_DELAY_MS * 2 ** (failures - 1));
  // Requests that failed together should not come back together.
  const spread = 1 + Math.random() / 4;
  await pause(Math.min(delay * spread, MAX_DELAY_MS), undefined, { signal }).catch(() =>
    throwIfCancelled({ signal }),
  );
}

export function connectionFailure(error: unknown, host: string, viaProxy = false): DumpError {
  if (error instanceof DumpError) return error;
  const code = (error as NodeJS.ErrnoException).code ?? 'unknown';
  const fail = (message: string, reason: Cause, hint?: string): DumpError =>
    new RequestFailure('io', message, { hint }, reason);
  if (code === 'ABORT_ERR') return new DumpError('cancelled', 'Stopped.');
  if (BAD_CERTIFICATE.test(code)) {
    const hint = "To trust your own authority, name its certificate's file in NODE_EXTRA_CA_CERTS.";
    return fail(`The certificate of ${host} is not trusted: ${(error as Error).message}.`, {}, hint);
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL'))
    return fail(`No secure connection to ${host} could be made.`, {}, 'See if it takes https or http.');
  if (code.startsWith('HPE_')) return fail(`The answer of ${host} is not HTTP.`, {});
  const target = viaProxy ? `the proxy for ${host}` : host;
  const unreachable = { isTransient: true, isUnreachable: true };
  if (code === 'ENOTFOUND') return fail(`The address of ${target} was not found.`, unreachable);
  if (code === 'ECONNREFUSED') return fail(`The connection to ${target} was refused.`, unreachable);
  return fail(`The connection to ${target} broke (${code}).`, { isTransient: true });
}

/** Explains an answer that is no success. S3 names its reason in XML, for a presigned link too. */
export async function refusal(
  reply: IncomingMessage,
  body: ByteStream,
  name: string,
  link?: URL,
): Promise<RequestFailure> {
  const text = await startOf(body);
  const status = reply.statusCode!;
  const code = /<Code>([A-Za-z]{1,60})</.exec(text)?.[1] ?? '';
  const answer = [status, code || STATUS_CODES[status]].join(' ').trim();
  const fail = (message: string, hint?: string, reason?: Cause): RequestFailure =>
    new RequestFailure(status === 404 ? 'not-found' : 'io', message, { hint }, { status, ...reason });

  if (status === 408 || status === 429 || (status >= 500 && status !== 501) || code === 'RequestTimeout') {
    const reason = { isTransient: true, retryAfterMs: delayOf(reply.headers['retry-after']) };
    return fail(`The server answered ${answer} for ${name}.`, undefined, reason);
  }
  const stated = /<Region>([\w-]+)</.exec(text)?.[1];
  if (status === 301 || WRONG_REGION.test(code) || (status === 400 && stated)) {
    const region = /^[\w-]{1,40}$/.exec(String(reply.headers['x-amz-bucket-region'] ?? stated ?? ''))?.[0];
    const hint = link ? "Sign the link for the bucket's region." : "Set AWS_REGION to the bucket's region.";
    const place = region ? `region ${region}` : 'another region';
    return fail(`${name} was asked for in the wrong region: its bucket is in ${place}.`, hint, { region });
  }
  if (code === 'InvalidObjectState') {
    const storage = /<StorageClass>([A-Z_]{1,30})</.exec(text)?.[1];
    return fail(
      `${name} is in an archived storage class${storage ? `, ${storage},` : ''} and cannot be read now.`,
      'Restore it first, as with "aws s3api restore-object". That can take hours.',
    );
  }
  const isDenied = status === 400 || status === 401 || status === 403 || status === 410;
  const expiry = link && expiryOf(link);
  const isPast = expiry !== undefined && expiry < Date.now();
  if (isDenied && (isPast || /Expired(Token|Request)|has expired|>[^<]*\bexpired/i.test(text))) {
    const when = isPast ? ` at ${new Date(expiry).toISOString().replace(/\.\d+/, '')}` : '';
    return link
      ? fail(`The link to ${name} expired${when}.`, 'Make a new link.')
      : fail(`The credentials for ${name} have expired.`, 'Sign in again, as with "aws sso login".');
  }
  if (code === 'RequestTimeTooSkewed')
    return fail(`The server refused ${name}, as this machine's clock is wrong.`, 'Set the clock.');
  if (status === 404)
    return fail(`${code === 'NoSuchBucket' ? 'The bucket of ' : ''}${name} was not found (${answer}).`);
  if (status === 407)
    return fail(`The proxy wants a password (${answer}).`, 'Give it as in http://USER:PASSWORD@proxy:3128.');
  if (status !== 401 && status !== 403) return fail(`The server answered ${answer} for ${name}.`);
  const advice = link
    ? 'Check that the link is whole, in quotes, and still valid.'
    : BAD_KEYS.test(code)
      ? 'The keys are wrong, or belong to another store.'
      : 'Check the name, and that these credentials may list the bucket and get the object.';
  return fail(`Access to ${name} was denied (${answer}).`, advice);
}

async function startOf(body: ByteStream): Promise<string> {
  let text = '';
  try {
    for await (const piece of body) if ((text += toRaw(piece)).length > MAX_ERROR_BODY) break;
  } catch {
    // The status says enough.
  }
  return text.slice(0, MAX_ERROR_BODY);
}

function delayOf(retryAfter = ''): number | undefined {
  return (/^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now()) || 0;
}

/** As S3, Google Cloud Storage, CloudFront and Azure write it into a signed link. */
function expiryOf({ searchParams: query }: URL): number | undefined {
  const signed = query.get('X-Amz-Date') ?? query.get('X-Goog-Date');
  const life = query.get('X-Amz-Expires') ?? query.get('X-Goog-Expires');
  const time =
    signed && life
      ? Date.parse(signed.replace(/^(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:')) + 1000 * Number(life)
      : 1000 * Number(query.get('Expires')) || Date.parse(query.get('se') ?? '');
  return new Date(time).getTime() || undefined;
}
