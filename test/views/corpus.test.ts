import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { DumpError } from '../../src/core/base/errors.ts';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

const FILES = ['damaged', 'wrapped'].flatMap((folder) =>
  readdirSync(corpusPath(folder))
    .filter((name) => !/^(README\.md|cases\.json|original)$/.test(name))
    .map((name) => `${folder}/${name}`),
);

test.each(FILES)('if %s opens, every view answers in spite of any damage', async (path) => {
  const dump = await openSession(corpusPath(path)).catch(
    (error) => void expect(error).toBeInstanceOf(DumpError),
  );
  if (!dump) return;
  onTestFinished(() => dump.close());
  await dump.call('dump.load', null);

  expect((await dump.call('overview.facts', null)).restoreCommand).not.toBe('');
  expect(await dump.call('overview.measure', { all: false })).toEqual({ uncountedBytes: 0 });
  const tables = await dump.call('overview.tables', null);
  const { blockCount } = await dump.call('statistics.measure', { decode: true });
  expect(blockCount).toBe(tables.flatMap((table) => table.data).length);
  for (const { id } of tables) {
    expect((await dump.call('definition.get', { entry: id })).entry.id).toBe(id);
    expect(
      (await dump.call('diagram.layout', { of: { table: id, depth: 1 }, keysOnly: false })).boxes[0].id,
    ).toBe(id);
  }
  const query = { text: 'e', ignoreCase: true, exact: false, regex: false, rows: true, definitions: true };
  expect(await dump.call('search.run', query)).toMatchObject({ unlisted: { definition: 0, largeObject: 0 } });
});
