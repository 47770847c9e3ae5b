import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { readParquet } from '../query/support.ts';
import { accessibilityProblems } from '../support/accessibility.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample/bookshop.dump');

describeWithEditor('querying and sorting', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('.panel:not([inert])');
  const input = () => view().getByRole('textbox', { name: 'SQL query' });
  const button = (name: string) => view().getByRole('button', { name, exact: true });
  const text = (selector: string) => expect.poll(() => view().locator(selector).first().textContent());
  /** Both count from 1. */
  const cell = (row: number, column: number) =>
    text(`[aria-rowindex="${row + 1}"] [aria-colindex="${column + 1}"]`);
  const sortBy = (name: string) => view().getByTitle(`Sort by ${name}`, { exact: true }).click();
  const tab = (name: string) => editor.webview.getByRole('tab', { name }).click();
  const expectAccessible = async () => expect(await accessibilityProblems(editor.webview)).toEqual([]);

  async function run(sql: string) {
    await input().fill(sql);
    await input().press('Control+Enter');
  }

  beforeAll(async () => {
    editor = await Editor.start({
      files: [SAMPLE],
      settings: { 'dumpscope.query.memoryLimit': 300 },
    });
    await editor.openFile('bookshop.dump');
    await tab('Query');
  });
  afterAll(() => editor?.stop());

  it('completes tables and columns', async () => {
    const limit = view().getByRole('button', { name: /^Memory Limit/ });
    expect(await limit.getAttribute('aria-label')).toBe('Memory Limit: 300 MiB');
    await input().pressSequentially('SELECT 1 FROM sales.orde');
    await view().getByRole('option', { name: 'orders', exact: true }).click();
    await input().pressSequentially(' WHERE custo');
    await view()
      .getByRole('option', { name: /^customer_id/ })
      .waitFor();
    await view()
      .getByRole('option', { name: /^customer_id/ })
      .click();
    await text('.cm-line').toBe('SELECT 1 FROM sales.orders WHERE customer_id');
    await text('.sql-keyword').toBe('SELECT');
    await expectAccessible();
  });

  it('shows a result in the grid, and sorts, copies and exports it', async () => {
    await run(
      "SELECT id % 3 AS rest, count(*), 'x' AS mark -- by thirds\nFROM sales.orders\nGROUP BY 1 ORDER BY 1",
    );
    await text('.rows-count').toBe('3 rows');
    await cell(2, 2).toBe('5334');
    await sortBy('count');
    await cell(3, 2).toBe('5334');
    await view().getByRole('grid').press('Control+a');
    await view().getByRole('grid').press('Control+c');
    await expect.poll(() => editor.clipboard()).toBe('0\t5333\tx\n2\t5333\tx\n1\t5334\tx\n');
    await expectAccessible();

    const path = join(editor.folder, 'thirds.parquet');
    await button('Export Rows…').click();
    await editor.pick('Parquet');
    await editor.answerDialog(path);
    await expect.poll(() => existsSync(path)).toBe(true);
    expect((await readParquet(readFileSync(path))).map(({ count }) => count)).toEqual([5333n, 5333n, 5334n]);
  });

  it('names the engine of a result, and lets it and the time zone be chosen', async () => {
    const sql = "SELECT avg(id), timestamptz '2024-01-01 00:00Z' AS at FROM catalog.genres WHERE id < 3";
    await run(sql);
    await cell(1, 1).toBe('1.5000000000000000');
    await text('.query-result-title').toContain('PostgreSQL');
    await text('.query-notices').toContain('Times are in UTC');
    await view().getByLabel('Time zone').fill('Asia/Tokyo');
    await view().getByLabel('Engine').selectOption('DuckDB');
    await run(sql);
    await text('.query-result-title').toContain('DuckDB');
    await cell(1, 2).toBe('2024-01-01 09:00:00+09');
    await view().getByLabel('Engine').selectOption('Auto');
    await expectAccessible();
  });

  it('serves the dump to a client, until the status bar stops it', async () => {
    await editor.runCommand('Serve Dump');
    await editor.page.getByRole('button', { name: 'Copy URL' }).click();
    await expect.poll(() => editor.clipboard()).toMatch(/^postgresql:/);
    const client = new pg.Client(await editor.clipboard());
    const dropped = once(client, 'error');
    client.on('error', () => undefined);
    await client.connect();
    expect((await client.query('SELECT count(*) FROM sales.orders WHERE id > $1', [1])).rows).toEqual([
      { count: '15999' },
    ]);
    const item = editor.page.locator('.statusbar-item', { hasText: 'bookshop.dump on 127.0.0.1' });
    await item.click();
    await editor.pick('Stop');
    await dropped;
    await item.waitFor({ state: 'detached' });
  });

  it('marks an error where it is', async () => {
    await run('SELECT id,\n  nope FROM sales.orders');
    await text('.cm-lintRange-error').toBe('nope');
    await button('Line 2, column 3').waitFor();
    await expectAccessible();
  });

  it('stops a query, and recalls an earlier one', async () => {
    await run('SELECT sum(a.range * b.range) FROM range(1000000000) a, range(1000000000) b');
    await button('Stop').click();
    await text('.banner').toContain('stopped');
    await button('Query History…').click();
    await editor.pick('by thirds');
    await text('.cm-line').toContain('AS rest');
    await button('Run').click();
    await cell(2, 2).toBe('5334');
  });

  it('sorts a table by its header, and profiles a column', async () => {
    await tab('Data');
    await button('Choose a Table…').click();
    await editor.pick('sales.orders');
    await sortBy('id');
    await text('[aria-sort="ascending"]').toContain('id');
    await sortBy('id');
    await cell(1, 1).toBe('16000');
    await cell(1, 0).toBe('16000');
    await button('Column Profile').click();
    await text('.profile-pane dl').toMatch(/Distinct16,000Minimum1Maximum16000/);
    await expectAccessible();
    await button('Clear Sort').click();
    await cell(1, 1).toBe('1');
  });
});
