import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const LONG = 1_000_000;
const numbers = (count: number) => Array.from({ length: count }, (_, at) => at + 1);
const GENERATED_KEYS = `
CREATE TABLE public.codes (n integer, code integer GENERATED ALWAYS AS (n * 2) STORED PRIMARY KEY);
CREATE TABLE public.uses (code integer REFERENCES public.codes);
INSERT INTO public.codes (n) VALUES (1);
INSERT INTO public.uses VALUES (2);
`;

describeWithEditor('moving about in a dump', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('#panel-data');
  const press = (key: string) => view().getByRole('grid').press(key);
  const text = (selector: string) => expect.poll(() => view().locator(selector).first().textContent());
  const active = () => text('[data-active]');
  const button = (name: string) => editor.webview.getByRole('button', { name, exact: true });
  const toast = (text: string) => editor.page.locator('.notification-toast', { hasText: text }).first();

  async function open(file: string) {
    await editor.openFile(file);
    await editor.webview.getByRole('tab', { name: 'Overview' }).waitFor();
  }

  async function show(table: string) {
    await editor.webview.getByRole('tab', { name: 'Data' }).click();
    await view().locator('.table-picker').or(button('Choose a Table…')).click();
    await editor.pick(table);
    await text('.table-picker').toBe(table);
    await text('.rows-count').toMatch(/^[1-9]/);
  }

  async function goToRow(row: number) {
    await view().locator('.go-to-row').fill(String(row));
    await view().locator('.go-to-row').press('Enter');
    await active().toBe(String(row));
  }

  beforeAll(async () => {
    const rows = numbers(LONG).map((n) => `INSERT INTO public.long VALUES (${n});\n`);
    const read = (path: string) => readFileSync(corpusPath(path));
    editor = await Editor.start({
      contents: {
        'long.dump': gzipSync(`CREATE TABLE public.long (n integer);\n${rows.join('')}`, { level: 1 }),
        'keys.dump': GENERATED_KEYS,
        'shop.2026.12.dump': read('wrapped/original/shop-piped.dump'),
        'nightly.dump': read('wrapped/original/shop.dump'),
        'bookshop.dump': readFileSync(SAMPLE),
        'cut.dump': read('damaged/cut-in-data-gzip.dump'),
        'mysql.dump': read('damaged/not-mysql.dump'),
      },
      settings: { 'explorer.autoReveal': false },
      viewport: { width: 1400, height: 1100 },
    });
  });
  afterAll(() => editor?.stop());
  afterEach(async () => {
    await editor.page.keyboard.press('Escape');
    await editor.closeAll();
  });

  it('goes to the very last row, if asked while the rows are being counted', async () => {
    await open('long.dump');
    await show('public.long');
    await press('Control+End');
    await expect
      .poll(() => view().locator('.rows-count').textContent(), { timeout: 90_000 })
      .toBe('1,000,000 rows');
    await active().toBe(String(LONG));
  });

  it('comes back to the row that was left', async () => {
    await open('nightly.dump');
    await show('public.orders');
    await goToRow(100);
    await goToRow(200);
    await button('Back').click();
    await active().toBe('100');

    await press('ArrowDown');
    await editor.treeItem('customers').click();
    await text('.table-picker').toBe('public.customers');
    await button('Back').click();
    await active().toBe('101');
  });

  it('keeps the filter and the row when a column is clicked in the tree', async () => {
    await open('nightly.dump');
    await show('public.orders');
    await press('ArrowRight');
    await active().toBe('8');
    await editor.runCommand('Dumpscope: Filter by This Value');
    await text('.rows-count').toBe('8 matching rows');
    await press('ArrowDown');
    for (const label of ['orders', 'Columns'])
      await editor.treeItem(label).locator('.monaco-tl-twistie').click();
    await editor.treeItem('placed').click();
    await active().toBe('2024-02-11');
    await text('.rows-count').toBe('8 matching rows');
  });

  it('says why a key on a generated column cannot be followed, from either end', async () => {
    await open('keys.dump');
    for (const [table, key] of [
      ['public.uses', 'F12'],
      ['public.codes', 'Shift+F12'],
    ] as const) {
      await show(table);
      await press(key);
      await toast('public.codes.code is generated').waitFor({ timeout: 20_000 });
      await text('.table-picker').toBe(table);
      await editor.runCommand('Notifications: Clear All Notifications');
    }
  });

  it('offers no Try Again where the answer would be the same', async () => {
    await editor.openFile('mysql.dump');
    await button('Open as Text').waitFor();
    expect(await button('Try Again').count()).toBe(0);
  });

  it('keeps the whole name of a repaired dump', async () => {
    await open('shop.2026.12.dump');
    await editor.runCommand('Dumpscope: Repair Dump…');
    await editor.pick('Repair');
    expect(await editor.answerDialog()).toBe(join(editor.folder, 'shop.2026.12-repaired.dump'));
    await toast('Saved').waitFor();
  });

  it('calls a dump salvaged, when a repair has turned into that', async () => {
    await open('cut.dump');
    await editor.runCommand('Dumpscope: Repair Dump…');
    await editor.pick('Repair');
    const repaired = await editor.answerDialog();
    await toast('Repair failed').getByRole('button', { name: 'Salvage What Can Be Read' }).click();
    await editor.page.getByText('Save the Salvaged Dump').waitFor({ timeout: 20_000 });
    const salvaged = await editor.answerDialog();
    await toast('Saved cut-salvaged.dump').waitFor();
    expect([repaired, salvaged].map(existsSync)).toEqual([false, true]);
    await editor.page.locator('.monaco-editor').getByText('Lost:').waitFor();
    await editor.runCommand('View: Revert and Close Editor');
  });

  it('logs no error when the dump behind the tree is swapped', async () => {
    const errors: string[] = [];
    editor.page.on('console', (message) => errors.push(message.text()));
    editor.page.on('pageerror', ({ message }) => errors.push(message));
    await open('nightly.dump');
    await editor.runCommand('View: Keep Editor');
    await show('public.orders');
    for (const [path, table] of [
      ['archives/pg18-gzip-piped.dump', 'many_rows'],
      ['wrapped/original/shop-piped.dump', 'orders'],
      ['../../media/sample/bookshop.dump', 'sales'],
      ['wrapped/original/shop.dump', 'orders'],
    ] as const) {
      copyFileSync(corpusPath(path), join(editor.folder, 'nightly.dump'));
      await editor.webview.getByRole('tab', { name: 'Overview' }).click();
      await editor.webview.locator('#panel-overview').getByText(table).first().click();
    }
    await open('shop.2026.12.dump');
    await show('public.products');
    for (let turn = 0; turn < 6; turn++)
      await editor.page
        .locator('.part.editor .tab')
        .nth(turn % 2)
        .click();
    await editor.closeAll();
    await open('cut.dump');
    await editor.treeItem('customers').waitFor();
    expect(errors.filter((text) => /tree/i.test(text))).toEqual([]);
  });

  it('counts all matches of a search, and offers what it left out', async () => {
    const search = editor.webview.locator('#panel-search');
    const status = () => expect.poll(() => search.locator('.search-status [role=status]').textContent());
    async function searchFor(wanted: string) {
      await search.getByRole('textbox').fill(wanted);
      await search.getByRole('textbox').press('Enter');
    }
    await open('bookshop.dump');
    await editor.webview.getByRole('tab', { name: 'Search' }).click();

    await searchFor('delivered\t');
    await status().toBe('No matches.');
    await button('Search Without It').click();
    await status().toBe('15,379 cells in 1 table, and 1 definition.');
    await button('Export All Matches…').click();
    const path = await editor.answerDialog();
    await toast('Saved matches.csv').waitFor();
    expect(readFileSync(path, 'utf8').match(/^,sales.orders,status,\d+,delivered/gm)).toHaveLength(15_379);

    await searchFor('12 years late');
    await search.getByText('Text inside bytea values and large objects was not searched.').waitFor();
    await button('Search Them Too').click();
    await search.getByText('OID 20002').click();
    await editor.webview.locator('#panel-largeObjects').getByText('12 years late').waitFor();
  });
});
