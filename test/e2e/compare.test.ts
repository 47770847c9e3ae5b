import { mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { accessibilityProblems } from '../support/accessibility.ts';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const [OLD, NEW] = ['bookshop.dump', 'bookshop-next-day.dump'];
/** A folder to keep screenshots in, for whoever changes the view. */
const SHOTS = process.env.DUMPSCOPE_SCREENSHOTS;

describeWithEditor('comparing two dumps', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('.compare');
  const item = (name: string) => view().getByRole('treeitem').filter({ hasText: name }).first();
  const text = (locator) => expect.poll(async () => (await locator.allTextContents()).join('|'));
  const shot = (name: string) => SHOTS && editor.screenshot(join(SHOTS, `compare-${name}.png`));

  beforeAll(async () => {
    if (SHOTS) mkdirSync(SHOTS, { recursive: true });
    const kitchens = ['pg18-gzip.dump', 'pg18-lz4.dump', 'pg18.tar', 'pg13-gzip.dump'].map((name) =>
      corpusPath('archives', name),
    );
    editor = await Editor.start({
      files: [...[OLD, NEW].map((name) => join(ROOT, 'media/sample', name)), ...kitchens],
    });
    utimesSync(join(editor.folder, OLD), 1, 1);
  });
  afterAll(() => editor?.stop());

  it('compares the two that are selected in the Explorer, the earlier as the old', async () => {
    await editor.openFile(NEW);
    await editor.webview.getByRole('tab', { name: 'Compare' }).waitFor();
    const old = await editor.file(OLD);
    await old.click({ modifiers: ['ControlOrMeta'] });
    await editor.contextMenu(old, 'Compare Selected Dumps');
    await text(view().locator('.compare-status [role=status]')).toBe(
      '56 rows differ in 6 tables · 9 tables equal · 1 not fully compared · 9 schema changes',
    );
    await text(view().locator('.compare-dump strong')).toBe(`${OLD}|${NEW}`);
    await text(item('sales.orders')).toContain('+6±14');
    await text(item('sales.wishlists')).toContain('only in new');
  });

  it('marks old and new values, in every theme and width', async () => {
    await item('sales.orders').click();
    await text(view().locator('.line-old.differs').first()).toBe('paid');
    await text(view().locator('.line-new.differs').first()).toBe('shipped');
    const wide = editor.page.viewportSize()!;
    for (const theme of ['light', 'high-contrast', 'dark'] as const) {
      await editor.setTheme(theme);
      await shot(theme);
      expect.soft(await accessibilityProblems(editor.webview), theme).toEqual([]);
    }
    await editor.page.setViewportSize({ width: 720, height: wide.height });
    await expect
      .poll(() =>
        view().evaluate((element) => element.clientWidth < 600 && element.scrollWidth <= element.clientWidth),
      )
      .toBe(true);
    await shot('narrow');
    await editor.page.setViewportSize(wide);
  });

  it('swaps old and new', async () => {
    await view().getByRole('button', { name: 'Swap Old and New' }).click();
    await text(item('sales.orders')).toContain('−6±14');
    await text(view().locator('.line-new.differs').first()).toBe('paid');
    await view().getByRole('button', { name: 'Swap Old and New' }).click();
    await text(item('sales.orders')).toContain('+6±14');
  });

  it('saves the SQL', async () => {
    await view().getByRole('button', { name: 'Save SQL…' }).click();
    await editor.pick('Save to a File');
    await editor.answerDialog(join(editor.folder, 'changes.sql'));
    await expect
      .poll(() => readFileSync(join(editor.folder, 'changes.sql'), 'utf8'))
      .toMatch(/UPDATE ONLY catalog\.books SET price = [\d.]+ WHERE id = 44;[^]*COMMIT;/);
    await editor.runCommand('Notifications: Clear All Notifications');
  });

  it('opens a definition in the diff editor, from the keyboard', async () => {
    await item('Sequence values').click();
    await editor.page.keyboard.press('End');
    for (let step = 0; step < 6; step++) await editor.page.keyboard.press('ArrowUp');
    await editor.page.keyboard.press('Enter');
    const diff = editor.page.locator('.monaco-diff-editor');
    await text(diff.locator('.modified .view-lines').first()).toContain("'delivered'");
    await shot('definition');
    await editor.closeAll();
  });

  it('finds no difference between two codecs, and names data that a dump lacks', async () => {
    await editor.contextMenu(await editor.file('pg18-gzip.dump'), 'Compare Dump With…');
    await editor.page.getByPlaceholder('The earlier dump').waitFor();
    await shot('pick');
    await editor.pick('pg18-lz4.dump');
    await view().getByText('No differences').waitFor();
    await shot('equal');

    await view().getByRole('button', { name: 'Compare With…' }).click();
    await editor.pick('pg18.tar');
    await item('big_cell').click();
    await view().getByText('dump does not hold its data').waitFor();
    await shot('absent');
  });

  it('can ignore privileges', async () => {
    await view().getByRole('button', { name: 'Compare With…' }).click();
    await editor.pick('pg13-gzip.dump');
    await item('privileges').waitFor();
    await shot('schema');
    await view().getByLabel('Privileges', { exact: true }).uncheck();
    await text(view().getByRole('treeitem')).toSatisfy(
      (all: string) => all.includes('twice') && !all.includes('privileges'),
    );
  });
});
