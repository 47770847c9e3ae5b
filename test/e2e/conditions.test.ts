import { afterAll, beforeAll, expect, it } from 'vitest';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

/** The embedded server has to start. */
const SLOW = { timeout: 60_000 };

describeWithEditor('conditions and sorting by type', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('#panel-data');
  const button = (name: string) => view().getByRole('button', { name, exact: true });
  const ids = () =>
    expect.poll(
      async () => (await view().locator('[role=gridcell][aria-colindex="2"]').allTextContents()).join(' '),
      SLOW,
    );

  async function filter(column: string, operator: string, value: string) {
    await button('Add Filter').click();
    await view().getByLabel('Column', { exact: true }).selectOption(column);
    await view().getByLabel('Operator').selectOption(operator);
    await view().getByLabel('Value to compare with').fill(value);
    await button('Apply').click();
  }

  async function clear() {
    await button('Clear Filter').click();
    await ids().toBe('1 2 3');
  }

  beforeAll(async () => {
    editor = await Editor.start({ files: [corpusPath('reported/other/typed.dump')] });
    await editor.openFile('typed.dump');
    await editor.webview.getByRole('heading', { level: 1 }).first().waitFor();
    await editor.runCommand('Dumpscope: Go to Object');
    await editor.pick('typed', 'public.typed');
    await view().getByRole('gridcell').first().waitFor();
  });
  afterAll(() => editor?.stop());

  it.each([
    ['kept', '>', '9 days', '1 3'],
    ['opens', '>', '7:00', '1 3'],
    ['opens', '=', '09:00', '1'],
    ['ip', '>', '10.0.0.9', '1'],
    ['doc', '=', '{"a":10}', '1'],
  ])('filters by %s %s %s', async (column, operator, value, expected) => {
    await filter(column, operator, value);
    await ids().toBe(expected);
    await clear();
  });

  it('refuses a day that does not exist', async () => {
    await filter('day', '=', '2024-02-30');
    await expect
      .poll(() => view().getByRole('alert').textContent(), SLOW)
      .toMatch(/not a value of day.*"contains"/);
    await clear();
  });

  it('takes a condition in SQL', async () => {
    await button('Add Filter').click();
    await button('Write SQL').click();
    await view().getByLabel('SQL condition').fill("name = 'bob' and id = 2");
    await view().getByLabel('SQL condition').press('Enter');
    await ids().toBe('2');
    expect(await view().locator('.filter-chip').textContent()).toBe("name = 'bob' and id = 2");
    await clear();
  });

  it('sorts by value', async () => {
    for (const [column, expected] of Object.entries({ price: '2 3 1', n: '1 2 3', ip: '2 3 1' })) {
      await view().getByTitle(`Sort by ${column}`, { exact: true }).click();
      await expect.poll(() => view().locator('[aria-sort=ascending]').textContent()).toContain(column);
      await ids().toBe(expected);
    }
  });

  it('starts Extract Related Rows from a condition', async () => {
    await editor.contextMenu(editor.treeItem('typed'), 'Extract Related Rows…');
    await editor.answer("kept > '9 days' and id in (1, 2)");
    const widget = editor.page.locator('.quick-input-widget');
    await expect.poll(() => widget.innerText(), SLOW).toMatch(/public\.typed\s*1 row · chosen/);
    await editor.page.keyboard.press('Escape');
  });
});
