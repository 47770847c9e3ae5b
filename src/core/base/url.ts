import { formatBytes, plural } from './format.ts';

/** A colon that no port follows starts a password, which may hold a slash that nobody escaped. */
const URL_PARTS = /^([^:]+:\/\/)(?:[^/?#]*@|[^/?#:[]*:(?!\d*(?:[/?#]|$)).*@)?([^?#]*)(\?[^#]+)?/s;
/** A bucket's name has no colon, so what looks like `KEY:SECRET@` is one. A secret may hold slashes. */
const S3_KEYS = /^(s3:\/\/)[^/:]*:.*@/i;

/** How to reach a bucket, where the environment and the default AWS profile are not to decide. */
export interface S3Access {
  profile?: string;
  endpoint?: string;
  keys?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}

/** What has been fetched from a server. */
export interface Transfer {
  bytes: number;
  requests: number;
  /** Of all that is there, if the server says. */
  size?: number;
}

/** Whether a name that a user gave is a URL, of whatever scheme. */
export function isUrl(name: string): boolean {
  return /^[a-z][a-z\d+]+:\/\//i.test(name);
}

/** A name that is safe to show or store: a URL loses its user, password and query, where links keep their signature. */
export function withoutSecrets(name: string): string {
  if (/^s3:/i.test(name)) return name.replace(S3_KEYS, '$1');
  if (!isUrl(name)) return name;
  const [, scheme, rest, query] = URL_PARTS.exec(name)!;
  return `${scheme}${rest}${query ? '?…' : ''}`;
}

export function describeTransfer({ bytes, requests, size }: Transfer): string {
  const whole = size === undefined ? '' : ` of ${formatBytes(size)}`;
  return `${formatBytes(bytes)}${whole} in ${plural(requests, 'request')}`;
}

export function describeFullRead({ size }: Pick<Transfer, 'size'>): string {
  return size === undefined ? 'the whole dump' : `up to ${formatBytes(size)}`;
}
