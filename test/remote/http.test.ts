import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { KiB, MiB } from '../../src/core/base/bytes.ts';
import { open } from '../../src/library/index.ts';
import { openPath } from '../../src/node/open.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain } from '../support/corpus.ts';
import { FileServer, type Fault } from '../support/http-server.ts';
import { awsEnvironment } from '../support/s3.ts';
import { builtCli, pipedDump, s3Error, scratchFolder, setEnvironment, useEnvironment } from './support.ts';

const folder = scratchFolder();
const SECRET = 'Hunter2Signature';
const SMALL = [
  'gzip-piped.dump',
  'none.dump',
  'zstd-piped.dump',
  'redirected.dump',
  'small.tar',
  'small.sql.gz',
];
const WRAPPED = ['shop-dir.tar.gz', 'shop-dump.zip', 'shop.dump.zst', 'shop-utf16le-bom.sql'];
let server: FileServer;
let other: FileServer;
let large: Buffer;

/** Another letter gives another dump of the same size. */
function writeLarge(name: string, letter = 'a'): void {
  writeFileSync(join(folder, 'draft'), pipedDump([3, 12, 3], letter));
  renameSync(join(folder, 'draft'), join(folder, name));
}

const sql = (source: string, ...more: string[]) => cli('sql', '--restrict-key=k', ...more, source);
const signed = (name: string, query = ''): string => server.url(`${name}?X-Amz-Signature=${SECRET}${query}`);

beforeAll(async () => {
  for (const name of SMALL) cpSync(corpusPath('small', name), join(folder, name));
  for (const name of WRAPPED) cpSync(corpusPath('wrapped', name), join(folder, name));
  cpSync(corpusPath('damaged/cut-in-data-gzip-piped.dump'), join(folder, 'cut.dump'));
  writeFileSync(join(folder, 'empty.dump'), '');
  writeLarge('large.dump');
  large = (await sql(join(folder, 'large.dump'))).bytes;
  [server, other] = await Promise.all([FileServer.start(folder), FileServer.start(folder)]);
});
afterAll(() => Promise.all([server.stop(), other.stop()]));
useEnvironment(() => awsEnvironment(server.url()));
beforeEach(() => [server, other].forEach((each) => each.reset()));

describe.each([
  ['with ranges', undefined],
  ['without ranges', { ignoresRange: true }],
  ['without ranges or a length', { ignoresRange: true, headers: { 'content-length': undefined } }],
])('a server %s', (_, fault?: Fault) => {
  it.each([...SMALL, ...WRAPPED, 'cut.dump', 'empty.dump'])('gives what the file gives: %s', async (name) => {
    server.reset(() => fault);
    for (const command of [['sql', '--restrict-key=k'], ['verify'], ['list']]) {
      const { status, stdout } = await cli(...command, join(folder, name));
      expect(await cli(...command, server.url(name))).toMatchObject({ status, stdout });
    }
  });
});

describe('reading by ranges', () => {
  it('fetches only the head for the table of contents, and says how much', async () => {
    const { status, stderr } = await cli('list', server.url('large.dump'));
    expect([status, server.requests.length, server.bytesSent]).toEqual([0, 1, 64 * KiB]);
    expect(stderr).toMatch(/Fetched 64(\.0)? KiB of 18(\.0)? MiB in 1 request\./);
  });

  it('streams in a few large requests at once, each byte once', async () => {
    expect((await sql(server.url('large.dump'))).bytes.equals(large)).toBe(true);
    expect(large.length).toBeGreaterThan(18 * MiB);
    expect(server.bytesSent).toBe(readFileSync(join(folder, 'large.dump')).length);
    expect(server.requests.length).toBeLessThan(60);
    expect(server.mostAtOnce).toBeGreaterThan(1);
  });

  it('finds the last table without the others, and from the index cache the next time', async () => {
    setEnvironment({ DUMPSCOPE_CACHE_DIR: join(folder, 'cache') });
    const extract = async (url: string) => {
      server.reset();
      const { bytes } = await cli('--cache', 'sql', '--restrict-key=k', '-t', 't3', url);
      return { bytes, requests: server.requests.length, sent: server.bytesSent };
    };
    const first = await extract(signed('large.dump'));
    const second = await extract(server.url('large.dump?X-Amz-Signature=renewed'));
    const { bytes } = await sql(join(folder, 'large.dump'), '-t', 't3');
    expect(bytes.length).toBeGreaterThan(3 * MiB);
    expect([first.bytes.equals(bytes), second.bytes.equals(bytes)]).toEqual([true, true]);
    expect(first.sent).toBeLessThan(10 * MiB);
    expect(second.requests).toBeLessThan(first.requests - 5);
    for (const name of readdirSync(join(folder, 'cache')))
      expect(readFileSync(join(folder, 'cache', name), 'utf8')).not.toContain(SECRET);
  });

  it.each([['verify'], ['search', 'nothing']])(
    'has %s say how much it will read',
    async (command, ...rest) => {
      const { stderr } = await cli(command, server.url('large.dump'), ...rest);
      expect(stderr).toMatch(/^dumpscope: This reads up to 18(\.0)? MiB from the server\./);
    },
  );

  it('does not search all of a compressed tar for a second dump', async () => {
    execFileSync('tar', ['cf', 'two.tar', 'large.dump', 'none.dump'], { cwd: folder });
    writeFileSync(join(folder, 'two.tgz'), gzipSync(readFileSync(join(folder, 'two.tar')), { level: 0 }));
    const { status, stderr } = await cli('list', server.url('two.tgz'));
    expect([status, stderr]).toEqual([0, expect.stringContaining('not searched to its end')]);
    expect(server.bytesSent).toBeLessThan(4 * MiB);
  });

  it('serves every other command', async () => {
    const [url, out] = [signed('gzip-piped.dump'), join(folder, 'repaired.dump')];
    const runs = [
      await cli('info', '--json', url),
      await cli('tables', url),
      await cli('stats', url),
      await cli('diff', url, signed('none.dump')),
      await cli('repair', url, '-f', out),
      await cli('diff', out, url),
      await cli('verify', '--junit', url, '--against', signed('none.dump')),
      await cli('history', '--json', '-t', 'notes', '--where', 'id=1', url, signed('none.dump')),
    ];
    expect(runs.map(({ status }) => status)).toEqual(runs.map(() => 0));
    expect(JSON.stringify(runs)).not.toContain(SECRET);
    expect(JSON.parse(runs[0]!.stdout).restoreCommand).toMatch(/^dumpscope sql '?http:/);
  });

  it('serves the library, which can stop a request that hangs', async () => {
    const dump = await open(new URL(server.url('large.dump')), { cache: false });
    expect(dump.transfer).toMatchObject({ bytes: 64 * KiB, requests: 1 });
    const stop = new AbortController();
    server.reset(() => (stop.abort(), { stallAfter: -1 }));
    await expect(drain(dump.sql({ signal: stop.signal }))).rejects.toMatchObject({ code: 'cancelled' });
    await dump.close();

    const stopOpening = new AbortController();
    server.reset(() => (stopOpening.abort(), { stallAfter: -1 }));
    const opening = open(server.url('large.dump'), { signal: stopOpening.signal });
    await expect(opening).rejects.toMatchObject({ code: 'cancelled' });
  });
});

describe('faults that pass', () => {
  it.each<[string, Fault]>([
    ['a reset before the answer', { resetAfter: -1 }],
    ['a reset in the body', { resetAfter: 1000 }],
    ['a stall before the answer', { stallAfter: -1 }],
    ['a stall in the body', { stallAfter: 1000 }],
    ['429', { status: 429, headers: { 'retry-after': '0' } }],
    ['500', { status: 500 }],
    ['503', { status: 503, body: s3Error('SlowDown') }],
    ['a short range', { longestRange: 1000 }],
  ])('survives %s', async (_, fault) => {
    setEnvironment({ DUMPSCOPE_HTTP_TIMEOUT: '0.5' });
    server.reset((_request, index) => [0, 4, 9].includes(index) && fault);
    const { status, bytes } = await sql(server.url('large.dump'));
    expect([status, bytes.equals(large)]).toEqual([0, true]);
  });

  it('resumes where the body stopped', async () => {
    server.reset((_, index) => index === 0 && { resetAfter: 1000 });
    await cli('list', server.url('large.dump'));
    expect(server.requests.map(({ headers }) => headers.range)).toEqual([
      'bytes=0-65535',
      'bytes=1000-65535',
    ]);
  });

  it('asks again when a cache ignores one range', async () => {
    server.reset((_, index) => index === 5 && { ignoresRange: true });
    expect((await sql(server.url('large.dump'))).bytes.equals(large)).toBe(true);
  });

  it('reads once and says so without ranges, and resumes that too', async () => {
    server.reset((_, index) => ({ ignoresRange: true, resetAfter: index === 0 ? 5 * MiB : undefined }));
    const { status, bytes, stderr } = await sql(server.url('large.dump'));
    expect([status, bytes.equals(large), server.requests.length]).toEqual([0, true, 2]);
    expect(stderr).toContain('does not support range requests');
  });

  it('gives up in the end, and does not blame the dump', async () => {
    server.reset((_, index) => index > 3 && { status: 503 });
    const { status, stdout, stderr } = await cli('verify', server.url('large.dump'));
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(/answered 503 .* tried 6 times/);
  });
});

describe('a dump that is replaced while it is read', () => {
  const noTag = { etag: undefined };
  it.each<[string, (isReplaced: boolean) => Fault]>([
    ['by the server', () => ({})],
    ['by the tag in the answer', () => ({ ignoresIfMatch: true })],
    ['by a weak tag', (isReplaced) => ({ headers: { etag: `W/"${isReplaced}"` } })],
    [
      'by its time',
      (late) => ({ headers: { ...noTag, 'last-modified': new Date(late ? 9e11 : 8e11).toUTCString() } }),
    ],
    [
      'when a pass without ranges resumes',
      (isReplaced) => ({ ignoresRange: true, resetAfter: isReplaced ? undefined : MiB }),
    ],
  ])('is noticed %s', async (_, fault) => {
    writeLarge('moving.dump');
    server.reset((_request, index) => {
      if (index === 1) writeLarge('moving.dump', 'b');
      return fault(index >= 1);
    });
    const { status, stdout, stderr } = await sql(server.url('moving.dump'));
    expect([status, stdout.includes('bbbb')]).toEqual([2, false]);
    expect(stderr).toContain('changed on the server');
  });

  it('is warned of where nothing would show it', async () => {
    server.reset(() => ({ headers: { ...noTag, 'last-modified': undefined } }));
    expect((await cli('list', server.url('large.dump'))).stderr).toContain('no ETag or time');
  });
});

describe('refusals', () => {
  const echo = `<Message>Bad signature ${SECRET}</Message><SignatureProvided>${SECRET}</SignatureProvided>`;
  const html = {
    status: 200,
    headers: { 'content-type': 'text/html' },
    body: '<!DOCTYPE html><title>Sign in',
  };
  it.each<[RegExp, Fault, string?]>([
    [/denied \(403 SignatureDoesNotMatch\)/, { status: 403, body: s3Error('SignatureDoesNotMatch', echo) }],
    [/denied \(401 Unauthorized\)/, { status: 401 }],
    [/not found \(404 Not Found\)\. \[not-found\]/, { status: 404 }],
    [
      /link .* expired\./,
      { status: 403, body: s3Error('AccessDenied', '<Message>Request has expired</Message>') },
    ],
    [
      /link .* expired at 2020-01-02T04:04:05Z/,
      { status: 403 },
      '&X-Amz-Date=20200102T030405Z&X-Amz-Expires=3600',
    ],
    [/link .* expired at 2020-01-02T00:00:00Z/, { status: 403 }, '&se=2020-01-02'],
    [/wrong region.*ap-south-1/, { status: 301, headers: { 'x-amz-bucket-region': 'ap-south-1' } }],
    [
      /wrong region.*eu-north-1/,
      { status: 400, body: s3Error('AuthorizationQueryParametersError', '<Region>eu-north-1</Region>') },
    ],
    [
      /archived storage class, GLACIER/,
      { status: 403, body: s3Error('InvalidObjectState', '<StorageClass>GLACIER</StorageClass>') },
    ],
    [/HTML page, such as a sign-in page/, html],
    [/another part/, { headers: { 'content-range': 'bytes 7-99/100' } }],
  ])('says %s, at once and with no secret', async (message, fault, query) => {
    server.reset(() => fault);
    const { status, stderr } = await cli('info', signed('none.dump', query).replace('//', `//me:${SECRET}@`));
    expect(stderr).toMatch(message);
    expect([status, server.requests.length, stderr.includes(SECRET)]).toEqual([2, 1, false]);
  });

  it('keeps secrets out of usage errors', async () => {
    const url = signed('none.dump');
    const { port } = new URL(url);
    const lines = [
      ['info', url, url],
      [url],
      ['info', `http://me:${SECRET}/x@127.0.0.1:${port}/none.dump`],
      ['info', `http://me:${SECRET}%@127.0.0.1:${port}/none.dump`],
      ['info', url.replace('http', 'ftp')],
      ['info', `s3://KEY:${SECRET}/x@backups/none.dump`],
    ];
    for (const line of lines) {
      const { status, stderr } = await cli(...line);
      expect([status, stderr.includes(SECRET), stderr.includes('internal')]).toEqual([2, false, false]);
    }
    expect(server.requests).toEqual([]);
  });

  it('names a server that is not there', async () => {
    const gone = await FileServer.start(folder);
    const url = gone.url('none.dump');
    await gone.stop();
    expect((await cli('info', url)).stderr).toMatch(/connection to 127.0.0.1:\d+ was refused\. \[io\]/);
  });
});

describe('redirects', () => {
  const to = (location: string): Fault => ({ status: 302, headers: { location } });
  const withPassword = (): string => signed('large.dump').replace('//', `//me:${SECRET}@`);

  it('carry the password within a host', async () => {
    server.reset(({ url }) => url!.startsWith('/large') && to('/none.dump'));
    expect((await cli('list', withPassword())).status).toBe(0);
    expect(server.requests[1]!.headers.authorization).toBe(`Basic ${btoa(`me:${SECRET}`)}`);
  });

  it('carry no secret to another host, even one that the server repeats', async () => {
    server.reset(({ url }) => to(other.url(`${url!.slice(1)}&part=1&back=${encodeURIComponent(url!)}`)));
    expect((await sql(withPassword())).bytes.equals(large)).toBe(true);
    expect(server.requests).toHaveLength(1);
    expect(new Set(other.requests.map(({ url }) => url))).toEqual(new Set(['/large.dump?part=1']));
    expect(other.requests.flatMap(({ headers }) => headers.authorization ?? headers.referer ?? [])).toEqual(
      [],
    );
  });

  it('are followed anew when the link that they gave has expired', async () => {
    server.reset((_, index) => to(other.url(`large.dump?Signature=${Math.min(index, 1)}`)));
    other.reset(({ url }, index) => index > 2 && url!.endsWith('=0') && { status: 403 });
    expect((await sql(server.url('latest'))).bytes.equals(large)).toBe(true);
  });

  it('are followed anew to see whether the dump is still the same', async () => {
    server.reset(
      ({ url }, index) => url === '/latest' && to(index === 0 ? '/none.dump' : '/gzip-piped.dump'),
    );
    const dump = await openPath(server.url('latest'), { cache: false });
    expect(await dump.freshness.state(true)).toBe('changed');
    await dump.close();
  });

  it('end at a loop or another scheme', async () => {
    server.reset(() => to('/again'));
    expect((await cli('info', server.url('x'))).stderr).toContain('redirects more than 10 times');
    server.reset(() => to(`file://${join(folder, 'none.dump')}`));
    expect((await cli('info', server.url('x'))).stderr).toContain('is not followed');
  });
});

describe('https and proxies', () => {
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const proxied: string[] = [];
  const proxy = createServer((request, response) => {
    proxied.push(request.url!);
    const { pathname } = new URL(request.url!);
    forward(server.url(pathname.slice(1)), { headers: request.headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    ).end();
  }).on('connect', (request, socket) => {
    proxied.push(request.url!);
    const onward = connect(Number(new URL(secure.url()).port), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(onward).pipe(socket);
    });
    for (const end of [socket, onward]) end.on('error', () => undefined);
  });
  const proxyUrl = (): string => `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const trusting = { NODE_EXTRA_CA_CERTS: cert };
  let secure: FileServer;

  beforeAll(async () => {
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
    secure = await FileServer.start(folder, { tls: { key: readFileSync(key), cert: readFileSync(cert) } });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
  });
  beforeEach(() => void (proxied.length = 0));
  afterAll(async () => {
    proxy.close();
    await secure.stop();
  });

  it('refuses a certificate that is not trusted', async () => {
    const { status, stderr } = await cli('info', secure.url('none.dump'));
    expect([status, secure.requests.length]).toEqual([2, 0]);
    expect(stderr).toMatch(/certificate of 127.0.0.1:\d+ is not trusted[^]*NODE_EXTRA_CA_CERTS/);
  });

  it('tunnels through HTTPS_PROXY', async () => {
    const args = ['list', '--no-cache', secure.url('none.dump')];
    const { stdout } = await builtCli(args, { ...trusting, HTTPS_PROXY: proxyUrl() });
    expect(stdout).toBe((await cli('list', join(folder, 'none.dump'))).stdout);
    expect(proxied).toEqual([new URL(secure.url()).host]);
  });

  it('does not follow a redirect from https to http', async () => {
    secure.reset(() => ({ status: 302, headers: { location: server.url('none.dump') } }));
    const { stderr } = await builtCli(['list', '--no-cache', secure.url('none.dump')], trusting);
    expect(stderr).toContain('is not followed');
    expect(server.requests).toEqual([]);
  });

  it('goes through http_proxy, unless NO_PROXY names the host', async () => {
    setEnvironment({ http_proxy: proxyUrl() });
    expect((await cli('list', server.url('none.dump'))).status).toBe(0);
    setEnvironment({ NO_PROXY: '127.0.0.1' });
    expect((await cli('list', server.url('small.tar'))).status).toBe(0);
    expect(proxied).toEqual([server.url('none.dump')]);
  });
});
