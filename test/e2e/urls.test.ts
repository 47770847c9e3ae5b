import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import { MiB } from '../../src/core/base/bytes.ts';
import { pipedDump, scratchFolder, setEnvironment } from '../remote/support.ts';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { FileServer } from '../support/http-server.ts';
import { S3_KEYS, S3Server } from '../support/s3.ts';
import { describeWithEditorAndS3 } from '../support/tools.ts';

const SHOTS = process.env.DUMPSCOPE_SCREENSHOTS;
const SIGNATURE = 'Hunter2Signature';
const folder = scratchFolder();

describeWithEditorAndS3('dumps behind URLs', () => {
  let editor: Editor;
  let s3: S3Server;
  let web: FileServer;
  const view = () => editor.webview.locator('.panel:not([inert])');
  const button = (name: string | RegExp) => view().getByRole('button', { name, exact: true });
  const tab = (name: string) => editor.webview.getByRole('tab', { name }).click();
  const text = (selector: string) => expect.poll(() => view().locator(selector).first().textContent());
  const question = (words: string) =>
    editor.page.locator('.quick-input-widget').getByText(words).first().waitFor();
  const choices = () => editor.page.locator('.quick-input-list .label-name').allInnerTexts();
  const shot = (name: string) => SHOTS && editor.screenshot(join(SHOTS, `urls-${name}.png`));

  async function openUrl(url: string) {
    await editor.runCommand('Dumpscope: Open Dump from URL…');
    await editor.page.getByPlaceholder('s3://bucket to browse').waitFor();
    await editor.pick(url.split('?')[0]!, url);
  }

  beforeAll(async () => {
    writeFileSync(join(folder, 'large.dump'), pipedDump([1, 63]));
    [s3, web] = await Promise.all([S3Server.start(), FileServer.start(folder, { bytesPerSecond: 40e6 })]);
    await s3.upload(corpusPath('small/dir-gzip'), 'nightly/directory');
    await s3.upload(corpusPath('small/gzip.dump'), 'nightly/z-older.dump');
    await pause(20);
    await s3.upload(SAMPLE, 'nightly/bookshop.dump');
    // The editor knows where the store is, but has no keys for it.
    setEnvironment({ ...s3.environment, AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' });
    editor = await Editor.start();
  });
  afterEach(({ task }) => task.result?.state === 'fail' && shot(task.name.slice(0, 12)));
  afterAll(async () => {
    vi.unstubAllEnvs();
    await Promise.all([editor?.stop(), s3?.stop(), web?.stop()]);
  });

  it('says what a URL looks like, and waits for one', async () => {
    await editor.runCommand('Dumpscope: Open Dump from URL…');
    await editor.page.getByPlaceholder('s3://bucket to browse').waitFor();
    await editor.pick('A URL starts with', 'backups/night.dump');
    await editor.answer('backups/night.dump');
    await question('A URL starts with');
    await editor.page.keyboard.press('Escape');
  });

  it('asks for keys, and browses a bucket, newest first', async () => {
    await openUrl('s3://backups');
    const refusal = editor.page.locator('.notification-toast', { hasText: 'no AWS credentials were found' });
    await refusal.getByRole('button', { name: 'Use Other Credentials…' }).click();
    const answers = {
      'The endpoint': s3.endpoint,
      'access key ID': S3_KEYS.accessKeyId,
      'secret access key': S3_KEYS.secretAccessKey,
    };
    for (const [words, answer] of Object.entries(answers)) {
      await question(words);
      await editor.answer(answer);
    }
    await question('nightly/');
    await editor.pick('nightly/', '');
    await expect
      .poll(async () => (await choices()).map((label) => label.trim()))
      .toEqual(['bookshop.dump', 'z-older.dump', 'directory/', '..']);
    await shot('bucket');
    await editor.pick('bookshop.dump');
    await button(/^Count All Rows \(reads/).waitFor();
    await editor.page
      .locator('.statusbar')
      .getByText(/KiB fetched/)
      .waitFor();
    await shot('overview');
  });

  it('shows, queries and extracts its tables', async () => {
    await view().getByText('sales.orders', { exact: true }).click();
    await text('.rows-count').toBe('16,000 rows');

    await editor.contextMenu(editor.treeItem('orders'), 'Extract SQL…');
    await editor.page.getByPlaceholder('What should it hold?').waitFor();
    await editor.pick('Definition and Data');
    await editor.page.getByPlaceholder('Where should it go?').waitFor();
    await editor.pick('Save to a File');
    const path = await editor.answerDialog(join(editor.folder, 'orders.sql'));
    await expect.poll(() => existsSync(path)).toBe(true);
    expect(readFileSync(path, 'utf8')).toContain('COPY sales.orders');

    await tab('Query');
    const input = view().getByRole('textbox', { name: 'SQL query' });
    await input.fill('SELECT count(*) FROM sales.orders');
    await input.press('Control+Enter');
    await expect
      .poll(() => view().locator('[aria-rowindex="2"] [aria-colindex="2"]').allTextContents(), {
        timeout: 90_000,
      })
      .toEqual(['16000']);
  });

  it('restores the tab after a reload, and verifies the object that is there now', async () => {
    await editor.reload();
    await editor.webview.getByTitle('Verify the whole dump').click();
    await button('Verify').click();
    await text('.verdict h2').toBe('Sound');
    await s3.upload(corpusPath('damaged/cut-in-data-gzip.dump'), 'nightly/bookshop.dump');
    await button('Verify Again').click();
    await text('.verdict h2').toBe('Damaged');
    await editor.closeAll();
  });

  it('opens a directory dump with the keys of its bucket', async () => {
    await openUrl('s3://backups/nightly/directory');
    await editor.webview.locator('.header-line').getByText('directory, gzip').waitFor();
    await editor.closeAll();
  });

  it('fetches little unasked, and says what Verify and Search would read', async () => {
    await openUrl(web.url(`large.dump?X-Amz-Signature=${SIGNATURE}`));
    await button('Count All Rows (reads 64.1 MiB)').waitFor();
    expect(web.bytesSent).toBeLessThan(2 * MiB);

    await editor.runCommand('Dumpscope: Verify Dump');
    await view().getByText('fetches up to 64.1 MiB from the server').waitFor();
    await shot('verify');
    await tab('Search');
    await view().getByText('Searching the rows fetches up to 64.1 MiB').waitFor();

    await tab('Overview');
    await view().getByText('public.t2', { exact: true }).click();
    await text('[aria-rowindex="2"] [aria-colindex="2"]').toMatch(/^t2 row 0 /);
    await view().getByText('Indexing is stopped').waitFor();
    expect(web.bytesSent).toBeLessThan(32 * MiB);
    await shot('stopped');
    await button('Resume').click();
    await text('.rows-count').toBe('16,128 rows');
  });

  it('keeps signatures and keys out of the window and of all that it saves', async () => {
    await editor.reload();
    await editor.page.locator('.tab').getByText('large.dump').waitFor();
    await editor.webview.locator('.header-line').waitFor();
    if (SHOTS) await editor.setTheme('light');
    await editor.runCommand('Dumpscope: Open Dump from URL…');
    await question('large.dump?…');
    await shot('recent');
    const saved = readdirSync(editor.server.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.parentPath.includes('extensions'))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
    const inBrowser = JSON.stringify(await editor.page.context().storageState({ indexedDB: true }));
    const all = [...saved, inBrowser, await editor.page.content()].join();
    expect(all.includes('dumpscope-url')).toBe(true);
    expect([SIGNATURE, S3_KEYS.secretAccessKey].filter((secret) => all.includes(secret))).toEqual([]);
  });
});
