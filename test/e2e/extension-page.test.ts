import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const SHOTS = process.env.DUMPSCOPE_SCREENSHOTS;

describeWithEditor('what a new user reads', () => {
  let editor: Editor;
  const shot = (name: string) => SHOTS && editor.screenshot(join(SHOTS, `new-user-${name}.png`));
  beforeAll(async () => void (editor = await Editor.start()));
  afterAll(() => editor?.stop());

  it("leads from the extension's page to the manual", async () => {
    await editor.page.locator('.activitybar').getByRole('tab', { name: 'Extensions' }).click();
    await editor.page.locator('.extension-list-item', { hasText: 'Dumpscope' }).first().click();
    await editor.webview.getByText('Dumpscope: Open Manual').first().waitFor();
    expect(await editor.webview.locator('img').count()).toBe(0);
    const text = await editor.webview.locator('body').innerText();
    expect(text).toMatch(/Open Sample Dump.*What it does.*Limits.*MIT licence/s);
    expect(text).not.toMatch(/npm (start|ci)|Documentation/);
    await shot('page');
  });

  it('opens the manual, with its pictures', async () => {
    await editor.closeAll();
    await editor.runCommand('Dumpscope: Open Manual');
    await editor.webview.getByRole('heading', { name: 'The editor' }).waitFor();
    const widths = () =>
      editor.webview.locator('img').evaluateAll((all) => all.map((image) => image.naturalWidth));
    await expect.poll(async () => new Set(await widths())).toEqual(new Set([2800]));
    await shot('manual');
  });

  it('has a walkthrough', async () => {
    await editor.closeAll();
    await editor.runCommand('Welcome: Open Walkthrough');
    await editor.page.getByPlaceholder('walkthrough').waitFor();
    await editor.pick('Get Started with Dumpscope');
    await editor.page.getByText('Undo a bad UPDATE or DELETE').first().waitFor();
    await editor.webview.getByRole('heading', { name: 'What opens' }).waitFor();
    await shot('walkthrough');
  });
});
