// Takes the pictures of the README and the Marketplace from the packaged extension, on the sample dump.
// They use the fonts Inter and JetBrains Mono, and are shrunk by pngquant, where those are installed.
// --light also takes each in a light theme, into another folder, to check how that looks.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { installDependencies } from './lib/dependencies.js';
import { ROOT } from './lib/paths.js';
import { obtain, TOOLS } from './lib/tools.js';

const FOLDER = join(ROOT, 'media/screenshots');
/** The overview shows the dump's path, so the folder has no random name. */
const WORKSPACE = join(tmpdir(), 'bookshop-backups');
const [DUMP, NEXT_DAY] = ['bookshop.dump', 'bookshop-next-day.dump'];

const SETTINGS = {
  'breadcrumbs.enabled': false,
  'editor.fontFamily': "'JetBrains Mono', Menlo, Consolas, monospace",
  'editor.fontSize': 13,
  'window.commandCenter': false,
  'workbench.layoutControl.enabled': false,
  'workbench.statusBar.visible': false,
};
const CLUTTER = '.notifications-toasts, .context-view, .monaco-hover { display: none !important }';
const FONT = 'body, .monaco-workbench { font-family: Inter, system-ui, sans-serif !important }';
const FOCUS_MARKS = ':focus-visible { outline: none !important }';

const QUERY = `SELECT g.name AS genre, count(DISTINCT l.order_id) AS orders,
  sum(l.quantity) AS copies, sum(l.quantity * l.unit_price) AS revenue
FROM sales.order_lines l
JOIN catalog.books b ON b.id = l.book_id
JOIN catalog.genres g ON g.id = b.genre_id
GROUP BY genre ORDER BY revenue DESC`;

/** Each sets up one picture, and goes on from the one before. */
const SCENES = {
  async overview({ editor, view }) {
    for (const schema of ['sales', 'catalog'])
      await editor.treeItem(schema).locator('.monaco-tl-twistie').click();
    await view.locator('.section-title').click();
    await view.locator('.section-title .muted').waitFor();
  },

  async data({ editor, view }) {
    const grid = view.getByRole('grid');
    const press = async (key, times = 1) => {
      for (let done = 0; done < times; done++) await grid.press(key);
    };
    const goToColumn = async (index) => {
      await press('Home');
      await press('ArrowRight', index);
    };
    await editor.treeItem('books').click();
    await view.getByText('480 rows').waitFor();
    await press('ArrowDown', 4);
    // Two runs of three columns make way for the cover.
    for (const { first, hidden } of [
      { first: 2, hidden: 3 },
      { first: 4, hidden: 6 },
    ]) {
      await goToColumn(first);
      await press('Shift+ArrowRight', 2);
      await editor.contextMenu(view.locator('[data-active]'), 'Hide Column');
      await view.getByText(`Show ${hidden} hidden columns`).waitFor();
    }
    await goToColumn(4);
    await press('Enter');
    await view.getByRole('img', { name: 'The value as a picture' }).waitFor();
    await drag(editor, view.locator('.value-sash'), 80);
    await grid.evaluate((element) => (element.scrollLeft = 0));
  },

  async diagram({ view, tab }) {
    await view.getByRole('button', { name: 'Close Value Pane' }).click();
    await tab('Diagram');
    await view.getByText(/\d+ foreign keys/).waitFor();
  },

  async statistics({ view, tab }) {
    await tab('Statistics');
    await view.getByRole('list', { name: 'Findings' }).waitFor();
  },

  async query({ view, tab }) {
    await tab('Query');
    const input = view.getByRole('textbox', { name: 'SQL query' });
    await input.fill(QUERY);
    await input.press('ControlOrMeta+Enter');
    await view.getByRole('columnheader', { name: 'revenue' }).waitFor();
    await view.getByRole('gridcell').first().click();
  },

  async verify({ editor, view }) {
    await editor.runCommand('Dumpscope: Verify Dump');
    await view.getByRole('button', { name: 'Trial Restore' }).click();
    await view.getByText('restored without an error').waitFor();
    await view.getByRole('button', { name: 'Compare Row Counts…' }).click();
    await editor.page.getByPlaceholder('An earlier dump').waitFor();
    await editor.pick(NEXT_DAY);
    await view.getByText('Row counts since').waitFor();
  },

  async mask({ editor, view }) {
    await editor.runCommand('Dumpscope: Make a Safe Copy');
    await view
      .getByText(/@example\.com/)
      .first()
      .waitFor();
  },

  async compare({ editor, view }) {
    await editor.runCommand('View: Toggle Primary Side Bar Visibility');
    await editor.runCommand('Dumpscope: Compare Dump With');
    await editor.page.getByPlaceholder('The earlier dump').waitFor();
    await editor.pick(NEXT_DAY);
    await view.getByText(/rows differ in/).waitFor();
    await view.getByRole('treeitem').filter({ hasText: 'sales.orders' }).first().click();
    await view.locator('.line-new.differs').first().waitFor();
  },
};

/** Leaves the side bar to Dump Contents. */
async function foldExplorer({ page }) {
  await page.locator('.pane-header.expanded').filter({ hasNotText: 'Dump Contents' }).first().click();
}

async function drag({ page }, handle, pixels) {
  const { x, y, width, height } = await handle.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + pixels, y + height / 2);
  await page.mouse.up();
}

/** The content policy of a webview refuses a style element. */
function addStyle(frame, rules) {
  return frame.locator('html').evaluate((root, text) => {
    const sheet = new globalThis.CSSStyleSheet();
    sheet.replaceSync(text);
    root.ownerDocument.adoptedStyleSheets.push(sheet);
  }, rules);
}

async function capture({ page }, path) {
  await page.mouse.move(0, 0);
  // Scrollbars fade, and figures settle.
  await page.waitForTimeout(1500);
  await page.screenshot({ path, style: CLUTTER, animations: 'disabled' });
  const { error } = spawnSync('pngquant', ['--force', '--strip', '--nofs', '--output', path, path]);
  const size = `${Math.round(statSync(path).size / 1024)} KiB`;
  console.log(`${relative(ROOT, path)}: ${size}${error ? ' (install pngquant to make it smaller)' : ''}`);
}

const { positionals: wanted, values } = parseArgs({
  allowPositionals: true,
  options: { light: { type: 'string' } },
});
if (!wanted.every((name) => name in SCENES)) {
  console.log(`Usage: npm run screenshots -- [--light FOLDER] [${Object.keys(SCENES).join('] [')}]`);
  process.exit(2);
}
installDependencies();
await obtain(TOOLS.codeServer);
await obtain(TOOLS.chromium);
await (await import('./lib/bundle.js')).bundle();
await import('./lib/typescript.js');
const { Editor } = await import('../test/support/editor.ts');

mkdirSync(FOLDER, { recursive: true });
mkdirSync(WORKSPACE);
process.once('exit', () => rmSync(WORKSPACE, { recursive: true, force: true }));
for (const name of [DUMP, NEXT_DAY]) copyFileSync(join(ROOT, 'media/sample', name), join(WORKSPACE, name));
const editor = await Editor.start({
  folder: WORKSPACE,
  settings: SETTINGS,
  viewport: { width: 1400, height: 800 },
  deviceScaleFactor: 2,
});
try {
  const stage = {
    editor,
    view: editor.webview.locator('.panel:not([inert])'),
    tab: (name) => editor.webview.getByRole('tab', { name }).click(),
  };
  await editor.openFile(DUMP);
  await editor.treeItem('sales').waitFor();
  await editor.runCommand('View: Keep Editor');
  await foldExplorer(editor);
  await addStyle(editor.page, FONT);
  await addStyle(editor.webview, `${FONT} ${FOCUS_MARKS}`);
  editor.page.setDefaultTimeout(90_000);
  for (const [name, setUp] of Object.entries(SCENES)) {
    // The picture shows what went wrong, and the others are still worth having.
    await setUp(stage).catch((error) => {
      console.error(`${name}: ${error.message}`);
      process.exitCode = 1;
    });
    if (wanted.length > 0 && !wanted.includes(name)) continue;
    await capture(editor, join(FOLDER, `${name}.png`));
    if (!values.light) continue;
    await editor.setTheme('light');
    await capture(editor, join(values.light, `${name}.png`));
    await editor.setTheme('dark');
  }
} finally {
  await editor.stop();
}
