import { zipSync } from 'fflate';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { openDump } from '../../src/core/archive/open.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { cli } from '../support/cli.ts';
import { context, corpusPath, openBytes, openCorpus } from '../support/corpus.ts';

const shop = readFileSync(corpusPath('wrapped/original/shop.sql'));
const candidatesOf = async (opening) => (await opening.catch((error) => error)).details.candidates;

test('members whose names are in a code page stay apart', async () => {
  const path = corpusPath('reported/other/oem-names.zip');
  const names = await candidatesOf(openCorpus('reported/other/oem-names.zip'));
  const rows = await Promise.all(names.map((name) => cli('export', path, '-t', 't', '--member', name)));
  expect(rows.map(({ status }) => status)).toEqual([0, 0]);
  expect(rows[0].stdout).not.toBe(rows[1].stdout);
});

test('two members of one name stay apart', async () => {
  const zip = Buffer.from(zipSync({ 'a.sql': shop, 'b.sql': shop })).toString('latin1');
  const twice = Buffer.from(zip.replaceAll('b.sql', 'a.sql'), 'latin1');
  expect(await candidatesOf(openBytes(twice))).toEqual(['a.sql', 'a.sql (2)']);
});

test('a zip that starts with the marker of a split one opens, also without its directory', async () => {
  const zip = readFileSync(corpusPath('reported/other/split-marker.zip'));
  for (const bytes of [zip, zip.subarray(0, zip.indexOf('PK\x01\x02'))])
    expect((await openBytes(bytes)).wrappers).toMatchObject([{ member: 'postgres-whole.sql' }]);
});

describe('a zip with many attachments', () => {
  const attachments = Object.fromEntries(
    Array.from({ length: 2000 }, (_, at) => [`filestore/${at}`, Buffer.from('x')]),
  );

  test('opens without reading them all', async () => {
    const source = memorySource(Buffer.from(zipSync({ ...attachments, 'dump.sql': shop })));
    let reads = 0;
    const read = (...args) => (reads++, source.read(...args));
    const dump = await openDump(
      { ...source, size: source.size, access: 'random', read, close: async () => {} },
      context,
    );
    expect([dump.wrappers[0].member, dump.notices[0].code]).toEqual(['dump.sql', 'unsearched']);
    expect(reads).toBeLessThan(1000);
  });

  test('is still searched by content if no name tells', async () => {
    const dump = await openBytes(Buffer.from(zipSync({ ...attachments, monday: shop })));
    expect(dump.wrappers[0].member).toBe('monday');
  });
});

describe("a directory dump's files", () => {
  const root = mkdtempSync(join(tmpdir(), 'packing-'));
  afterAll(() => rmSync(root, { recursive: true }));
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 4096\n`;
  function copy() {
    const path = mkdtempSync(join(root, 'dump-'));
    cpSync(corpusPath('wrapped/original/shop-dir'), path, { recursive: true });
    return {
      path,
      data: join(
        path,
        readdirSync(path).find((name) => name.endsWith('.dat.gz')),
      ),
    };
  }

  test.each([
    ['Git LFS pointer', pointer],
    ['HTML page', '<!doctype html><html>Sign in</html>'],
    ['encrypted with openssl', 'Salted__12345678'],
    ['nothing but zeros', '\0'.repeat(600)],
  ])('are named as %s', async (name, content) => {
    const { path, data } = copy();
    writeFileSync(data, content);
    expect(await cli('verify', path)).toMatchObject({ status: 1, stdout: expect.stringContaining(name) });
    writeFileSync(join(path, 'toc.dat'), content);
    expect((await cli('tables', path)).stderr).toMatch(new RegExp(`${name}.*toc\\.dat`));
  });

  test('are named when they are not compressed, or have gained a suffix', async () => {
    const { path, data } = copy();
    rmSync(data);
    writeFileSync(data.replace('.gz', ''), pointer);
    expect((await cli('verify', path)).stdout).toContain('Git LFS pointer');
    rmSync(join(path, 'toc.dat'));
    writeFileSync(join(path, 'toc.dat.age'), 'age-encryption.org/v1\n');
    expect((await cli('tables', path)).stderr).toContain('encrypted with age');
  });
});
