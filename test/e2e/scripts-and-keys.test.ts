import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Encrypter, generateIdentity, identityToRecipient } from 'age-encryption';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { accessibilityProblems } from '../support/accessibility.ts';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

/** A folder to keep screenshots in, for whoever changes these views. */
const SHOTS = process.env.DUMPSCOPE_SCREENSHOTS;
/** The embedded server has to start. */
const SLOW = { timeout: 90_000 };

describeWithEditor('scripts and encrypted dumps', () => {
  let editor: Editor;
  const view = () => editor.webview.locator('.panel:not([inert])');
  const button = (name: string) => editor.webview.getByRole('button', { name, exact: true });
  const tab = (name: string) => editor.webview.getByRole('tab', { name }).click(SLOW);
  const grid = () =>
    expect.poll(async () => (await view().getByRole('gridcell').allTextContents()).join('|'), SLOW);
  const isOpen = () =>
    editor.webview.getByRole('heading', { level: 1, name: 'bookshop', exact: true }).waitFor();

  async function look(name: string) {
    expect.soft(await accessibilityProblems(editor.webview), name).toEqual([]);
    for (const theme of SHOTS ? (['light', 'dark'] as const) : []) {
      await editor.setTheme(theme);
      await editor.screenshot(join(SHOTS!, `${name}-${theme}.png`));
    }
  }

  async function ask(sql: string) {
    await tab('Query');
    await view().getByRole('textbox', { name: 'SQL query' }).fill(sql);
    await view().getByRole('textbox', { name: 'SQL query' }).press('Control+Enter');
  }

  beforeAll(async () => {
    const dump = readFileSync(SAMPLE);
    const key = await generateIdentity();
    const [byKey, byPassphrase] = [new Encrypter(), new Encrypter()];
    byKey.addRecipient(await identityToRecipient(key));
    byPassphrase.setPassphrase('open sesame');
    byPassphrase.setScryptWorkFactor(10);
    const script = readFileSync(corpusPath('reported/scripts/serial-left-out.sql'), 'utf8');
    editor = await Editor.start({
      contents: {
        'pantry.dump': `DROP TABLE jars;\n${script}INSERT INTO jars VALUES (9, 7, 'fig');\n`,
        'key.txt': key,
        'by-key.dump.age': await byKey.encrypt(dump),
        'by-passphrase.dump.age': await byPassphrase.encrypt(dump),
        'encoded.b64.dump': dump.toString('base64'),
      },
      settings: { 'dumpscope.decryption.commands': { '.b64.dump': 'openssl base64 -d -A' } },
    });
  });
  afterAll(() => editor?.stop());

  it('shows the tables that a script leaves, and what failed', { timeout: 300_000 }, async () => {
    await editor.openFile('pantry.dump');
    await button('Show 1 more failure').click(SLOW);
    await editor.webview.getByText(/Line 6 of the script failed: .*foreign key/).waitFor();
    await ask('select jars.id, label, filling from jars join shelves on shelves.id = shelf_id order by 1');
    await grid().toBe('1|bottom|plum|2|top|quince');
    await look('script');

    await button('Show as Written').click();
    await button('Run the Script').waitFor();
    await editor.closeAll();
  });

  it('asks for the key of an encrypted dump, and queries it', { timeout: 300_000 }, async () => {
    await editor.openFile('by-key.dump.age');
    await button('Choose Key File…').waitFor();
    await look('locked');
    await button('Choose Key File…').click();
    await editor.answerDialog(join(editor.folder, 'key.txt'));
    await isOpen();
    await ask(`select to_char(count(*), 'FM999999') <> '0' from sales.orders`);
    await grid().toMatch(/^t/);
    await editor.closeAll();
  });

  it('asks for a passphrase until it is right', async () => {
    await editor.openFile('by-passphrase.dump.age');
    await button('Enter Passphrase…').click();
    await editor.answer('open barley');
    await editor.webview.getByText('The passphrase is wrong.').waitFor();
    await button('Enter Passphrase…').click();
    await editor.answer('open sesame');
    await isOpen();
    await editor.closeAll();
  });

  it("reads a file through the command of the user's settings", async () => {
    await editor.openFile('encoded.b64.dump');
    await isOpen();
  });

  it('asks for the key of the dump that it is compared with', async () => {
    const choose = async (name: string) => {
      await editor.page.getByPlaceholder('earlier dump').waitFor();
      await editor.pick(name);
    };
    await editor.runCommand('Dumpscope: Verify Dump');
    await button('Compare Row Counts…').click();
    await choose('by-passphrase.dump.age');
    await editor.page.getByText('Passphrase for by-passphrase.dump.age').waitFor();
    await editor.answer('open sesame');
    await view().getByText('by-passphrase.dump.age').waitFor();
    await button('Compare Row Counts…').click();
    await choose('by-key.dump.age');
    await editor.answerDialog(join(editor.folder, 'key.txt'));
    await view().getByText('by-key.dump.age').waitFor();
    await view().getByText('none has vanished or shrunk').waitFor();

    await editor.runCommand('Dumpscope: Compare Dump With');
    await choose('by-key.dump.age');
    await editor.answerDialog(join(editor.folder, 'key.txt'));
    await view().getByText('15 tables').first().waitFor(SLOW);
  });
});
