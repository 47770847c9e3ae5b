import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { corpusPath, openCorpus } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

async function openTree(path: string, order = 'grouped') {
  const session = await openSession(path);
  onTestFinished(session.close);
  await session.call('dump.load', null);
  const children = (path) => session.peer.call('tree.children', { order, path });
  async function node(...labels) {
    let found;
    for (const label of labels)
      found = (await children(found?.path ?? [])).find((child) => child.label === label);
    return found;
  }
  const labels = async (...above) =>
    (await children((await node(...above))?.path ?? [])).map(({ label }) => label);
  async function selection(...nodes) {
    const paths = (await Promise.all(nodes.map((labels) => node(...labels)))).map(({ path }) => path);
    return session.peer.call('tree.selection', { order, paths });
  }
  const search = async (text) => (await session.peer.call('tree.search', { text, limit: 10 })).matches;
  return { ...session, node, labels, selection, search };
}

const KITCHEN = corpusPath('archives/pg18-gzip.dump');

describe('the tree', () => {
  it.each(['archives/pg18-gzip.dump', 'plain/pg18.sql'])(
    'groups %s by schema, kind and table',
    async (path) => {
      const tree = await openTree(corpusPath(path));
      expect((await tree.labels()).slice(0, 6)).toEqual([
        'a',
        'a.b',
        'app',
        'nothing_here',
        'Odd Names',
        'public',
      ]);
      expect(await tree.labels('app', 'Tables')).toEqual(['by_mood', 'events', 'people', 'teams']);
      expect(await tree.labels('app', 'Tables', 'events', 'Partitions')).toEqual([
        'events_2023',
        'events_2024',
      ]);
      const people = ['app', 'Tables', 'people'];
      expect(await tree.labels(...people)).toEqual([
        'Columns',
        'Indexes',
        'Constraints',
        'Triggers',
        'Policies',
        'Other',
      ]);
      expect(await tree.labels(...people, 'Constraints')).toContain('people_pkey');
      expect(await tree.node(...people, 'Columns', 'id')).toMatchObject({ icon: 'key', role: 'column' });
      expect(await tree.node(...people, 'Columns', 'team_id')).toMatchObject({ icon: 'references' });
    },
  );

  it.each([
    ['archives/pg18-gzip.dump', 'grouped'],
    ['archives/pg18-gzip.dump', 'toc'],
    ['archives/pg9.5-gzip.dump', 'grouped'],
    ['archives/pg18-data-only.dump', 'grouped'],
    ['archives/pg18-statistics.dump', 'grouped'],
    ['plain/pg18-dumpall.sql', 'grouped'],
  ])('has a place for every entry of %s, %s', async (path, order) => {
    const tree = await openTree(corpusPath(path));
    const { archive, close } = await openCorpus(path);
    onTestFinished(close);
    await archive.load();
    for (const entry of archive.entries) {
      const { target } = (await tree.peer.call('tree.locate', { order, entry: entry.id })).at(-1);
      const shown = archive.entry(target?.entry);
      if (entry.type === 'TABLE DATA') expect(shown?.qualifiedName).toBe(entry.qualifiedName);
      else expect(shown?.reference).toEqual(entry.reference);
    }
  });

  it('starts with the databases of a pg_dumpall file', async () => {
    const tree = await openTree(corpusPath('plain/pg18-dumpall.sql'));
    expect(await tree.labels()).toEqual(expect.arrayContaining(['shop', 'Roles']));
    expect(await tree.selection(['shop'])).toEqual({ database: 'shop' });
    expect(await tree.selection(['shop', 'public'])).toEqual({ database: 'shop', schemas: ['public'] });
  });

  it('turns nodes into a choice to extract', async () => {
    const tree = await openTree(KITCHEN);
    expect(await tree.selection(['a'], ['app'])).toEqual({ schemas: ['a', 'app'] });
    expect(await tree.selection(['app', 'Tables'])).toEqual({ ids: [246, 243, 231, 229] });
    expect(await tree.selection(['app', 'Tables', 'teams'], ['a.b'])).toEqual({ ids: [229, 9, 253] });
  });

  it('shows sizes and damage once they are known', async () => {
    const tree = await openTree(corpusPath('damaged/dir-missing-file'));
    await tree.call('dump.check', null);
    expect((await tree.node('public', 'Tables', 'customers')).description).toMatch(/^[\d.]+ (Ki)?B$/);
    expect((await tree.node('public', 'Tables', 'customers')).damage).toBeUndefined();
    expect((await tree.node('public', 'Tables', 'orders')).damage).toContain('3498.dat');
    expect((await tree.node('public')).damage).toContain('3498.dat');
  });

  it('buckets many siblings, in natural order', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'dumpscope-tree-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const tables = Array.from(
      { length: 2100 },
      (_, at) => `CREATE TABLE public.t${2100 - at} (id integer);\n`,
    );
    writeFileSync(join(folder, 'many.sql'), tables.join(''));
    const tree = await openTree(join(folder, 'many.sql'));
    expect(await tree.labels('public', 'Tables')).toEqual(['t1 … t1000', 't1001 … t2000', 't2001 … t2100']);
    const [{ id }] = await tree.search('t1500');
    const trail = await tree.peer.call('tree.locate', { order: 'grouped', entry: id });
    expect(trail.map(({ label }) => label)).toEqual(['public', 'Tables', 't1001 … t2000', 't1500']);
  });
});

describe('Go to Object', () => {
  it('finds by name, id and data file, best first', async () => {
    const tree = await openTree(corpusPath('archives/pg18-dir-gzip'));
    expect((await tree.search('TEAMS'))[0]).toMatchObject({ type: 'TABLE', name: 'teams' });
    expect((await tree.search('public.people'))[0]).toMatchObject({ type: 'TABLE', schema: 'public' });
    expect((await tree.search('index people'))[0]).toMatchObject({ name: 'people_lower' });
    expect((await tree.search('231'))[0]).toMatchObject({ id: 231 });
    expect(await tree.search('backup/3831.dat.gz')).toMatchObject([{ id: 3831, type: 'TABLE DATA' }]);
    expect(await tree.search('no such thing')).toEqual([]);
  });
});
