import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { launchBrowser } from '../support/code-server.ts';
import { corpusPath } from '../support/corpus.ts';
import { describeWithEditor } from '../support/tools.ts';

describeWithEditor('npm start', () => {
  it('opens the sample dump, behind a password, and stops when asked', { timeout: 300_000 }, async () => {
    const args = [join(ROOT, 'scripts/start.js'), '--code-server'];
    const start = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void start.kill());
    const lines = createInterface(start.stdout)[Symbol.asyncIterator]();
    const lastWord = async () => (await lines.next()).value.split(' ').at(-1);
    const [address, password] = [await lastWord(), await lastWord()];

    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(address);
    await page.locator('input[type=password]').fill(password);
    await page.keyboard.press('Enter');
    const webview = page.frameLocator('iframe.webview').frameLocator('#active-frame');
    await webview.getByText('order_lines').first().waitFor();

    const other = mkdtempSync(join(tmpdir(), 'dumpscope-other-'));
    onTestFinished(() => rmSync(other, { recursive: true }));
    copyFileSync(corpusPath('wrapped/original/shop.dump'), join(other, 'shop.dump'));
    await page.goto(`${new URL(address).origin}/?folder=${other}`);
    // The launcher has run by the time that this list shows it.
    await expect
      .poll(
        async () => {
          await page.keyboard.press('F1');
          await page.keyboard.type('Developer: Show Running Extensions\n');
          return page.locator('.runtime-extensions-editor').getByText('sample-launcher').count();
        },
        { interval: 3000, timeout: 120_000 },
      )
      .toBeGreaterThan(0);
    expect(await page.locator('.part.editor .tab').allInnerTexts()).toEqual(['Running Extensions']);

    start.kill('SIGINT');
    expect(await once(start, 'exit')).toEqual([0, null]);
    await expect(fetch(address)).rejects.toThrow();
  });
});
