import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { corpusPath, expectedRows } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample/bookshop.dump');
const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

describeWithEditor('the Data view', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('#panel-data');
  const press = (key: string) => view().getByRole('grid').press(key);
  const button = (name: string) => view().getByRole('button', { name, exact: true });
  const text = (selector: string) => expect.poll(() => view().locator(selector).first().textContent());
  const active = () => text('[data-active]');
  /** Both count from 1. */
  const cell = (row: number, column: number) =>
    view().locator(`[aria-rowindex="${row + 1}"] [aria-colindex="${column + 1}"]`);

  async function open(file: string, database: string) {
    await editor.openFile(file);
    await editor.webview.getByRole('heading', { level: 1, name: database, exact: true }).waitFor();
    await editor.webview.getByRole('tab', { name: 'Data' }).click();
  }

  async function show(table: string) {
    await view().locator('.table-picker').or(button('Choose a Table…')).click();
    await editor.pick(table);
    await text('.table-picker').toBe(table);
    await text('.rows-count').toMatch(/(rows?|readable)$/);
  }

  async function expectAccessible() {
    await view().evaluate((_, source) => void (0, eval)(source), AXE);
    const violations = await view().evaluate(async (panel) => (await globalThis.axe.run(panel)).violations);
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual(
      [],
    );
  }

  beforeAll(async () => {
    const files = [
      SAMPLE,
      corpusPath('archives/pg18-gzip.dump'),
      corpusPath('damaged/cut-in-data-none.dump'),
    ];
    editor = await Editor.start({ files });
    await open('bookshop.dump', 'bookshop');
  });
  afterAll(() => editor?.stop());

  it('moves through a table by keys and by row number', async () => {
    await show('sales.orders');
    await text('.rows-count').toBe('16,000 rows');
    await text('.status-origin').toMatch(/^chunks? .* · bytes [\d,]+–[\d,]+$/);
    await press('Control+End');
    await active().toBe('16000');
    await press('Control+g');
    await editor.page.keyboard.type('12,345\n');
    await active().toBe('12345');
    await expectAccessible();
  });

  it('copies a range, and hides and shows a column', async () => {
    await cell(12345, 1).click();
    await press('Shift+ArrowDown');
    await press('Control+c');
    await expect.poll(() => editor.clipboard()).toBe('12345\n12346\n');
    await editor.contextMenu(cell(12345, 1), 'Copy As', 'INSERT');
    await expect.poll(() => editor.clipboard()).toContain('INSERT INTO sales.orders (id)');

    await editor.contextMenu(cell(12345, 1), 'Hide Column');
    await text('.grid-name').toBe('customer_id');
    await button('Show 1 hidden column').click();
    await text('.grid-name').toBe('id');
  });

  it('finds a value far from the screen', async () => {
    await show('sales.customers');
    await press('Control+End');
    await press('ArrowRight');
    await press('ArrowRight');
    await active().toContain('@');
    const email = (await view().locator('[data-active]').textContent())!;
    await press('Control+Home');
    await press('Control+f');
    await view().getByRole('textbox', { name: 'Find' }).fill(email.toUpperCase());
    await editor.page.keyboard.press('Enter');
    await text('.found[data-active]').toBe(email);
    await button('Match Case').click();
    await button('Next Match (Enter)').click();
    await text('.find-none').toBe('No results');
    await editor.page.keyboard.press('Escape');
  });

  it('filters, and exports the rows that pass', async () => {
    await show('sales.orders');
    await cell(1, 1).click();
    await button('Add Filter').click();
    await view().getByLabel('Operator').selectOption('>');
    await view().getByLabel('Value to compare with').fill('15997');
    await expectAccessible();
    await button('Apply').click();
    await text('.rows-count').toBe('3 matching rows');
    await editor.contextMenu(cell(2, 1), 'Filter by This Value');
    await text('.rows-count').toBe('1 matching row');
    await text('[role=rowheader]').toBe('15999');

    const path = join(editor.folder, 'order.jsonl');
    await button('Export Rows…').click();
    await editor.pick('JSON Lines');
    await editor.answerDialog(path);
    await expect.poll(() => existsSync(path) && JSON.parse(readFileSync(path, 'utf8')).id).toBe(15999);
  });

  it('follows a composite key both ways, and comes back', async () => {
    await show('sales.returns');
    const key = [await cell(3, 2).textContent(), await cell(3, 3).textContent()];
    await editor.contextMenu(cell(3, 2), 'Go to Referenced Row');
    await text('.table-picker').toBe('sales.order_lines');
    await text('.rows-count').toBe('1 matching row');
    await expect
      .poll(async () => [await cell(1, 1).textContent(), await cell(1, 2).textContent()])
      .toEqual(key);
    await press('Shift+F12');
    await text('.table-picker').toBe('sales.returns');
    await text('.rows-count').toBe('1 matching row');
    await text('[role=rowheader]').toBe('3');

    const back = editor.webview.getByRole('button', { name: 'Back', exact: true });
    await back.click();
    await text('.table-picker').toBe('sales.order_lines');
    await back.click();
    await text('.rows-count').toMatch(/\d rows$/);
    await text('[aria-rowindex="4"] [data-active]').toBe(key[0]);
  });

  it("shows a picture in the value pane, and a parent with its children's rows", async () => {
    await show('catalog.books');
    await press('Control+f');
    await view().getByRole('textbox', { name: 'Find' }).fill('\\x89504e47');
    await editor.page.keyboard.press('Enter');
    await view().locator('.found[data-active]').dblclick();
    await expect
      .poll(() =>
        view()
          .locator('.value-content img')
          .evaluate((image) => image['naturalWidth']),
      )
      .toBeGreaterThan(0);
    await button('Hex').click();
    await text('.hex-dump').toContain('89 50 4e 47');
    await expectAccessible();

    await show('sales.payments');
    await text('.banner').toContain('3 partitions');
    await text('.status-origin').toContain('sales.payments_2024');
  });

  it('exports the tables of a schema from the tree into a folder', async () => {
    const folder = join(editor.folder, 'exported');
    mkdirSync(folder);
    await show('catalog.authors');
    await editor.treeItem('authors').click();
    await editor.page.keyboard.press('Home');
    await editor.contextMenu(editor.treeItem('catalog'), 'Export Rows…');
    await editor.pick('CSV for Excel');
    await editor.answerDialog(`${folder}/`);
    await editor.page.locator('.notification-list-item', { hasText: 'Exported 6 tables' }).waitFor();
    expect(readdirSync(folder)).toHaveLength(6);
    expect(readFileSync(join(folder, 'catalog.genres.csv'), 'utf8')).toMatch(/^\ufeffid,parent_id,/);
  });

  it('shows exact values, and names and cells as text', async () => {
    await open('pg18-gzip.dump', 'kitchen');
    await show('public.numbers');
    await expect.poll(() => cell(1, 2).textContent()).toBe('9007199254740993');

    await show('public.texts');
    const bodies = expectedRows('kitchen').schemas.public.texts.rows.map((row) => row[1]);
    const drawn = (body: string | null) => cell(bodies.indexOf(body) + 1, 2).innerHTML();
    await expect.poll(() => drawn(null)).toBe('<span class="no-text null">NULL</span>');
    expect([await drawn(''), await drawn('\\N')]).toEqual(['<span class="no-text">empty</span>', '\\N']);

    await show('Odd Names.<img src=x onerror=alert(1)>');
    await text('.grid-name').toBe('<i>id</i>');
    expect(await view().locator('img, i').count()).toBe(0);
  });

  it('shows the rows of a partial table, and where they stop', async () => {
    await open('cut-in-data-none.dump', 'shop');
    await show('public.orders');
    await text('.banner').toMatch(/The data stops after \d+ rows\..*byte \d+/);
    await active().toBe('1');
  });
});
