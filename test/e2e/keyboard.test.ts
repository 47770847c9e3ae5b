import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const [DUMP, NEXT_DAY] = ['bookshop.dump', 'bookshop-next-day.dump'];

// Nothing here clicks, or moves the focus for the product: each key goes wherever the last step left it.
describeWithEditor('the main jobs by keyboard alone, in Restricted Mode', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('.panel:not([inert])');
  const shown = (selector: string) => expect.poll(() => view().locator(selector).first().textContent());
  const press = async (...keys: string[]) => {
    for (const key of keys) await editor.page.keyboard.press(key);
  };
  const type = (text: string) => editor.page.keyboard.insertText(text);
  const focusIsOn = (label: string) => view().locator(`[aria-label^="${label}"]:focus`).waitFor();
  const run = (title: string) => editor.typeCommand(`Dumpscope: ${title}`);
  const question = (hint: string) =>
    editor.page.locator(`.quick-input-box input[aria-label*="${hint}"]:focus`).waitFor();

  async function choose(hint: string, typed: string, label = typed) {
    await question(hint);
    await type(typed);
    await expect
      .poll(() => editor.page.locator('.quick-input-list .monaco-list-row').first().innerText())
      .toContain(label);
    await editor.page.locator('.quick-input-list .focused', { hasText: label }).waitFor();
    await press('Enter');
  }

  async function saveAsSuggested(name: string) {
    const path = join(editor.folder, name);
    await editor.page.locator('.quick-input-box input:focus').waitFor();
    expect(await editor.answerDialog()).toBe(path);
    await expect.poll(() => existsSync(path)).toBe(true);
    return path;
  }

  beforeAll(async () => {
    const files = [DUMP, NEXT_DAY].map((name) => join(ROOT, 'media/sample', name));
    editor = await Editor.start({ files, restricted: true });
  });
  afterAll(() => editor?.stop());

  it('opens a dump, and a table by name', async () => {
    await run('Open Dump…');
    await editor.page.locator('.quick-input-list', { hasText: NEXT_DAY }).waitFor();
    await press('ControlOrMeta+A');
    await type(join(editor.folder, DUMP));
    await editor.page.locator('.quick-input-list .focused', { hasText: DUMP }).waitFor();
    await press('Enter');
    await focusIsOn('Tables');
    await press('ControlOrMeta+Shift+O');
    await choose('Go to Object', 'sales.orders', 'orders');
    await focusIsOn('Rows of sales.orders');
    await shown('.rows-count').toBe('16,000 rows');
  });

  it('opens the menu of a cell at that cell', async () => {
    await press('ArrowRight', 'Shift+F10');
    const menu = editor.page.locator('.monaco-menu');
    await menu.getByText('Go to Referenced Row').waitFor();
    const cell = await view().locator('[data-active]').boundingBox();
    expect(Math.abs((await menu.boundingBox()).x - cell.x)).toBeLessThan(10);
    await press('Escape');
    await focusIsOn('Rows of sales.orders');
  });

  it('filters, sorts and profiles', async () => {
    await run('Filter Column…');
    await focusIsOn('Value to compare with');
    await type('7');
    await press('Enter');
    await shown('.rows-count').toMatch(/^\d+ matching rows$/);
    await focusIsOn('Rows of sales.orders');
    await run('Sort Descending');
    await shown('[aria-sort=descending]').toContain('customer_id');
    await run('Profile Column');
    await shown('.profile-pane dl').toContain('Distinct1Minimum7Maximum7');
    await focusIsOn('Rows of sales.orders');
    await press('Tab');
    await focusIsOn('Close Column Profile');
    await press('Escape');
    await view().locator('.profile-pane').waitFor({ state: 'detached' });
    await focusIsOn('Rows of sales.orders');
  });

  it('exports the rows', async () => {
    await run('Export Rows…');
    await choose('Export', 'JSON Lines');
    const lines = readFileSync(await saveAsSuggested('sales.orders.jsonl'), 'utf8')
      .trim()
      .split('\n');
    expect(new Set(lines.map((line) => Number(JSON.parse(line).customer_id)))).toEqual(new Set([7]));
  });

  it('follows a key, and extracts the related rows', async () => {
    await focusIsOn('Rows of sales.orders');
    await press('F12');
    await focusIsOn('Rows of sales.customers');
    await shown('.rows-count').toBe('1 matching row');
    await run('Extract Related Rows…');
    await choose('Which form', 'Data Only');
    await choose('Where should it go', 'Copy to the Clipboard');
    await expect.poll(() => editor.clipboard()).toMatch(/INTO sales\.customers [^\n]*\n {2}\(7, /);
  });

  it('extracts the SQL of the object on show', async () => {
    await run('Extract SQL…');
    await choose('Extract SQL of sales.customers', 'Definition and Data');
    await choose('Where should it go', 'Copy to the Clipboard');
    await expect
      .poll(() => editor.clipboard())
      .toMatch(/CREATE TABLE sales\.customers.*COPY sales\.customers/s);
  });

  it('goes on in the tree from the object on show', async () => {
    await run('Reveal in Dump Contents');
    await editor.page.locator('.monaco-list:focus .focused', { hasText: 'customers' }).waitFor();
    await press('Shift+F10');
    await editor.page.locator('.monaco-menu').getByText('Extract Related Rows…').waitFor();
    await press('Escape');
  });

  it('searches, and goes to a match', async () => {
    await run('Search Dump');
    await focusIsOn('Search the dump');
    await type('An Archivist');
    await press('Enter');
    await shown('[role=status]').toMatch(/ in 1 table\.$/);
    await press('ArrowDown', 'End');
    await shown('[aria-selected=true]').toContain('An Archivist');
    await press('Enter');
    await focusIsOn('Rows of catalog.books');
    await shown('[data-active]').toContain('An Archivist');
  });

  it('queries, and steps to the next view', async () => {
    await run('Query Dump');
    await focusIsOn('SQL query');
    await shown('.cm-content').toContain('catalog.books');
    await press('ControlOrMeta+A');
    await type('SELECT count(*) FROM sales.orders');
    await shown('.cm-content').toBe('SELECT count(*) FROM sales.orders');
    await press('Control+Enter');
    await shown('[role=gridcell]').toBe('16000');
    await press('Control+Alt+PageDown');
    await focusIsOn('Diagram');
  });

  it('verifies, measures and repairs', async () => {
    await run('Verify Dump');
    await shown('.verdict h2').toBe('Sound');
    await run('Show Block Statistics');
    await shown('[aria-label=Findings]').toContain('no data offsets');
    await run('Repair Dump…');
    await question('Repair Dump');
    await press('Enter');
    await saveAsSuggested('bookshop-repaired.dump');
    await editor.page.getByText('Filled in the data offsets').first().waitFor();
  });

  it('compares', async () => {
    await run('Compare Dump With…');
    await choose('The earlier dump', NEXT_DAY);
    await shown('.compare-status [role=status]').toContain('rows differ in 6 tables');
    await focusIsOn('Differences');
    // Past a table that is only partly compared.
    await press('ArrowDown');
    await press('ArrowDown');
    await shown('.compare-rows .toolbar').toContain('catalog.reviews');
  });
});
