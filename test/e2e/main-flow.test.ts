import { copyFileSync, existsSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished } from 'vitest';
import { accessibilityProblems } from '../support/accessibility.ts';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const ICON_AND_LINK = '$(zap) [x](command:noop)';
const HOSTILE_DUMP = `CREATE TABLE public."${ICON_AND_LINK}" (note text);
COPY public."${ICON_AND_LINK}" (note) FROM stdin;
${MARKUP}
\\.
`;

describeWithEditor('the installed extension, in Restricted Mode', () => {
  let editor: Editor;

  beforeAll(async () => {
    const files = [
      'archives/pg18-gzip-piped.dump',
      'archives/pg18-dir-zstd',
      'damaged/cut-in-data-gzip.dump',
      'damaged/not-mysql.dump',
    ];
    const shop = readFileSync(corpusPath('wrapped/SHOP-UPPER.BACKUP'));
    editor = await Editor.start({
      files: files.map((file) => corpusPath(file)),
      contents: {
        'hostile.sql': HOSTILE_DUMP,
        'nightly.dump': shop,
        'two.dump': zipSync({ 'monday.dump': shop, 'tuesday.dump': shop }),
      },
      restricted: true,
      settings: { 'explorer.autoReveal': false },
      viewport: { width: 1400, height: 1100 },
    });
  }, 300_000);
  afterAll(() => editor?.stop());
  afterEach(() => editor.page.keyboard.press('Escape'));

  const inFolder = (name: string) => join(editor.folder, name);
  const cell = (text: string) => editor.webview.getByRole('gridcell', { name: text, exact: true }).first();
  const tab = (name: string) => editor.webview.getByRole('tab', { name, exact: true });
  const currentTab = (name: string) => editor.webview.getByRole('tab', { name, selected: true });
  const dataOf = (table: string) =>
    editor.webview.getByRole('tabpanel', { name: 'Data' }).getByText(table).first();
  const toast = (text: string) => editor.page.locator('.notification-toast', { hasText: text }).first();
  const textEditor = () => editor.page.locator('.editor-instance .view-lines');
  const expand = (label: string) => editor.treeItem(label).locator('.monaco-tl-twistie').click();
  const openAsDump = async (name: string) =>
    editor.contextMenu(await editor.file(name), 'Open as PostgreSQL Dump');

  /** The tree keeps its old rows for a moment after the dump changes, and a click on one does nothing. */
  async function showTable(name: string) {
    await expect
      .poll(
        async () => {
          await editor.treeItem(name).click();
          return dataOf(name).isVisible();
        },
        { interval: 500 },
      )
      .toBe(true);
  }

  async function goTo(typed: string, label = typed) {
    await editor.runCommand('Dumpscope: Go to Object');
    await editor.page.getByPlaceholder('A name, an entry id').waitFor();
    await editor.pick(label, typed);
  }

  async function choose(placeholder: string, label: string) {
    await editor.page.getByPlaceholder(placeholder).waitFor();
    await editor.pick(label);
  }

  async function acceptName(suggested: string) {
    expect(await editor.answerDialog()).toBe(inFolder(suggested));
  }

  /** The engines of this test's editor that have a file open. */
  function enginesReading(name: string) {
    return readdirSync('/proc')
      .map(Number)
      .filter((pid) => {
        try {
          const isOurs = readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(editor.server.home);
          return (
            isOurs &&
            readdirSync(`/proc/${pid}/fd`).some(
              (fd) => readlinkSync(`/proc/${pid}/fd/${fd}`) === inFolder(name),
            )
          );
        } catch {
          return false;
        }
      });
  }

  it('opens a dump on a click, with its overview and its tree', async () => {
    await editor.openFile('pg18-gzip-piped.dump');
    await currentTab('Overview').waitFor();
    expect(await editor.webview.locator('.header-line').innerText()).toMatch(/PostgreSQL 18.*custom, gzip/);
    await editor.treeItem('many_rows').getByText('KiB').waitFor();
  });

  it('shows the rows and the parts of a table that is chosen in the tree', async () => {
    await editor.treeItem('many_rows').click();
    await currentTab('Data').waitFor();
    await cell('c4').waitFor();
    await expand('many_rows');
    await expand('Constraints');
    await editor.treeItem('many_rows_pkey').click();
    await editor.webview
      .getByRole('tabpanel', { name: 'Definition' })
      .getByText('PRIMARY KEY')
      .first()
      .waitFor();
    await editor.webview.getByRole('button', { name: 'Back', exact: true }).click();
    await currentTab('Data').waitFor();
    await expect.poll(() => editor.treeItem('many_rows').getAttribute('aria-selected')).toBe('true');
  });

  it('extracts SQL on a right-click', async () => {
    await editor.contextMenu(editor.treeItem('many_rows'), 'Extract SQL…');
    await choose('What should it hold?', 'Definition');
    await choose('Where should it go?', 'Open in an Editor');
    await expect.poll(() => textEditor().innerText()).toMatch(/CREATE\sTABLE\spublic.many_rows/);
    await editor.runCommand('View: Revert and Close Editor');
  });

  it('opens the statistics', async () => {
    await tab('Statistics').click();
    const facts = editor.webview.getByRole('tabpanel', { name: 'Statistics' }).locator('dl > div');
    await expect
      .poll(() => facts.allTextContents())
      .toEqual(
        expect.arrayContaining([
          'Blocks37',
          'Stored29.6 KiB',
          'Raw1.4 MiB',
          'Chunks44',
          'Data offsetsMissing',
        ]),
      );
  });

  it('goes to an object, and shows its name as text', async () => {
    await tab('Data').click();
    await goTo('<img', MARKUP);
    await editor.webview.getByRole('columnheader', { name: '<i>id</i>' }).waitFor();
    await editor.treeItem(MARKUP).waitFor();
    expect(await editor.webview.locator('img[src="x"], i').count()).toBe(0);
  });

  it('comes back to the same table after a window reload', { timeout: 240_000 }, async () => {
    // The page saves its place once it has the table's name, which it asks for before any row.
    await editor.webview.getByRole('gridcell').getByText(/\S/).first().waitFor();
    await editor.reload();
    await editor.webview.getByRole('columnheader', { name: '<i>id</i>' }).waitFor();
  });

  it('answers to its keys', async () => {
    const { keyboard } = editor.page;
    await tab('Data').click();
    await tab('Data').press('ArrowRight');
    await keyboard.press('Enter');
    await currentTab('Definition').waitFor();
    await keyboard.press(process.platform === 'darwin' ? 'Control+-' : 'Alt+ArrowLeft');
    await currentTab('Data').waitFor();
    await keyboard.press('ControlOrMeta+Shift+O');
    await editor.page.getByPlaceholder('A name, an entry id').waitFor();
  });

  it('lists entries in TOC order on request', async () => {
    await editor.runCommand('Dumpscope: Show in TOC Order');
    await editor.treeItem(`Odd Names.${MARKUP}`).waitFor();
    await editor.runCommand('Dumpscope: Group by Schema');
    await editor.treeItem(MARKUP).waitFor();
    await editor.closeAll();
  });

  it('keeps icons, links and markup in names and cells as text', async () => {
    await openAsDump('hostile.sql');
    await showTable(ICON_AND_LINK);
    await cell(MARKUP).waitFor();
    await editor.runCommand('Dumpscope: Go to Object');
    await editor.page.locator('.quick-input-list').getByText('(zap)').first().waitFor();
    expect(await editor.page.locator('.codicon-zap').count()).toBe(0);
    await editor.page.keyboard.press('Escape');

    await editor.contextMenu(editor.treeItem(ICON_AND_LINK), 'Extract SQL…');
    await choose('What should it hold?', 'Definition');
    await choose('Where should it go?', 'Save to a File');
    await acceptName('public.$(zap) [x](command_noop).sql');
    await toast('Saved').waitFor();
    await editor.closeAll();
  });

  it('shows no link in a message that names a table', async () => {
    writeFileSync(inFolder('hostile.sql'), HOSTILE_DUMP.slice(0, -10));
    await openAsDump('hostile.sql');
    await editor.treeItem(ICON_AND_LINK).getByText('damaged').waitFor();
    await editor.contextMenu(editor.treeItem(ICON_AND_LINK), 'Extract SQL…');
    await choose('What should it hold?', 'Definition and Data');
    await choose('Where should it go?', 'Copy to the Clipboard');
    await toast('command:noop').waitFor();
    expect(await toast('command:noop').locator('.notification-list-item-message a').count()).toBe(0);
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.closeAll();
  });

  it('opens a directory dump from the Explorer', async () => {
    await openAsDump('pg18-dir-zstd');
    await editor.webview.locator('.header-line').getByText('directory, zstd').waitFor();
    await editor.closeAll();
  });

  it('names a file that is not a dump, and opens it as text', async () => {
    await editor.openFile('not-mysql.dump');
    expect(await editor.webview.getByRole('alert').innerText()).toMatch(/MySQL/);
    expect(await accessibilityProblems(editor.webview)).toEqual([]);
    await editor.webview.getByRole('button', { name: 'Open as Text' }).click();
    await expect.poll(() => textEditor().innerText()).toMatch(/MySQL/);
    await editor.closeAll();
  });

  it('asks which dump of a zip to open', async () => {
    await editor.openFile('two.dump');
    await editor.webview.getByText('Choose the one to open.').waitFor();
    expect(await accessibilityProblems(editor.webview)).toEqual([]);
    await editor.webview.getByRole('button', { name: 'tuesday.dump' }).click();
    await editor.treeItem('orders').waitFor();
    await editor.closeAll();
  });

  it('marks damage, refuses to extract it, and salvages on request', async () => {
    await editor.openFile('cut-in-data-gzip.dump');
    await editor.webview.getByText('This dump is damaged.').waitFor();
    await editor.treeItem('orders').getByText('damaged').waitFor();
    await editor.treeItem('products').getByText('damaged').waitFor();
    await editor.contextMenu(editor.treeItem('orders'), 'Extract SQL…');
    await choose('What should it hold?', 'Definition and Data');
    await choose('Where should it go?', 'Save to a File');
    await acceptName('public.orders.sql');
    await toast('failed').waitFor();
    expect(readdirSync(editor.folder).filter((name) => name.includes('orders'))).toEqual([]);
    await toast('failed').getByRole('button', { name: 'Salvage What Can Be Read' }).click();
    await expect.poll(() => existsSync(inFolder('public.orders.sql'))).toBe(true);
    await editor.closeAll();
  });

  it('follows a file that changes on disk, and stays on the same table', async () => {
    await editor.openFile('nightly.dump');
    await editor.webview.getByText('public.products').waitFor();
    await showTable('products');
    copyFileSync(corpusPath('wrapped/shop-utf8-bom.sql'), inFolder('nightly.dump'));
    await editor.webview.locator('.header-line').getByText('plain SQL').waitFor();
    await dataOf('products').waitFor();
  });

  it.runIf(process.platform === 'linux')(
    'recovers when the engine is killed, and frees the file on closing',
    async () => {
      // An idle engine closes its file, so it can be told from the spare one only just after a read.
      let reader;
      const watch = setInterval(() => (reader = enginesReading('nightly.dump')[0] ?? reader), 100);
      onTestFinished(() => clearInterval(watch));
      await editor.closeAll();
      await expect.poll(() => enginesReading('nightly.dump')).toEqual([]);
      reader = undefined;
      await editor.openFile('nightly.dump');
      await showTable('products');
      await expect.poll(() => reader).toBeDefined();

      const engine = reader;
      process.kill(engine, 'SIGKILL');
      await toast('stopped unexpectedly').waitFor();
      await showTable('customers');
      await editor.webview.getByRole('columnheader', { name: 'city' }).waitFor();

      await expect.poll(() => reader).not.toBe(engine);
      const successor = reader;
      await editor.closeAll();
      await expect.poll(() => existsSync(`/proc/${successor}`)).toBe(false);
      expect(enginesReading('nightly.dump')).toEqual([]);
    },
  );
});
