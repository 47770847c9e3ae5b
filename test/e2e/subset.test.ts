import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample/bookshop.dump');
const COMMAND = 'Extract Related Rows…';

describeWithEditor('Extract Related Rows', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('#panel-data');
  const widget = () => editor.page.locator('.quick-input-widget');
  const prompt = () => expect.poll(() => widget().innerText());
  const choose = (label: string) => widget().locator('.monaco-list-row', { hasText: label }).first().click();
  const copied = () => expect.poll(() => editor.clipboard());
  /** Both count from 1. */
  const cell = (row: number, column: number) =>
    view().locator(`[aria-rowindex="${row + 1}"] [aria-colindex="${column + 1}"]`);

  async function customers() {
    await editor.runCommand('Notifications: Clear All Notifications');
    return editor.treeItem('customers');
  }

  beforeAll(async () => {
    editor = await Editor.start({ files: [SAMPLE] });
    await editor.openFile('bookshop.dump');
    await editor.webview.getByRole('heading', { level: 1, name: 'bookshop', exact: true }).waitFor();
    await editor.runCommand('Dumpscope: Go to Object');
    await editor.pick('customers', 'sales.customers');
    await cell(1, 1).waitFor();
  });
  afterAll(() => editor?.stop());

  it('shows the counts for the selected rows, and copies the data', async () => {
    await cell(2, 2).click();
    await view().getByRole('grid').press('Shift+ArrowDown');
    await editor.contextMenu(cell(2, 2), COMMAND);
    await prompt().toMatch(/sales\.customers\s*2 rows · chosen/);
    await prompt().toMatch(/sales\.orders\s*\d+ rows · referring/);
    await prompt().toMatch(/catalog\.books\s*\d+ rows · needed/);
    await choose('catalog.books');
    await choose('Data Only');
    await choose('Copy to the Clipboard');
    await copied().toMatch(
      /^BEGIN;.*INTO sales\.customers [^\n]*\n {2}\(2, [^\n]*\n {2}\(3, [^\n]*\nON CONFLICT/s,
    );
    await editor.page.getByText('sets off trigger order_lines_total').first().waitFor();
  });

  it('takes the row that is selected in a sorted grid', async () => {
    await customers();
    await editor.contextMenu(cell(1, 1), 'Sort Descending');
    await expect.poll(async () => Number(await cell(1, 1).textContent())).toBeGreaterThan(100);
    const id = await cell(1, 1).textContent();
    await cell(1, 1).click();
    await editor.contextMenu(cell(1, 1), COMMAND);
    await choose('Data Only');
    await choose('Copy to the Clipboard');
    await copied().toMatch(new RegExp(`INTO sales\\.customers [^\\n]*\\n {2}\\(${id}, `));
    await editor.contextMenu(cell(1, 1), 'Clear Sort');
    await expect.poll(() => cell(1, 1).textContent()).toBe('1');
  });

  it('starts from all rows that pass a filter, and saves a file', async () => {
    await customers();
    await editor.contextMenu(cell(1, 5), 'Filter by This Value');
    await expect.poll(() => view().locator('.rows-count').textContent()).toMatch(/matching rows$/);
    const matching = (await view().locator('.rows-count').textContent()).split(' ')[0];
    await view().getByRole('button', { name: COMMAND }).click();
    await choose('All Matching Rows');
    await prompt().toMatch(new RegExp(`sales\\.customers\\s*${matching} rows · chosen`));
    await choose('With Schema');
    await choose('Save to a File');
    const path = join(editor.folder, 'related.sql');
    await editor.answerDialog(path);
    await expect.poll(() => existsSync(path)).toBe(true);
    expect(readFileSync(path, 'utf8')).toMatch(/CREATE TABLE sales\.customers.*orders_customer_id_fkey/s);
  });

  it('lets Extract SQL name the keys that it would leave out, and bring their tables', async () => {
    await customers();
    await editor.contextMenu(editor.treeItem('orders'), 'Extract SQL…');
    await choose('Loads into an empty database');
    await prompt().toMatch(/Leave Out 1 Foreign Key\s*orders_customer_id_fkey of sales\.orders/);
    await choose('Bring 1 Referenced Table');
    await choose('Copy to the Clipboard');
    await copied().toMatch(/COPY sales\.customers.*orders_customer_id_fkey/s);
  });

  it('asks for a condition in the tree, and says when it is wrong or matches nothing', async () => {
    await editor.contextMenu(await customers(), COMMAND);
    await prompt().toContain('of sales.customers');
    await editor.answer('id = seven');
    await prompt().toContain('"seven" is not a value of id');
    await editor.answer('id = -1');
    await editor.page.getByText('No row matches').first().waitFor();

    await editor.contextMenu(await customers(), COMMAND);
    await prompt().toContain('of sales.customers');
    await editor.answer('id = 7');
    await prompt().toMatch(/sales\.customers\s*1 row · chosen/);
    await choose('Data Only');
    await choose('Open in an Editor');
    await editor.page.locator('.view-lines').getByText('client_encoding').first().waitFor();
  });
});
