import { join } from 'node:path';
import { build } from 'esbuild';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchBrowser } from '../support/code-server.ts';
import { describeWithEditor } from '../support/tools.ts';

describeWithEditor('a grid of a billion rows and 1,600 columns', () => {
  let browser: Browser;
  let page: Page;
  const poll = (read) => expect.poll(read, { timeout: 20_000 });
  const active = () => page.locator('[data-active]').textContent();
  const topRow = async () => Number(await page.getByRole('rowheader').first().textContent());
  const cell = (text: string) => page.getByRole('gridcell', { name: text, exact: true });

  beforeAll(async () => {
    const { outputFiles } = await build({
      entryPoints: [join(import.meta.dirname, 'large-grid-page.tsx')],
      bundle: true,
      write: false,
      outdir: 'unused',
      jsx: 'automatic',
      jsxImportSource: 'preact',
    });
    browser = await launchBrowser();
    page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
    await page.addStyleTag({ content: outputFiles.find((file) => file.path.endsWith('.css'))!.text });
    await page.addScriptTag({ content: outputFiles.find((file) => file.path.endsWith('.js'))!.text });
    await cell('1:1').click();
  }, 120_000);
  afterAll(() => browser?.close());

  it('reaches the last cell by keys, and draws only what shows', async () => {
    await page.keyboard.press('Control+End');
    await page.keyboard.press('End');
    await poll(active).toBe('1000000000:1600');
    const box = (await page.locator('[data-active]').boundingBox())!;
    expect([box.x + box.width <= 1200, box.y + box.height <= 700]).toEqual([true, true]);
    expect(await page.getByRole('gridcell').count()).toBeLessThan(1000);
    await page.setViewportSize({ width: 900, height: 700 });
    await poll(async () => (await page.locator('[data-active]').boundingBox())?.x).toBeLessThan(900);
    await page.setViewportSize({ width: 1200, height: 700 });
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('Home');
    await poll(active).toBe('999999999:1');
  });

  it('goes far by the scrollbar, and row by row by the wheel', async () => {
    await page
      .getByRole('grid')
      .evaluate((grid) => (grid.scrollTop = (grid.scrollHeight - grid.clientHeight) / 2));
    await poll(async () => Math.abs((await topRow()) - 500_000_000) < 1000).toBe(true);
    const before = await topRow();
    await page.mouse.move(600, 300);
    await page.mouse.wheel(0, 3 * 22);
    await poll(topRow).toBe(before + 3);
  });

  it('selects a range by dragging, and resizes a column', async () => {
    await page.evaluate('grid.goTo({ row: 123_456_788, column: 799 })');
    await poll(active).toBe('123456789:800');
    await cell('123456789:800').dragTo(cell('123456791:798'));
    expect(await page.evaluate('grid.range')).toEqual({
      start: 123_456_788,
      end: 123_456_791,
      columns: [797, 798, 799],
    });

    const heading = page.getByRole('columnheader', { name: 'c798' });
    const { x, y, width } = (await heading.boundingBox())!;
    await page.mouse.move(x + width, y + 10);
    await page.mouse.down();
    await page.mouse.move(x + width + 50, y + 10);
    await page.mouse.up();
    await poll(async () => (await heading.boundingBox())!.width).toBe(width + 50);
  });

  it('shows placeholders while a page is late', async () => {
    await page.evaluate('grid.setSource(() => new Promise(() => {})); grid.setRowCount(100)');
    await page.locator('.grid-late .grid-pending').first().waitFor();
    await page.evaluate(`grid.setSource(async ({ count, columns }) =>
      ({ rows: Array(count).fill(Array(columns).fill('here')) }))`);
    await cell('here').first().waitFor();
    await poll(() => page.locator('.grid-late').count()).toBe(0);
  });
});
