import fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished } from 'vitest';
import { corpusPath } from '../support/corpus.ts';
import { Editor } from '../support/editor.ts';
import { describeWithEditor } from '../support/tools.ts';

const SHOP = fs.readFileSync(corpusPath('damaged/original/none-piped.dump'));
const OTHER_SHOP = Buffer.from(SHOP.toString('latin1').replace('Kettle', 'Bottle'), 'latin1');
const CUT = SHOP.subarray(0, -200);
const SHOTS = process.env.DUMPSCOPE_SCREENSHOTS;

describeWithEditor('a dump that changes on disk', () => {
  let editor: Editor;
  const at = (name: string) => join(editor.folder, name);
  const button = (name: string) =>
    editor.webview.locator('.panel:not([inert])').getByRole('button', { name, exact: true });
  const text = (selector: string) =>
    expect.poll(async () => (await editor.webview.locator(selector).allTextContents()).join());
  const shot = (name: string) => SHOTS && editor.screenshot(join(SHOTS, `changing-${name}.png`));

  function write(name: string, bytes: Uint8Array) {
    fs.writeFileSync(at(name), bytes);
    fs.utimesSync(at(name), 1000, 1000);
  }

  function renameOver(name: string, bytes: Uint8Array) {
    write('.next', bytes);
    fs.renameSync(at('.next'), at(name));
  }

  async function verify(verdict: string) {
    await editor.webview.getByTitle('Verify the whole dump').click();
    await text('.verdict h2').toBe(verdict);
  }

  async function verifyAgain(verdict: string) {
    await button('Verify Again').click();
    await text('.verdict h2').toBe(verdict);
  }

  beforeAll(async () => {
    const names = ['a', 'b', 'link', 'same', 'growing'];
    editor = await Editor.start({
      files: [corpusPath('archives/pg18-dir-lz4')],
      contents: Object.fromEntries(names.map((name) => [`${name}.dump`, SHOP])),
    });
  });
  afterEach(() => editor.closeAll());
  afterAll(() => editor?.stop());

  it('is verified anew when the target of its link is replaced', async () => {
    fs.mkdirSync(at('.elsewhere'));
    write('.elsewhere/target', SHOP);
    fs.symlinkSync(at('.elsewhere/target'), at('.link'));
    fs.renameSync(at('.link'), at('link.dump'));
    await editor.openFile('link.dump');
    await verify('Sound');
    renameOver('.elsewhere/target', CUT);
    await verifyAgain('Damaged');
  });

  it('is verified anew when it is replaced by one of the same size and time', async () => {
    write('same.dump', SHOP);
    await editor.openFile('same.dump');
    await verify('Sound');
    renameOver('same.dump', Buffer.from(SHOP).fill(0, SHOP.length - 200));
    // The watcher may be first, and then the old verdict is gone already.
    await editor.page.waitForTimeout(3000);
    await button('Verify Again').or(button('Verify')).click();
    await text('.verdict h2').toBe('Damaged');
  });

  it('is verified anew when its folder is replaced', async () => {
    await editor.contextMenu(await editor.file('pg18-dir-lz4'), 'Open as PostgreSQL Dump');
    await verify('Sound');
    fs.cpSync(at('pg18-dir-lz4'), at('.cut'), { recursive: true, preserveTimestamps: true });
    fs.truncateSync(at(`.cut/${fs.readdirSync(at('.cut')).sort()[0]}`), 9);
    fs.renameSync(at('pg18-dir-lz4'), at('.old'));
    fs.renameSync(at('.cut'), at('pg18-dir-lz4'));
    await button('Verify Again').or(button('Verify')).click();
    await text('.verdict h2').toBe('Damaged');
  });

  it('is "still being written" while it grows, and sound when it is complete', async () => {
    let length = SHOP.length - 600;
    fs.writeFileSync(at('growing.dump'), SHOP.subarray(0, length));
    const writer = setInterval(
      () => fs.appendFileSync(at('growing.dump'), SHOP.subarray(length, ++length)),
      250,
    );
    onTestFinished(() => clearInterval(writer));
    await editor.openFile('growing.dump');
    await text('.notices').toMatch(/^Still being written/);
    await verify('Still being written');
    expect(await button('Salvage…').count()).toBe(0);
    await shot('growing');
    clearInterval(writer);
    fs.appendFileSync(at('growing.dump'), SHOP.subarray(length));
    await button('Verify').click();
    await text('.verdict h2').toBe('Sound');
    await text('.notices').toBe('');
  });

  it('is compared anew when the other dump is replaced', async () => {
    await editor.openFile('a.dump');
    await editor.webview.getByRole('tab', { name: 'Compare' }).click();
    await button('Compare With…').click();
    await editor.pick('b.dump');
    await text('.compare-status [role=status]').toMatch(/^No rows differ/);
    renameOver('b.dump', OTHER_SHOP);
    await button('Swap Old and New').click();
    await text('.compare').toMatch(/b\.dump changed on disk|1 row differs/);
    await shot('compare');
    if (await button('Try Again').isVisible()) await button('Try Again').click();
    await text('.compare-status [role=status]').toMatch(/^1 row differs/);
  });
});
