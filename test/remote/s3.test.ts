import { hash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import {
  DeleteObjectCommand,
  PutBucketPolicyCommand,
  PutBucketVersioningCommand,
  PutObjectCommand,
} from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { open } from '../../src/library/index.ts';
import { openPath } from '../../src/node/open.ts';
import { S3Folder } from '../../src/node/remote/s3-folder.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { FileServer, type Fault } from '../support/http-server.ts';
import { awsEnvironment, S3_KEYS, S3Server } from '../support/s3.ts';
import { describeWithS3 } from '../support/tools.ts';
import { builtCli, s3Error, scratchFolder, setEnvironment, useEnvironment } from './support.ts';

const folder = scratchFolder();
const DUMP = corpusPath('small/gzip-piped.dump');
const NO_KEYS = { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' };
const sql = (source: string) => cli('sql', '--restrict-key=k', source);

function useConfig(text: string): void {
  const path = join(folder, `config-${Math.random()}`);
  writeFileSync(path, text);
  setEnvironment({ AWS_CONFIG_FILE: path });
}

describeWithS3('dumps in a bucket', () => {
  let s3: S3Server;
  let url: string;
  let expected: string;
  const keyLines = `aws_access_key_id = ${S3_KEYS.accessKeyId}\naws_secret_access_key = ${S3_KEYS.secretAccessKey}\n`;

  beforeAll(async () => {
    s3 = await S3Server.start();
    url = await s3.upload(DUMP, 'nightly/shop.dump');
    expected = (await sql(DUMP)).stdout;
  });
  afterAll(() => s3.stop());
  useEnvironment(() => s3.environment);

  it.each([
    ['small/zstd-piped.dump', 'odd name +%20#é.dump', ''],
    ['wrapped/shop-dir.zip', 'shop.zip', ''],
    ['archives/pg18-dir-gzip', 'dir', ''],
    ['small/dir-zstd', 'a b/dir', '/'],
    ['archives/shop-dir-toc-gz', 'packed', '/toc.dat.gz'],
    ['damaged/dir-missing-file', 'missing', ''],
    ['damaged/dir-empty-file-gzip', 'empty', ''],
  ])('reads %s as from the disk', async (path, key, suffix) => {
    const uploaded = (await s3.upload(corpusPath(path), key)) + suffix;
    for (const command of [['sql', '--restrict-key=k'], ['verify']]) {
      const { status, stdout } = await cli(...command, corpusPath(path));
      expect(await cli(...command, uploaded)).toMatchObject({ status, stdout });
    }
  });

  it('works in the built program, with nothing else on standard error', async () => {
    const quiet = { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined };
    const { stdout, stderr } = await builtCli(['sql', '--no-cache', '--restrict-key=k', url], quiet);
    expect(stdout).toBe(expected);
    expect(stderr).toMatch(/^dumpscope: Fetched [^\n]+\n$/);
  });

  it('takes a presigned link, and knows one that has expired', async () => {
    setEnvironment(NO_KEYS);
    expect((await sql(await s3.presign('nightly/shop.dump'))).stdout).toBe(expected);
    const { stderr } = await sql(await s3.presign('nightly/shop.dump', new Date(Date.now() - 7_200_000)));
    expect(stderr).toMatch(/The link to \S+shop.dump\?… expired at/);
    expect(stderr).not.toMatch(/X-Amz|dumpscope-test/);
  });

  it('takes keys, region and endpoint from AWS_PROFILE', async () => {
    useConfig(`[profile prod]\nendpoint_url = ${s3.endpoint}\n${keyLines}`);
    setEnvironment({ ...NO_KEYS, AWS_PROFILE: 'prod', AWS_REGION: '', AWS_ENDPOINT_URL: '' });
    // Were the profile's endpoint missed, the proxy would keep the request on this machine.
    setEnvironment({ HTTPS_PROXY: s3.endpoint });
    expect((await sql(url)).stdout).toBe(expected);
    setEnvironment({ AWS_PROFILE: 'porrd' });
    expect((await sql(url)).stderr).toContain('There is no AWS profile "porrd"');
  });

  it('prefers keys in the environment to those of AWS_PROFILE, as the AWS CLI does', async () => {
    useConfig('[profile old]\naws_access_key_id = stale\naws_secret_access_key = stale\n');
    setEnvironment({ AWS_PROFILE: 'old' });
    expect((await sql(url)).stdout).toBe(expected);
  });

  it('signs in through SSO', async () => {
    const portal = await FileServer.start(folder);
    const roleCredentials = { ...S3_KEYS, sessionToken: 'session', expiration: Date.now() + 3_600_000 };
    portal.reset(() => ({ status: 200, body: JSON.stringify({ roleCredentials }) }));
    const store = await FileServer.start(corpusPath());
    const cache = join(folder, '.aws/sso/cache');
    mkdirSync(cache, { recursive: true });
    const token = { accessToken: 'token', expiresAt: new Date(Date.now() + 3_600_000) };
    // The file is named by the SHA-1 of the session's name.
    writeFileSync(join(cache, `${hash('sha1', 'work')}.json`), JSON.stringify(token));
    useConfig(
      '[default]\nsso_session = work\nsso_account_id = 1\nsso_role_name = dba\n' +
        `[sso-session work]\nsso_region = eu-west-1\nsso_start_url = ${portal.url()}\n`,
    );
    const endpoints = { AWS_ENDPOINT_URL: portal.url(), AWS_ENDPOINT_URL_S3: store.url() };
    const args = ['sql', '--no-cache', '--restrict-key=k', 's3://small/gzip-piped.dump'];
    const { stdout } = await builtCli(args, { ...NO_KEYS, ...endpoints, HOME: folder });
    await Promise.all([portal.stop(), store.stop()]);
    expect(stdout).toBe(expected);
    expect(portal.requests[0]!.headers['x-amz-sso_bearer_token']).toBe('token');
    expect(store.requests[0]!.headers['x-amz-security-token']).toBe('session');
  });

  it('reads a public object without credentials, and says that there are none for a private one', async () => {
    const Statement = [
      { Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource: 'arn:aws:s3:::backups/public/*' },
    ];
    const Policy = JSON.stringify({ Version: '2012-10-17', Statement });
    await s3.client.send(new PutBucketPolicyCommand({ Bucket: 'backups', Policy }));
    const open = await s3.upload(DUMP, 'public/shop.dump');
    setEnvironment(NO_KEYS);
    expect((await sql(open)).stdout).toBe(expected);
    expect((await sql(url)).stderr).toContain('no AWS credentials were found');
  });

  it('follows the bucket to its region', async () => {
    setEnvironment({ AWS_REGION: 'us-west-2' });
    expect((await sql(url)).stdout).toBe(expected);
  });

  it.each([
    ['s3://backups/nightly/nothing.dump', {}, /nothing.dump was not found \(404 NoSuchKey\)/],
    ['s3://nowhere/shop.dump', {}, /The bucket of \S+ was not found/],
    ['s3://backups/none/', {}, /nothing under s3:\/\/backups\/none\//],
    ['s3://backups/nightly', {}, /no toc.dat[^]*\n {2}s3:\/\/backups\/nightly\/shop.dump\n/],
    ['s3://backups/x', { AWS_SECRET_ACCESS_KEY: 'dumpscope-test-wrong' }, /denied[^]*keys are wrong/],
    ['s3://backups/nightly/', { AWS_ACCESS_KEY_ID: 'dumpscope-test-other' }, /nightly\/ was denied/],
    ['s3://backups/x', { AWS_ACCESS_KEY_ID: 'dumpscope-test-other' }, /denied[^]*keys are wrong/],
  ])('explains %s %o', async (name, variables, message) => {
    setEnvironment(variables);
    const { status, stderr } = await cli('info', name);
    expect(stderr).toMatch(message);
    expect([status, stderr.includes('dumpscope-test')]).toEqual([2, false]);
  });

  it('never mixes the files of two directory dumps', async () => {
    const dump = await open(await s3.upload(corpusPath('small/dir-gzip'), 'moving'), { cache: false });
    const other = join(folder, 'other');
    cpSync(corpusPath('small/dir-gzip'), other, { recursive: true });
    for (const name of readdirSync(other))
      if (name.endsWith('.gz')) writeFileSync(join(other, name), gzipSync('\\.\n'));
    await s3.upload(other, 'moving');
    await expect(dump.tables()).rejects.toMatchObject({ code: 'io', details: { changed: true } });
    await dump.close();
  });

  it('does not call an object sound after it has been replaced or deleted', async () => {
    const changes = [
      () => s3.upload(corpusPath('damaged/cut-in-data-gzip.dump'), 'latest'),
      () => s3.client.send(new DeleteObjectCommand({ Bucket: 'backups', Key: 'latest' })),
    ];
    for (const change of changes) {
      const dump = await openPath(await s3.upload(SAMPLE, 'latest'), { cache: false });
      expect(await dump.freshness.state(true)).toBe('unchanged');
      expect(Math.abs(dump.freshness.modified! - Date.now())).toBeLessThan(600_000);
      await change();
      expect(await dump.freshness.state(true)).toBe('changed');
      await dump.close();
    }
  });

  it('reads an earlier version', async () => {
    const Bucket = 'backups';
    await s3.client.send(
      new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: 'Enabled' } }),
    );
    const { VersionId } = await s3.client.send(
      new PutObjectCommand({ Bucket, Key: 'v', Body: readFileSync(DUMP) }),
    );
    await s3.upload(SAMPLE, 'v');
    expect((await sql(`s3://backups/v?versionId=${VersionId}`)).stdout).toBe(expected);
  });
});

describe('faults of a store', () => {
  let store: FileServer;
  let other: FileServer;
  const url = 's3://small/gzip-piped.dump';
  beforeAll(async () => {
    [store, other] = await Promise.all([FileServer.start(corpusPath()), FileServer.start(corpusPath())]);
  });
  afterAll(() => Promise.all([store.stop(), other.stop()]));
  useEnvironment(() => awsEnvironment(store.url()));

  it('retries, and resumes with the tag', async () => {
    const faults = [{ status: 503, body: s3Error('SlowDown') }, { resetAfter: -1 }, { resetAfter: 500 }];
    store.reset((_, index) => faults[index]);
    expect((await sql(url)).stdout).toBe((await sql(DUMP)).stdout);
    expect(store.requests[3]!.headers).toMatchObject({
      range: expect.stringMatching(/^bytes=500-/),
      'if-match': expect.stringMatching(/^"/),
    });
  });

  it.each<[RegExp, Fault]>([
    [/archived storage class/, { status: 403, body: s3Error('InvalidObjectState') }],
    [/wrong region.*ap-south-1/, { status: 301, headers: { 'x-amz-bucket-region': 'ap-south-1' } }],
    [/credentials .* have expired/, { status: 400, body: s3Error('ExpiredToken') }],
    [/clock is wrong/, { status: 403, body: s3Error('RequestTimeTooSkewed') }],
    [/HTML page/, { status: 200, headers: { 'content-type': 'text/html' }, body: '<html>Console</html>' }],
  ])('says %s', async (message, fault) => {
    store.reset(() => fault);
    expect((await cli('info', url)).stderr).toMatch(message);
  });

  it('takes no signed request to another host', async () => {
    store.reset(() => ({ status: 307, headers: { location: other.url('small/gzip-piped.dump') } }));
    expect((await cli('info', url)).status).toBe(2);
    expect(other.requests).toEqual([]);
  });
});

it('fetches large objects ahead by OID, only while they are read in a row', async () => {
  const names = [...Array(200).keys()].map((oid) => `blob_${oid}.dat`).sort();
  const fetched = new Set<string>();
  const sourceOf = ({ name }) => ({ read: async () => fetched.add(name) });
  const folder = new S3Folder(
    new Map(names.map((name) => [name, { name }])),
    sourceOf,
    async () => undefined,
  );
  const visit = async (oid: number) => (await folder.find([`blob_${oid}.dat`]))!.open();
  for (const oid of [150, 20, 90]) await visit(oid);
  expect([...fetched]).toEqual([]);
  for (let oid = 91; oid <= 98; oid++) await visit(oid);
  expect([...fetched].slice(-2)).toEqual(['blob_104.dat', 'blob_105.dat']);
});

it('keeps the SDK out of every other bundle', () => {
  const holders = readdirSync(DIST).filter(
    (name) => /\.c?js$/.test(name) && readFileSync(join(DIST, name), 'utf8').includes('AWS4-HMAC-SHA256'),
  );
  expect(holders).toEqual(['s3-sdk.cjs']);
});
