import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { ARCHIVES, corpusPath, expectedRows, openCorpus } from '../support/corpus.ts';
import { allRows } from './support.ts';

const PLAIN = readdirSync(corpusPath('plain'))
  .filter((name) => name.startsWith('pg18.') || name.includes('inserts') || name.startsWith('enc-'))
  .map((name) => `plain/${name}`);

function databaseOf(path) {
  const [, prefix, encoding] = /\/(enc-(\w+)|[a-z]+)/.exec(path);
  return encoding ?? (prefix === 'pg' ? 'kitchen' : prefix);
}

/** The rows file of an SQL_ASCII database has a character for each byte. */
const asBytes = (text) =>
  text === null
    ? null
    : Buffer.from(text)
        .toString('latin1')
        .replace(/\\x([89A-F][\dA-F])/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));

describe("cells equal the server's", () => {
  test.each([...ARCHIVES, ...PLAIN].filter((path) => !/nothing|schema-only|manylobs/.test(path)))(
    '%s',
    async (path) => {
      const expected = expectedRows(databaseOf(path));
      const spell = expected.strings === 'bytes' ? asBytes : (text) => text;
      const dump = await openCorpus(path);
      await dump.archive.load();
      const tables = catalogOf(dump.archive).tables.filter((table) => table.data.length > 0);
      expect(tables.length).toBeGreaterThan(0);
      for (const table of tables) {
        if (/pg(9|10|11)/.test(path) && ['numbers', 'with_oids'].includes(table.name)) continue;
        const wanted = expected.schemas[table.schema][spell(table.name)];
        const { columns, rows } = await allRows(dump.archive, table);
        const stored = wanted.columns.filter((column) => !column.generated);
        expect(columns.map((column) => spell(column.name)).sort()).toEqual(
          stored.map(({ name }) => name).sort(),
        );
        const places = columns.map((column) =>
          wanted.columns.findIndex(({ name }) => name === spell(column.name)),
        );
        const cells = JSON.stringify(rows.map((row) => row.map(spell)));
        expect(cells, table.qualifiedName).toBe(
          JSON.stringify(wanted.rows.map((row) => places.map((at) => row[at]))),
        );
        if (path === 'archives/pg18-gzip.dump') {
          expect(columns.map(({ type }) => type.replace('public.', ''))).toEqual(
            places.map((at) => wanted.columns[at].type.replace('public.', '')),
          );
        }
      }
      await dump.close();
    },
  );
});
