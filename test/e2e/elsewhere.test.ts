import { afterAll, beforeAll, expect, it } from 'vitest';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

describeWithEditor('a hypertable, and SQL for another place', () => {
  let editor: Editor;
  const widget = () => editor.page.locator('.quick-input-widget');
  const choose = (label: string) => widget().locator('.monaco-list-row', { hasText: label }).first().click();

  async function extract(item: string, choice: string) {
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.contextMenu(editor.treeItem(item), 'Extract SQL…');
    await choose(choice);
  }

  async function expectCopied(pattern: RegExp) {
    await choose('Copy to the Clipboard');
    await expect.poll(() => editor.clipboard()).toMatch(pattern);
  }

  beforeAll(async () => {
    editor = await Editor.start({ files: [corpusPath('reported/forks/timescale.sql')] });
    await editor.contextMenu(await editor.file('timescale.sql'), 'Open as PostgreSQL Dump');
  });
  afterAll(() => editor?.stop());

  it('names the compressed rows in the overview and the grid', async () => {
    const notice = /TimescaleDB keeps 1,000 rows of public.metrics compressed/;
    await editor.webview.getByText(notice).first().waitFor();
    await editor.runCommand('Dumpscope: Go to Object');
    await editor.pick('metrics', 'public.metrics');
    await editor.webview.getByText('Include Them').click();
    await editor.webview.locator('#panel-data').getByText('2024-01-19').waitFor();
    await editor.webview.locator('#panel-data').getByText(notice).waitFor();
  });

  it('offers the child tables', async () => {
    await extract('metrics', 'With Dependencies');
    await choose('Bring 2 Child Tables');
    await expectCopied(/2024-01-19/);
    await editor.page.getByText('They are not in this script').first().waitFor();
  });

  it('writes a copy beside the live table', async () => {
    await extract('metrics', 'Beside the Live Table');
    await expect.poll(() => widget().locator('input[type=text]').inputValue()).toBe('rescued.metrics');
    await editor.page.keyboard.press('Enter');
    await choose('Bring 2 Child Tables');
    await expectCopied(/CREATE TABLE rescued\.metrics[^]*2024-01-19/);
  });

  it('moves a schema', async () => {
    await extract('public', 'Into Another Schema');
    await expect.poll(() => widget().locator('input[type=text]').inputValue()).toBe('public_restored');
    await editor.page.keyboard.press('Enter');
    await expectCopied(/CREATE TABLE public_restored\.metrics/);
  });

  it('writes for an older server', async () => {
    await extract('metrics', 'For an Older Server');
    await choose('PostgreSQL 12');
    await choose('Only Its Own Rows');
    await expectCopied(/CREATE TABLE public\.metrics/);
    await editor.page.getByText('psql of version 13.22').first().waitFor();
  });
});
