import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Catalog } from '../../src/core/catalog/catalog.ts';
import { identityForm } from '../../src/core/rows/equality.ts';
import { lineCount } from '../../src/core/features/diff/changes.ts';
import { RowComparer } from '../../src/core/features/diff/row-comparer.ts';
import { testHost } from './host.ts';

test.each([
  ['timestamptz', '2024-03-01 01:30:00.25+05:30', '2024-02-29 20:00:00.25+00', true],
  ['timestamptz', '0001-12-31 23:00:00-03:30:52 BC', '0001-01-01 02:30:52+00', true],
  ['timestamptz', '294276-12-31 23:00:00+01', '294276-12-31 22:00:00+00', true],
  ['timestamptz', '2024-01-01 00:00:00+00:30', '2024-01-01 00:00:00+00', false],
  ['timestamptz[]', '{"2024-01-01 01:00:00+01",NULL}', '{"2024-01-01 00:00:00+00",NULL}', true],
  ['real', '0.100000001', '0.1', true],
  ['real', '0.10000001', '0.1', false],
  ['double precision', '0.100000000000000006', '0.1', true],
  ['double precision', '-0', '0', false],
  ['bytea', 'a\\\\000\\\\\\\\x', '\\\\x61005c78', true],
  ['bytea', '', '\\N', false],
])('%s: %s beside %s', (type, a, b, equal) => {
  const canonical = identityForm({ catalog: new Catalog({ entries: [] }), type, scope: { schema: '' } })!;
  expect(canonical(a) === canonical(b)).toBe(equal);
});

const hosts = [testHost(), testHost(500)];

test('in memory and on the disk, the changes are the difference of two multisets', async () => {
  const row = fc.tuple(
    fc.constantFrom('1', '2', '10', '-3', '\\N', 'x', ''),
    fc.constantFrom('', 'é', '\\N', 'long'.repeat(90)),
  );
  const rows = fc.array(
    row.map((fields) => fields.join('\t')),
    { maxLength: 20 },
  );
  const without = (all, gone) =>
    gone.reduce((left, line) => left.toSpliced(left.indexOf(line), +left.includes(line)), all);
  await fc.assert(
    fc.asyncProperty(
      rows,
      rows,
      rows,
      fc.integer({ min: 1, max: 9 }),
      fc.boolean(),
      async (shared, a, b, step, keyed) => {
        const lines = { old: [...shared, ...a, ...shared], new: [...shared, ...shared, ...b] };
        const plan = {
          subject: { kind: 'table', schema: '', name: 't' },
          normalizers: [undefined, undefined],
          key: keyed ? [0] : [],
          *read(age) {
            for (let at = 0, size = age === 'old' ? step : 7; at < lines[age].length; at += size) {
              const batch = lines[age].slice(at, at + size);
              yield { bytes: Buffer.from(`${batch.join('\n')}\n`), count: batch.length };
            }
          },
        };
        const results = [];
        for (const host of hosts) {
          const { changes } = await new RowComparer(host, {}, undefined).compare(plan);
          results.push(
            (await changes.lines(0, lineCount(changes))).map(({ kind, fields }) => [kind, fields.join('\t')]),
          );
        }
        const of = (...kinds) =>
          results[0].flatMap(([kind, line]) => (kinds.includes(kind) ? line : [])).sort();
        expect(of('old', 'removed')).toEqual(without(a, b).sort());
        expect(of('new', 'added')).toEqual(without(b, a).sort());
        expect(results[1].toSorted()).toEqual(results[0].toSorted());
      },
    ),
    { seed: 8, numRuns: 30 },
  );
}, 120_000);
