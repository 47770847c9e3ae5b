import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { intBytes } from '../../src/core/archive/values.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, openBytes } from '../support/corpus.ts';
import { buildArchive } from '../support/synthetic.ts';

let folder;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'objects-'))));
afterEach(() => rmSync(folder, { recursive: true }));

const verify = async (path) => JSON.parse((await cli('verify', path, '--json')).stdout);
const kept = ({ largeObjects }) => largeObjects.reduce((sum, { rows }) => sum + rows, 0);

describe.each(['pg18-dir-lz4', 'pg12-dir-gzip'])('in %s', (name) => {
  let dump, list, lines, all;
  beforeEach(async () => {
    cpSync(corpusPath('archives', name), (dump = join(folder, 'dump')), { recursive: true });
    const lists = readdirSync(dump).flatMap((file) => (file.endsWith('.toc') ? join(dump, file) : []));
    const linesOf = (file) => readFileSync(file, 'utf8').split(/(?<=\n)/);
    list = lists.find((file) => linesOf(file).length > 1);
    lines = linesOf(list);
    all = lists.flatMap(linesOf).length;
  });
  const firstFile = () =>
    join(
      dump,
      readdirSync(dump).find((file) => file.startsWith(lines[0].trim().split(' ')[1])),
    );

  test('a list that is cut at the end of a line is damage', async () => {
    writeFileSync(list, lines.slice(0, -1).join(''));
    const verification = await verify(dump);
    expect([verification.verdict, kept(verification)]).toEqual(['damaged', all - 1]);
    expect((await cli('sql', dump)).status).not.toBe(0);
  });

  test('a missing file costs that object alone', async () => {
    rmSync(firstFile());
    const verification = await verify(dump);
    expect([verification.verdict, kept(verification)]).toEqual(['damaged', all - 1]);
    const out = join(folder, 'out');
    expect((await cli('repair', dump, '--salvage', '-f', out)).stderr).toMatch(/Lost: Of the large objects/);
    expect(await verify(out)).toMatchObject({ verdict: 'sound' });
    const [oid] = lines[0].split(' ');
    const others = async (path) =>
      (await cli('sql', path)).stdout
        .match(/lo_open[^]*?lo_close/g)
        .filter((text) => !text.includes(`('${oid}'`));
    expect(await others(out)).toEqual(await others(corpusPath('archives', name)));
  });

  test('an emptied file is damage, or is said to be beyond checking', async () => {
    writeFileSync(firstFile(), '');
    expect(await verify(dump)).toMatchObject(
      name.endsWith('gzip')
        ? { verdict: 'damaged' }
        : { notes: expect.arrayContaining([expect.objectContaining({ code: 'unsized-objects' })]) },
    );
  });
});

test.each([
  ['that of the next object', 1, 2],
  ['one that no object has', 2 ** 20, 1],
])('an OID that has changed to %s is damage', async (_name, change, lost) => {
  const bytes = readFileSync(corpusPath('archives/manylobs.dump'));
  const sound = await openBytes(bytes);
  const all = kept(await verifyDump(sound));
  const group = sound.archive.entries.find(({ type }) => type === 'BLOBS');
  const { oid, position } = (await sound.archive.largeObjects(group).next()).value;
  bytes.set(intBytes(oid + change), position);
  const verification = await verifyDump(await openBytes(bytes));
  expect([verification.verdict, kept(verification)]).toEqual(['damaged', all - lost]);
});

test('the comments on large objects, which are data before version 1.12, are no damage', async () => {
  const sql = Buffer.from("\nCOMMENT ON LARGE OBJECT 1 IS 'one';\n\n");
  const { bytes } = buildArchive([{ id: 1, chunks: [sql] }], { codec: 'none' });
  const typed = (type) => Buffer.from(intBytes(type.length)).toString('latin1') + type;
  const old = Buffer.from(
    bytes.toString('latin1').replace(typed('TABLE DATA'), typed('BLOB COMMENTS')),
    'latin1',
  );
  expect(await verifyDump(await openBytes(old))).toMatchObject({ verdict: 'sound', tables: [] });
});
