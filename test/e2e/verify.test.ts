import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { accessibilityProblems } from '../support/accessibility.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

describeWithEditor('verify and repair', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('#panel-verify');
  const verdicts = () =>
    view()
      .locator('.list-row:not(.list-header)')
      .allInnerTexts()
      .then((rows) => rows.map((row) => row.replace(/\s+/g, ' ')));

  async function saveAs(name: string) {
    const path = join(editor.folder, name);
    expect(await editor.answerDialog()).toBe(path);
    await expect.poll(() => existsSync(path)).toBe(true);
    return path;
  }

  beforeAll(async () => {
    editor = await Editor.start({
      contents: {
        'twice.dump': readFileSync(corpusPath('reported/other/duplicate-key.sql')),
        'yesterday.json': JSON.stringify({
          verdict: 'sound',
          tables: [{ schema: 'public', name: 'bolts', rows: 8 }],
          largeObjects: [],
        }),
      },
      files: ['damaged/original/zstd-piped.dump', 'damaged/cut-in-data-gzip.dump'].map((file) =>
        corpusPath(file),
      ),
    });
  });
  afterAll(() => editor?.stop());

  it('calls a dump sound, and says what it cannot rule out', async () => {
    await editor.openFile('zstd-piped.dump');
    await editor.webview.getByRole('button', { name: 'Verify', exact: true }).click();
    await view().getByRole('heading', { name: 'Sound' }).waitFor();
    await view().getByText('a changed value cannot be ruled out').waitFor();
    await expect
      .poll(verdicts)
      .toEqual(['Whole public.customers 40', 'Whole public.orders 300', 'Whole public.products 4']);
  });

  it('offers offsets in the statistics', async () => {
    await editor.webview.getByRole('tab', { name: 'Statistics' }).click();
    await editor.webview.getByRole('button', { name: 'Save a Copy with Offsets…' }).click();
    const path = await saveAs('zstd-piped-repaired.dump');
    expect(JSON.parse((await cli('info', path, '--json')).stdout).hasOffsets).toBe(true);
  });

  it('gives each table of a cut dump its verdict', async () => {
    await editor.openFile('cut-in-data-gzip.dump');
    await editor.webview.getByText('This dump is damaged.').waitFor();
    await editor.runCommand('Dumpscope: Verify Dump');
    await view().getByRole('heading', { name: 'Damaged' }).waitFor();
    await expect
      .poll(verdicts)
      .toEqual([
        expect.stringMatching(/^Missing public.products/),
        expect.stringMatching(/^Partial public.orders 148 Stops after 148 rows/),
        'Whole public.customers 40 Checksum matches',
      ]);
    expect(await accessibilityProblems(editor.webview)).toEqual([]);
  });

  it('salvages it, and reports what is lost', async () => {
    await view().getByRole('button', { name: 'Salvage…' }).click();
    const path = await saveAs('cut-in-data-gzip-salvaged.dump');
    await expect
      .poll(() => editor.page.locator('.editor-instance .view-lines').innerText())
      .toMatch(/public.orders\skeeps\sits\sfirst\s148\srows/);
    expect((await cli('verify', path)).status).toBe(0);
  });

  it('tries a restore, and compares row counts with an earlier report', async () => {
    await editor.openFile('twice.dump');
    await editor.webview.getByText('bolts').first().waitFor();
    await editor.runCommand('Dumpscope: Verify Dump');
    await view().getByRole('button', { name: 'Compare Row Counts…' }).click();
    await editor.page.getByPlaceholder('An earlier dump').waitFor();
    await editor.pick('yesterday.json');
    await view().getByText('It shrank from 8 to 6 rows, by 25%').waitFor();
    await view().getByRole('button', { name: 'Trial Restore' }).click();
    await view().getByText('Key (id)=(2) is duplicated').waitFor({ timeout: 90_000 });
    await view().getByText('The file is whole, but it fails 2 checks.').waitFor();
    expect(await accessibilityProblems(editor.webview)).toEqual([]);
    await view().getByRole('button', { name: 'bolts_pkey' }).click();
    await editor.webview.locator('#panel-definition').getByText('PRIMARY KEY').first().waitFor();
  });
});
