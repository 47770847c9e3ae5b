import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { accessibilityProblems } from '../support/accessibility.ts';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';
import { SAMPLE, withPassword } from '../views/dumps.ts';

const ODD_NAME = '<img src=x onerror=alert(1)>';

describeWithEditor('the views', () => {
  let editor: Editor;
  const panel = () => editor.webview.getByRole('tabpanel');
  const row = (text: string | RegExp) => panel().getByRole('row').filter({ hasText: text });
  const button = (name: string | RegExp) => panel().getByRole('button', { name, exact: true });
  const eventually = <T>(read: () => T | Promise<T>) => expect.poll(read, { timeout: 20_000, interval: 250 });
  const currentTab = () => editor.webview.getByRole('tab', { selected: true }).innerText();
  const openTab = (name: string) => editor.webview.getByRole('tab', { name }).click();
  const focused = () => editor.webview.locator(':focus').getAttribute('aria-label');
  const expectAccessible = async () => expect(await accessibilityProblems(editor.webview)).toEqual([]);

  async function open(file: string) {
    await editor.closeAll();
    await editor.openFile(file);
    await panel().getByRole('grid', { name: 'Tables' }).waitFor();
  }

  async function search(text: string) {
    await panel().getByRole('textbox').fill(text);
    await panel().getByRole('textbox').press('Enter');
  }

  /** Accepts the name that the save dialog suggests. */
  async function savedAs(name: string) {
    const path = await editor.answerDialog();
    expect(path).toBe(join(editor.folder, name));
    await eventually(() => existsSync(path)).toBe(true);
    return readFileSync(path);
  }

  beforeAll(async () => {
    const corpus = ['archives/pg18-gzip.dump', 'damaged/flip-gzip.dump'].map((path) => corpusPath(path));
    editor = await Editor.start({
      files: [SAMPLE, ...corpus],
      contents: { 'cluster.dump': withPassword('md5c0ffee') },
    });
    await open('bookshop.dump');
  });
  afterAll(() => editor?.stop());

  test('the overview counts rows, sorts, copies the restore command and opens a table', async () => {
    await row('order_lines').getByText('41,040').waitFor();
    await row(/rows are in \d+ partitions/).waitFor();
    await expectAccessible();
    await button('Copy Restore Command').click();
    await eventually(() => editor.clipboard()).toMatch(/^pg_restore .*bookshop\.dump/);

    await button('Rows').click();
    await eventually(() => panel().getByRole('row').nth(1).innerText()).toContain('order_lines');
    await panel().getByRole('textbox', { name: 'Filter tables' }).fill('sales.orders');
    await eventually(() => panel().getByRole('row').count()).toBe(2);
    await panel().getByRole('grid').press('ArrowDown');
    await panel().getByRole('grid').press('Enter');
    await eventually(currentTab).toBe('Data');
    await eventually(focused).toBe('Rows of sales.orders');
  });

  test('the definition is highlighted and links to what belongs to the table', async () => {
    await openTab('Definition');
    await panel().locator('.sql-keyword', { hasText: 'CREATE' }).first().waitFor();
    expect(await panel().locator('pre').first().innerText()).toContain('CREATE TABLE sales.orders (');
    await expectAccessible();
    await button(/orders_pkey/).click();
    await panel()
      .getByRole('list', { name: 'Depends on' })
      .getByRole('button', { name: 'sales.orders' })
      .click();
    await panel().getByRole('heading', { name: 'sales.orders', exact: true }).waitFor();
    await eventually(focused).toBe('Definition');
  });

  test("the diagram's two ways to save stay side by side as its toolbar wraps", async () => {
    await openTab('Diagram');
    const wide = editor.page.viewportSize()!;
    const topOf = async (name: string) =>
      (await editor.webview.getByRole('button', { name }).boundingBox())!.y;
    for (const width of [1250, 1200, 1150, 1100]) {
      await editor.page.setViewportSize({ ...wide, width });
      await editor.page.waitForTimeout(300);
      expect(await topOf('Mermaid…')).toBe(await topOf('SVG…'));
    }
    await editor.page.setViewportSize(wide);
  });

  test('the diagram shows neighbours, zooms, saves and clicks through', async () => {
    await openTab('Diagram');
    const box = panel().getByRole('group', { name: 'sales.order_lines', exact: true });
    await box.waitFor();
    await expectAccessible();
    const { width } = await box.boundingBox();
    await panel()
      .getByRole('group', { name: /^Diagram/ })
      .press('-');
    await eventually(async () => (await box.boundingBox()).width).toBeCloseTo(width / 1.25, 0);

    await button('SVG…').click();
    expect((await savedAs('orders.svg')).toString()).toMatch(/^<svg .*order_lines/s);
    await box.hover();
    await box.getByRole('button', { name: /neighbours/ }).click();
    await panel()
      .getByRole('group', { name: 'catalog.books', exact: true })
      .getByRole('button')
      .first()
      .click();
    await eventually(currentTab).toBe('Data');
  });

  test('the statistics explain the file, and its map leads to a table', async () => {
    await openTab('Statistics');
    await panel()
      .getByText(/pg_restore has to hop over [\d,]+ chunks/)
      .waitFor();
    await panel().getByRole('list', { name: 'Chunks by size' }).waitFor();
    await expectAccessible();
    const map = panel().getByRole('slider');
    await map.press('End');
    await eventually(() => map.getAttribute('aria-valuetext')).toMatch(/^Large objects.* stored/);
    const block = map.locator('.map-piece', { hasText: 'order_lines' }).first();
    await block.hover();
    await eventually(() => panel().locator('.map-caption').innerText()).toMatch(
      /sales\.order_lines.*chunks/s,
    );
    await block.click();
    await eventually(currentTab).toBe('Data');
  });

  test('a large object is previewed and saved', async () => {
    await openTab('Large Objects');
    await row('20001').getByText('text').waitFor();
    await panel().getByRole('textbox', { name: 'Go to OID' }).fill('20100');
    const picture = panel().getByRole('img', { name: 'Large object 20100' });
    await eventually(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(
      0,
    );
    await expectAccessible();
    await button('Hex').click();
    await panel()
      .getByText(/^89 50 4e 47/)
      .waitFor();
    await button('Save…').click();
    expect((await savedAs('20100.png')).toString('latin1')).toMatch(/^.PNG.*IEND/s);
  });

  test('odd names stay text', async () => {
    await open('pg18-gzip.dump');
    await panel().getByRole('textbox', { name: 'Filter tables' }).fill('<img');
    await row(ODD_NAME).click();
    for (const tab of ['Definition', 'Diagram']) {
      await openTab(tab);
      await panel().locator('pre, .table-box').getByText(ODD_NAME).first().waitFor();
    }
    await openTab('Search');
    await search('<img');
    await panel().getByRole('treeitem').filter({ hasText: ODD_NAME }).first().waitFor();
    expect(await editor.webview.locator('img').count()).toBe(0);
  });

  test('a runaway expression is stopped, and the next search works', async () => {
    await button('Use Regular Expression').click();
    await search(String.raw`(.*)*\0\0`);
    await button('Stop').click();
    await panel().getByText('before the search was stopped').waitFor();
    await search('^schema a$');
    await panel().getByText('1 cell in 1 table.').waitFor();
  });

  test('a password is masked in the definition and in matches', async () => {
    await open('cluster.dump');
    for (const tab of ['Data', 'Definition', 'Compare', 'Search']) {
      await openTab(tab);
      await panel().locator('.empty-state').waitFor();
      await expectAccessible();
    }
    await search('PASSWORD');
    await panel().getByRole('treeitem').filter({ hasText: "PASSWORD '********'" }).click();
    await panel().locator('pre', { hasText: "PASSWORD '********'" }).waitFor();
    expect(await editor.webview.locator('body').innerHTML()).not.toContain('c0ffee');
  });

  test('damage is marked in the overview and on the map', async () => {
    await open('flip-gzip.dump');
    await row('public.orders').getByRole('img', { name: 'Damaged' }).waitFor();
    expect(await panel().getByRole('img', { name: 'Damaged' }).count()).toBe(1);
    await openTab('Statistics');
    await panel().locator('.map-piece.damaged', { hasText: 'orders' }).first().waitFor();
  });

  test('search goes past damage, and a match lands on its cell', async () => {
    await openTab('Search');
    await search('café');
    await panel().getByText('Not all could be searched.').waitFor();
    const match = panel().getByRole('treeitem').filter({ hasText: 'row 2' });
    await match.waitFor();
    await expectAccessible();
    await match.click();
    await eventually(() => panel().getByRole('gridcell', { selected: true }).allInnerTexts()).toEqual([
      'Café set',
    ]);
  });
});
