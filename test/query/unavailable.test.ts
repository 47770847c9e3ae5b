import { expect, it, vi } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

vi.mock('@duckdb/node-api', () => Promise.reject(new Error('wrong ELF class')));
const KITCHEN = corpusPath('archives/pg18-gzip.dump');

it('says why DuckDB is needed, and leaves the other commands working', async () => {
  const refusal = { status: 2, stderr: expect.stringMatching(/needs DuckDB.*\[unavailable\]/) };
  expect(await cli('query', KITCHEN, 'SELECT 1', '--engine', 'duckdb')).toMatchObject(refusal);
  expect((await cli('query', KITCHEN, 'SELECT count(*) FROM texts')).stdout).toBe('count\n20\n');
  expect(await cli('export', KITCHEN, '-t', 'texts', '--format', 'parquet')).toMatchObject(refusal);
  expect((await cli('export', KITCHEN, '-t', 'texts')).status).toBe(0);
});

it('tells the view, and goes on serving rows', async () => {
  const dump = await openSession(KITCHEN);
  await expect(dump.call('query.start', null)).rejects.toMatchObject({ code: 'unavailable' });
  const { id } = (await dump.call('query.tables', null)).find(({ written }) => written === 'texts')!;
  expect(await dump.call('rows.count', { set: { kind: 'table', table: id } })).toEqual({ rows: 20 });
  await dump.close();
});
