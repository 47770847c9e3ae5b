import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import type { HttpRequest } from '@smithy/core/protocols';
import { DumpError } from '../../core/base/errors.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../../core/base/job.ts';
import { withoutSecrets, type S3Access } from '../../core/base/url.ts';
import { cannot } from '../system-error.ts';
import { backOff, connectionFailure, refusal, RequestFailure, statusOf } from './failures.ts';
import type { Get, Headers, HttpClient } from './http.ts';
import * as sdk from './s3-sdk.ts';

/** An object or, with a slash at the end of its name, a prefix. */
export interface Listed {
  /** After the prefix that was listed. */
  name: string;
  size?: number;
  etag?: string;
  modified?: number;
}

export interface S3Address {
  bucket: string;
  key: string;
  version?: string;
}

/** As in the AWS CLI the key is taken literally, with any `%`, `#` or space in it. */
export function parseS3Url(url: string): S3Address {
  if (withoutSecrets(url) !== url) {
    throw new DumpError('usage', 'An s3:// URL takes no keys.', {
      hint: 'Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
    });
  }
  const [, bucket, key = '', version] =
    /^s3:\/\/([\w.-]+)(?:\/(.*?)(?:\?versionId=(\S+))?)?$/is.exec(url) ?? [];
  if (!bucket) throw new DumpError('usage', 'An S3 URL has the form s3://BUCKET/KEY.');
  return { bucket, key, version };
}

/** The profiles in the user's AWS files, with the `services` sections. */
async function readProfiles(): Promise<Record<string, Record<string, string | undefined> | undefined>> {
  const { configFile, credentialsFile } = await sdk.loadSharedConfigFiles({ ignoreCache: true });
  const names = Object.keys({ ...configFile, ...credentialsFile });
  return Object.fromEntries(names.map((name) => [name, { ...configFile[name], ...credentialsFile[name] }]));
}

export async function profileNames(): Promise<string[]> {
  return Object.keys(await readProfiles()).filter((name) => !/^(services|sso-session)\./.test(name));
}

/** The settings as the AWS CLI would find them, where the SDK on its own differs. */
async function settingsOf(access: S3Access): Promise<S3ClientConfig & { caBundle?: string }> {
  const { env } = process;
  const profiles = await readProfiles();
  const named = access.profile ?? (env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined);
  const profile = profiles[named ?? 'default'];
  if (named && !profile && !access.keys) throw new DumpError('usage', `There is no AWS profile "${named}".`);
  const endpoint =
    access.endpoint ??
    (env.AWS_ENDPOINT_URL_S3 ||
      env.AWS_ENDPOINT_URL ||
      profiles[`services.${profile?.services}`]?.['s3.endpoint_url'] ||
      profile?.endpoint_url);
  if (endpoint && !(/^https?:\/\//.test(endpoint) && URL.canParse(endpoint)))
    throw new DumpError('usage', 'The S3 endpoint is not an http:// or https:// URL.');
  const style = profile?.['s3.addressing_style'];
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const hasKeys = accessKeyId && secretAccessKey && !access.profile;
  return {
    profile: named,
    endpoint,
    ignoreConfiguredEndpointUrls: true,
    forcePathStyle: style === 'path' || (!!endpoint && style !== 'virtual'),
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || profile?.region || 'us-east-1',
    credentials:
      (access.keys && { ...access.keys }) ??
      (hasKeys ? { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN } : undefined),
    caBundle: env.AWS_CA_BUNDLE || profile?.ca_bundle,
  };
}

/** A bucket of S3 or a compatible store. The SDK finds credentials and signs, and the requests are our own client's. */
export class Bucket {
  private s3: sdk.S3Client;
  private isAnonymous = false;
  private hasMoved = false;

  private constructor(
    readonly name: string,
    private readonly client: HttpClient,
    private settings: S3ClientConfig,
    private readonly ca: Buffer | undefined,
  ) {
    this.s3 = this.connect({});
  }

  static async open(name: string, client: HttpClient, access: S3Access = {}, job: Job): Promise<Bucket> {
    // Which Node the SDK's next release needs is no concern of our users.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const { caBundle, ...settings } = await settingsOf(access);
    const ca = caBundle ? await readFile(caBundle).catch(cannot(`read ${caBundle}`)) : undefined;
    const bucket = new Bucket(name, client, settings, ca);
    await unlessCancelled(bucket.findCredentials(), job);
    return bucket;
  }

  urlOf(key: string): string {
    return `s3://${this.name}/${key}`;
  }

  object(key: string, version?: string): Get {
    return async ({ range, 'if-match': etag }, abortSignal) => {
      const input = { Bucket: this.name, Key: key, VersionId: version, Range: range, IfMatch: etag };
      const { Body } = await this.call(key, (s3) =>
        s3.send(this.checked(new sdk.GetObjectCommand(input), key), { abortSignal }),
      );
      return Body as IncomingMessage;
    };
  }

  /** What lies directly under a prefix, a page at a time. */
  async *list(prefix: string, { signal }: Job): AsyncGenerator<Listed[]> {
    const input = { Bucket: this.name, Prefix: prefix, Delimiter: '/' };
    // Errors name the folder, as the rest of a prefix is only the start of a name.
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    for (let token: string | undefined, failures = 0; ;) {
      const command = (): sdk.ListObjectsV2Command =>
        this.checked(new sdk.ListObjectsV2Command({ ...input, ContinuationToken: token }), folder);
      const page = await this.call(folder, (s3) => s3.send(command(), { abortSignal: signal })).catch(
        (error) =>
          error instanceof RequestFailure && error.reason.isUnreachable
            ? Promise.reject(error)
            : backOff(error, ++failures, signal),
      );
      throwIfCancelled({ signal });
      if (!page) continue;
      const prefixes = (page.CommonPrefixes ?? []).map(({ Prefix = '' }) => ({
        name: Prefix.slice(folder.length),
      }));
      const objects = (page.Contents ?? []).map(({ Key = '', Size, ETag, LastModified }) => ({
        name: Key.slice(folder.length),
        size: Size,
        etag: ETag,
        modified: LastModified?.getTime(),
      }));
      yield [...prefixes, ...objects].filter(({ name }) => name !== '');
      [token, failures] = [page.NextContinuationToken, 0];
      if (!token) return;
    }
  }

  /** With no credentials anywhere, the bucket may still be public. */
  private async findCredentials(): Promise<void> {
    try {
      await this.s3.config.credentials();
    } catch (error) {
      if (!/from any providers/.test((error as Error).message)) throw credentialsFailure(error);
      this.isAnonymous = true;
      this.s3 = this.connect({
        credentials: { accessKeyId: '', secretAccessKey: '' },
        signer: { sign: (request) => Promise.resolve(request) },
      });
    }
  }

  /** Follows a bucket to its region once, as the AWS CLI does. */
  private async call<T>(key: string, send: (s3: sdk.S3Client) => Promise<T>): Promise<T> {
    try {
      return await send(this.s3);
    } catch (error) {
      const region = error instanceof RequestFailure ? error.reason.region : undefined;
      if (region && !this.hasMoved) {
        this.hasMoved = true;
        this.s3 = this.connect({ region });
        return this.call(key, send);
      }
      if (this.isAnonymous && statusOf(error) === 403) {
        const message = `Access to ${this.urlOf(key)} was denied (403), and no AWS credentials were found.`;
        const hint = 'Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
        throw new RequestFailure('io', message, { hint }, { status: 403 });
      }
      if (error instanceof DumpError) throw error;
      if (/ProviderError$/.test((error as Error).name)) throw credentialsFailure(error);
      if ((error as NodeJS.ErrnoException).code) throw connectionFailure(error, 'the server');
      throw new DumpError('io', `The answer for ${this.urlOf(key)} is not that of an S3 server.`, {
        hint: 'Check the endpoint.',
      });
    }
  }

  /** Has a refusal explained by us, before the SDK reads it. */
  private checked<Command extends sdk.GetObjectCommand | sdk.ListObjectsV2Command>(
    command: Command,
    key: string,
  ): Command {
    (command as sdk.GetObjectCommand).middlewareStack.add(
      (next) => async (args) => {
        const result = await next(args);
        const reply = (result.response as sdk.HttpResponse).body as IncomingMessage;
        if (reply.statusCode! >= 300) throw await refusal(reply, this.client.bodyOf(reply), this.urlOf(key));
        return result;
      },
      { step: 'deserialize', priority: 'low' },
    );
    return command;
  }

  private connect(change: S3ClientConfig): sdk.S3Client {
    const requestHandler = { handle: this.handle.bind(this) };
    // Those that sign in, such as SSO's, need the proxy too.
    const forOtherClients = { clientConfig: { requestHandler } };
    return new sdk.S3Client({
      ...(this.settings = { ...this.settings, ...change }),
      ...forOtherClients,
      requestHandler,
      maxAttempts: 1,
      responseChecksumValidation: 'WHEN_REQUIRED',
    });
  }

  private async handle(
    { protocol, hostname, port, path, query, method, headers, body }: HttpRequest,
    { abortSignal }: { abortSignal?: AbortSignal } = {},
  ): Promise<{ response: sdk.HttpResponse }> {
    const search = sdk.buildQueryString(query);
    const reply = await this.client.send(new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}`), {
      method,
      path: search ? `${path}?${search}` : path,
      headers,
      body: body as string | undefined,
      ca: this.ca,
      signal: abortSignal,
    });
    const answer = { statusCode: reply.statusCode!, headers: reply.headers as Headers, body: reply };
    return { response: new sdk.HttpResponse(answer) };
  }
}

function credentialsFailure(error: unknown): DumpError {
  if (error instanceof DumpError) return error;
  // The failure of a credential_process quotes its command line and output.
  const reason = (error as Error).message.replace(/^Command failed.*/s, 'its credential_process failed');
  return new DumpError('io', `The AWS credentials could not be loaded: ${reason.split('\n')[0]}`);
}
