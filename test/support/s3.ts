import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { RequestPresigner, RequestSigner } from '@smithy/types';
import { locate, TOOLS } from '../../scripts/lib/tools.js';

export const S3_KEYS = { accessKeyId: 'dumpscope-test-key', secretAccessKey: 'dumpscope-test-secret' };
export const S3_REGION = 'eu-west-1';

/** An environment in which the SDK knows of this endpoint alone: none of the user's files, proxies or metadata. */
export function awsEnvironment(endpoint: string): Record<string, string> {
  const inherited = Object.keys(process.env).filter((name) => /^AWS_|_PROXY$/i.test(name));
  const nowhere = join(tmpdir(), 'dumpscope-no-such-file');
  return {
    ...Object.fromEntries(inherited.map((name) => [name, ''])),
    AWS_CONFIG_FILE: nowhere,
    AWS_SHARED_CREDENTIALS_FILE: nowhere,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: S3_REGION,
    AWS_ACCESS_KEY_ID: S3_KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: S3_KEYS.secretAccessKey,
  };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A throw-away MinIO on loopback, with the bucket `backups`. */
export class S3Server {
  readonly client: S3Client;
  readonly environment: Record<string, string>;

  private constructor(
    readonly endpoint: string,
    private readonly child: ChildProcess,
    private readonly folder: string,
  ) {
    this.environment = awsEnvironment(endpoint);
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    this.client = new S3Client({
      endpoint,
      region: S3_REGION,
      credentials: { ...S3_KEYS },
      forcePathStyle: true,
      defaultsMode: 'standard',
      requestChecksumCalculation: 'WHEN_REQUIRED',
    });
  }

  static async start(): Promise<S3Server> {
    const folder = mkdtempSync(join(tmpdir(), 'dumpscope-s3-'));
    const address = `127.0.0.1:${await freePort()}`;
    const child = spawn(
      locate(TOOLS.minio),
      ['server', '--quiet', '--address', address, join(folder, 'data')],
      {
        stdio: 'ignore',
        env: {
          HOME: folder,
          MINIO_ROOT_USER: S3_KEYS.accessKeyId,
          MINIO_ROOT_PASSWORD: S3_KEYS.secretAccessKey,
          MINIO_SITE_REGION: S3_REGION,
          MINIO_UPDATE: 'off',
          MINIO_CALLHOME_ENABLE: 'off',
          MINIO_BROWSER: 'off',
        },
      },
    );
    process.once('exit', () => child.kill('SIGKILL'));
    const server = new S3Server(`http://${address}`, child, folder);
    for (const deadline = Date.now() + 90_000; ; await pause(100)) {
      try {
        await server.client.send(new CreateBucketCommand({ Bucket: 'backups' }));
        return server;
      } catch (error) {
        if (child.exitCode === null && Date.now() < deadline) continue;
        await server.stop();
        throw error;
      }
    }
  }

  /** Uploads a file, or the files of a folder, and gives the URL. */
  async upload(path: string, key: string): Promise<string> {
    if (statSync(path).isDirectory())
      for (const name of readdirSync(path)) await this.upload(join(path, name), `${key}/${name}`);
    else
      await this.client.send(new PutObjectCommand({ Bucket: 'backups', Key: key, Body: readFileSync(path) }));
    return `s3://backups/${key}`;
  }

  /** A link for GET that was signed at `signingDate`, and lasts an hour. */
  async presign(key: string, signingDate = new Date()): Promise<string> {
    const { host, hostname, port } = new URL(this.endpoint);
    const signer = (await this.client.config.signer()) as RequestSigner & RequestPresigner;
    const { path, query } = await signer.presign(
      {
        method: 'GET',
        protocol: 'http:',
        hostname,
        port: Number(port),
        path: `/backups/${key}`,
        headers: { host, 'X-Amz-Content-Sha256': 'UNSIGNED-PAYLOAD' },
      },
      { signingDate, expiresIn: 3600 },
    );
    return `${this.endpoint}${path}?${new URLSearchParams(query as Record<string, string>).toString()}`;
  }

  async stop(): Promise<void> {
    this.client.destroy();
    if (this.child.exitCode === null && this.child.kill('SIGKILL')) await once(this.child, 'exit');
    rmSync(this.folder, { recursive: true, force: true });
  }
}
