import { expect, onTestFinished, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { layOut } from '../../src/core/features/diagram/layout.ts';
import { toMermaid } from '../../src/core/features/diagram/mermaid.ts';
import { MAX_TABLES, selectNeighbours, selectSchema } from '../../src/core/features/diagram/select.ts';
import { toSvg } from '../../src/core/features/diagram/svg.ts';
import { openPath } from '../../src/node/open.ts';
import { corpusPath } from '../support/corpus.ts';
import { SAMPLE, temporaryFile } from './dumps.ts';

async function tablesOf(path) {
  const dump = await openPath(path, { cache: false });
  onTestFinished(() => dump.close());
  await dump.archive.load();
  return catalogOf(dump.archive).tables;
}

const KITCHEN = corpusPath('archives/pg18-gzip.dump');
const inside = (box, x, y) => x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height;

test.each([SAMPLE, KITCHEN])('no box overlaps another, and no link crosses one', async (path) => {
  const { boxes, links, width, height } = await layOut(selectSchema(await tablesOf(path)));
  for (const a of boxes) {
    const overlaps = (b) =>
      a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    expect(boxes.filter(overlaps)).toEqual([a]);
    expect(a.x >= 0 && a.y >= 0 && a.x + a.width <= width && a.y + a.height <= height).toBe(true);
  }
  const levelRuns = links.flatMap(({ path }) => [...path.matchAll(/([\d.]+) ([\d.]+)H([\d.]+)/g)]);
  expect(levelRuns.length).toBeGreaterThan(1);
  for (const [, from, y, to] of levelRuns)
    expect(boxes.filter((box) => inside(box, (+from + +to) / 2, +y))).toEqual([]);
});

test('a link starts at its column, in cycles and self-references too', async () => {
  const people = (await tablesOf(KITCHEN)).find((table) => table.qualifiedName === 'app.people');
  const { boxes, links } = await layOut(selectNeighbours(people, 1), { keysOnly: true });
  expect(links.map(({ description }) => description).sort()).toEqual([
    'app.people (boss_id) refers to app.people (id)',
    'app.people (team_id) refers to app.teams (id)',
    'app.teams (lead_id) refers to app.people (id)',
  ]);
  for (const { from, columns, path } of links) {
    const box = boxes.find(({ id }) => id === from);
    const line = box.lines.find(({ column }) => column?.name === columns[0]);
    expect(path).toMatch(new RegExp(`^M(${box.x}|${box.x + box.width}) ${box.y + line.y}C`));
  }
});

test('depth widens the neighbourhood, and the bound keeps the nearest', async () => {
  const spokes = Array.from({ length: 200 }, (_, at) => `CREATE TABLE s${at} (hub int REFERENCES hub (id));`);
  const sql = ['CREATE TABLE hub (id int PRIMARY KEY);', ...spokes].join('\n');
  const [hub, ...others] = await tablesOf(temporaryFile(sql));
  const last = others.at(-1);
  expect(selectNeighbours(last, 1)).toMatchObject({ tables: { length: 2 }, leftOut: 0 });
  const { tables, keys, leftOut } = selectNeighbours(last, 2);
  expect(tables.slice(0, 2).map(({ name }) => name)).toEqual([last.name, hub.name]);
  expect([tables.length, keys.length, leftOut]).toEqual([MAX_TABLES, MAX_TABLES - 1, 201 - MAX_TABLES]);
});

test('odd names stay text in SVG and in Mermaid', async () => {
  const odd = (await tablesOf(KITCHEN)).filter((table) => table.schema === 'Odd Names');
  const diagram = await layOut(selectSchema(odd));

  const svg = toSvg(diagram);
  const elements = new Set([...svg.matchAll(/<(\w+)/g)].map(([, name]) => name));
  expect([...elements].sort()).toEqual(['g', 'marker', 'path', 'rect', 'svg', 'text', 'title']);
  expect(svg).toContain('&#60;img src=x onerror=alert(1)&#62;');

  const quoted = String.raw`"(?:[\p{L}\p{N}._]|#\d+;)*"`;
  const word = String.raw`[A-Za-z_][\w()[\]]*`;
  const line = new RegExp(
    String.raw`^(erDiagram|  t\d+\[${quoted}\] \{|    ${word} ${word}( ${quoted})?|  \}|)$`,
    'u',
  );
  const lines = toMermaid(diagram).split('\n');
  expect(lines.filter((text) => !line.test(text))).toEqual([]);
  expect(lines.filter((text) => text.endsWith('{'))).toHaveLength(odd.length);
});

test('Mermaid says how many rows a key joins', async () => {
  const tables = await tablesOf(corpusPath('wrapped/original/shop.dump'));
  const [customers, orders] = ['customers', 'orders'].map(
    (name) => tables.find((table) => table.name === name).id,
  );
  const mermaid = toMermaid(await layOut(selectSchema(tables)));
  expect(mermaid).toContain(`t${orders} }o--|| t${customers} : "customer_id"`);
  expect(mermaid).toContain('integer customer_id FK');
});
