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

  it("shows the pictures of the extension's page", async () => {
    await editor.runCommand('Extensions: Focus on Installed View');
    await editor.page.locator('.extension-list-item', { hasText: 'Dumpscope' }).first().click();
    const pictures = editor.webview.locator('img');
    await expect.poll(() => pictures.first().evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
    expect(await pictures.evaluateAll((all) => all.filter((image) => !image.naturalWidth).length)).toBe(0);
    await shot('page');
  });

  it('opens the manual', async () => {
    await editor.closeAll();
    await editor.runCommand('Dumpscope: Open Manual');
    await editor.webview.getByRole('heading', { name: 'The editor' }).waitFor();
    await shot('manual');
  });
});
