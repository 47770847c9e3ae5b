// What release 0.1.0 stored must keep opening. The values and the layout here are its own, and never change.
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { knownCount } from '../../src/core/rows/counts.ts';
import { pickQuery, rememberQuery } from '../../src/extension/query-history.ts';
import { openPath } from '../../src/node/open.ts';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

const SECTIONS = {
  'row-counts-1': '[[3496,40,817,271,null],[3499,4,69,91,null],[3498,300,11194,5278,null]]',
};
const QUERY_HISTORY = {
  version: 1,
  queries: [{ sql: 'SELECT count(*)\nFROM orders', dump: 'shop.dump', time: 1797000000000 }],
};
const SAVED_VIEW = vi.hoisted(() => ({
  version: 1,
  values: {
    place: {
      fingerprint: '["0.1.0",null]',
      view: 'data',
      label: { id: 3498, type: 'TABLE DATA', schema: 'public', name: 'orders' },
    },
    'query.draft': 'SELECT 1',
    'overview.sort': { column: 'Rows', descending: true },
    'search.options': { ignoreCase: false, exact: true, regex: false, rows: true, definitions: false },
  },
}));

vi.mock('vscode', () => ({ env: { language: 'en' } }));
vi.mock('../../src/extension/ask.ts', () => ({ ask: { choice: async (items) => items.at(-2) } }));
vi.mock('../../src/webview/app/host.ts', () => ({ vscode: { getState: () => SAVED_VIEW } }));

it('uses its index cache', async () => {
  const cacheDirectory = mkdtempSync(join(tmpdir(), 'dumpscope-cache-'));
  onTestFinished(() => rmSync(cacheDirectory, { recursive: true }));
  const path = realpathSync(corpusPath('wrapped/original/shop-piped.dump'));
  const digest = (...parts) =>
    parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
  const { dev, ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  const fingerprint = digest(
    [dev, ino, size, mtimeNs, ctimeNs].join(),
    readFileSync(path),
    readFileSync(path),
  );
  for (const [section, json] of Object.entries(SECTIONS)) {
    const name = digest(JSON.stringify([path, null, null, null]), '\0', section).slice(0, 40);
    writeFileSync(
      join(cacheDirectory, `${name}.index`),
      `dumpscope-index 1 ${fingerprint} ${digest(json)}\n${json}`,
    );
  }
  const { archive, close } = await openPath(path, { cacheDirectory });
  onTestFinished(close);
  expect(await knownCount(archive, archive.entry(3498))).toMatchObject({ rows: 300, rawBytes: 11194 });
});

it('offers its query history, and keeps it beside new queries', async () => {
  const stored = new Map([['queryHistory', QUERY_HISTORY]]);
  const state = { get: (key) => stored.get(key), update: async (key, value) => void stored.set(key, value) };
  await rememberQuery(state, 'SELECT 2', 'tonight.dump');
  expect(stored.get('queryHistory').queries).toHaveLength(2);
  expect(await pickQuery(state)).toBe(QUERY_HISTORY.queries[0].sql);
});

it('reads its saved view, and finds the table in it', async () => {
  const { readSaved } = await import('../../src/webview/app/saved-state.ts');
  for (const [key, value] of Object.entries(SAVED_VIEW.values)) expect(readSaved(key)).toEqual(value);
  const session = await openSession(corpusPath('wrapped/original/shop-piped.dump'));
  onTestFinished(session.close);
  expect(await session.call('dump.find', readSaved('place').label)).toBe(3498);
});
