import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { omittedKeys } from '../../src/core/script/extract.ts';
import { cli } from '../support/cli.ts';
import { openBytes } from '../support/corpus.ts';

const SAMPLE = join(ROOT, 'media/sample/bookshop.dump');
const payments = (...flags) => cli('sql', SAMPLE, '-t', 'payments', '--with-dependencies', ...flags);

test('names the keys that would be left out, and every table that keeping them brings', async () => {
  const { archive } = await openBytes(readFileSync(SAMPLE));
  const ids = [catalogOf(archive).find({ table: 'payments' }).id];
  expect(await omittedKeys(archive, { ids })).toEqual({
    keys: ['payments_order_id_fkey of sales.payments'],
    tables: ['sales.orders', 'sales.customers'],
  });
});

test('says how to keep the keys, unless no key is written anyway', async () => {
  expect((await payments()).stderr).toMatch(/payments_order_id_fkey.*\n.*--with-referenced/);
  expect((await payments('-a')).stderr).toBe('');
});

test("attaches each partition's primary key, without which the table's is not valid", async () => {
  expect((await payments()).stdout.match(/ALTER INDEX sales\.payments_pkey ATTACH/g)).toHaveLength(3);
});
