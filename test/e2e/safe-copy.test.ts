import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { accessibilityProblems } from '../support/accessibility.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

describeWithEditor('Make a Safe Copy', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('#panel-safeCopy');
  const row = (name: string) => view().getByRole('row').filter({ hasText: name });
  const button = (name: string) => view().getByRole('button', { name });
  const inFolder = (name: string) => join(editor.folder, name);

  async function chooseMask(column: string, mask: string) {
    await row(column).click();
    await editor.page.getByText(`Mask for ${column}`).waitFor();
    await editor.pick(mask);
  }

  async function makeCopy() {
    await button('Make Copy…').click();
    await editor.page.getByText('Save the Safe Copy').waitFor();
    await editor.page.locator('.quick-input-list .label-name').getByText('..', { exact: true }).waitFor();
    await editor.page.keyboard.press('Enter');
    await editor.page.getByText('A secret gives the same masks').waitFor();
    await editor.answer('correct horse');
  }

  beforeAll(async () => {
    editor = await Editor.start({
      files: [corpusPath('saas/saas.dump')],
      contents: {
        'misspelt.mask.yml': 'version: 1\ncolumns:\n  users.emial: email\n',
        'tokens.mask.yml': 'version: 1\ncolumns: { api_tokens.token: hash }\nlargeObjects: erase\n',
      },
    });
    await editor.openFile('saas.dump');
    await editor.webview.getByRole('heading', { level: 1 }).first().waitFor();
    await editor.runCommand('Dumpscope: Make a Safe Copy');
  });
  afterAll(() => editor?.stop());

  it('lists the suggested masks with a preview, and saves them as rules', async () => {
    await row('users.email')
      .getByText(/^\w+\.\w{8}@example\.com$/)
      .waitFor();
    expect(await row('users.email').innerText()).toMatch(/email\s+User\d+@/);
    await row('comments.body')
      .getByText(/Ping \w+\.\w{8}@example\.com/)
      .waitFor();
    expect(await accessibilityProblems(editor.webview)).toEqual([]);

    await button('Save Rules…').click();
    expect(await editor.answerDialog()).toBe(inFolder('saas.mask.yml'));
    await editor.page.getByText('Saved saas.mask.yml').first().waitFor();
    expect(readFileSync(inFolder('saas.mask.yml'), 'utf8')).toContain('  users.email: email');
  });

  it('says at once when a mask cannot work', async () => {
    await chooseMask('users.email', 'erase');
    await view().getByRole('alert').getByText('it is unique').waitFor();
    expect(await button('Make Copy…').isDisabled()).toBe(true);
    await chooseMask('users.email', 'email');
  });

  it('names a leak and leaves no file, and then makes the copy', async () => {
    await chooseMask('comments.body', 'No mask');
    await makeCopy();
    await view().getByRole('alert').getByText('public.comments.body: 150 values').waitFor();
    expect(existsSync(inFolder('saas-masked.dump'))).toBe(false);

    await chooseMask('comments.body', 'lorem');
    await makeCopy();
    await view().getByText('Saved saas-masked.dump.').waitFor();
    expect(readFileSync(inFolder('saas.mask.yml'), 'utf8')).toContain('  comments.body: lorem');
    const { stdout } = await cli('sql', inFolder('saas-masked.dump'));
    expect(stdout).toContain('@example.com');
    expect(stdout).not.toMatch(/user\d+@/i);
  });

  it('refuses rules that cannot work before it asks for anything else', async () => {
    await button('Use Rules File…').click();
    await editor.page.getByText('Choose the Rules').waitFor();
    await editor.page.locator('.quick-input-list .label-name').getByText('..', { exact: true }).waitFor();
    await editor.answer(inFolder('misspelt.mask.yml'));
    await view().getByText('Line 3 of the rules: public.users has no column "emial"').waitFor();
  });

  it('says that a copy from a rules file does not follow the list', async () => {
    await button('Use Rules File…').click();
    await editor.page.getByText('Choose the Rules').waitFor();
    await editor.page.locator('.quick-input-list .label-name').getByText('..', { exact: true }).waitFor();
    await editor.answer(inFolder('tokens.mask.yml'));
    await editor.page.getByText('Save the Safe Copy').waitFor();
    await editor.page.locator('.quick-input-list .label-name').getByText('..', { exact: true }).waitFor();
    await editor.answer(inFolder('tokens.dump'));
    await editor.page.getByText('A secret gives the same masks').waitFor();
    await editor.answer('');
    await view().getByText('It follows tokens.mask.yml, not the masks listed below.').waitFor();
    await view().getByText('with 1 column masked').waitFor();
    await view().getByText('No secret was given').waitFor();
  });
});
