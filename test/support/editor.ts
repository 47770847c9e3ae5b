import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { MANIFEST } from '../../scripts/lib/paths.js';
import { CodeServer, type WindowOptions } from './code-server.ts';
import { packagedExtension } from './vsix.ts';

export const THEMES = {
  dark: { label: 'Dark Modern', className: 'vs-dark' },
  light: { label: 'Light Modern', className: 'vs' },
  'high-contrast': { label: 'Dark High Contrast', className: 'hc-black' },
  'high-contrast-light': { label: 'Light High Contrast', className: 'hc-light' },
};
export type Theme = keyof typeof THEMES;

export interface EditorOptions extends WindowOptions {
  /** Files and folders to copy into a new workspace folder. */
  files?: string[];
  /** Files to write there, by name. The Explorer misses those that come before its watcher has started. */
  contents?: Record<string, string | Uint8Array>;
  /** An existing folder to open instead. */
  folder?: string;
  settings?: object;
  /** Opens the folder in Restricted Mode. */
  restricted?: boolean;
}

/** A real VS Code with the packaged extension installed. Starting one takes seconds: share it between tests. */
export class Editor {
  private claimsFiles = false;

  private constructor(
    readonly server: CodeServer,
    readonly page: Page,
    /** The open folder. */
    readonly folder: string,
  ) {}

  static async start(options: EditorOptions = {}): Promise<Editor> {
    const server = new CodeServer({
      'workbench.colorTheme': THEMES.dark.label,
      // A file that is being written would push the Explorer's rows down for a moment.
      'files.exclude': { '**/.*': true },
      ...options.settings,
    });
    try {
      server.install(await packagedExtension());
      for (const path of options.files ?? []) {
        cpSync(path, join(server.workspace, basename(path)), { recursive: true });
      }
      for (const [name, content] of Object.entries(options.contents ?? {})) {
        writeFileSync(join(server.workspace, name), content);
      }

      const { page, url } = await server.start(
        options,
        options.restricted ? [] : ['--disable-workspace-trust'],
      );
      const editor = new Editor(server, page, options.folder ?? server.workspace);
      url.searchParams.set('folder', editor.folder);
      await page.goto(url.href);
      await editor.waitForContributions();
      return editor;
    } catch (error) {
      await server.stop();
      throw error;
    }
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  /** The page inside the webview that is showing. */
  get webview(): FrameLocator {
    const frame = this.page.locator('iframe.webview').filter({ visible: true }).last();
    return frame.contentFrame().frameLocator('#active-frame');
  }

  /** A row of any tree in the side bar, by its label. Text must match the whole label. */
  treeItem(label: string | RegExp): Locator {
    return this.page
      .locator('.part.sidebar')
      .getByRole('treeitem')
      .filter({ has: this.page.locator('.label-name').getByText(label, { exact: true }) })
      .first();
  }

  /** A row of the Explorer, once that has caught up with the folder: until then rows move under a click. */
  async file(name: string): Promise<Locator> {
    const explorer = this.page.locator('.explorer-folders-view');
    const row = explorer.getByRole('treeitem', { name, exact: true });
    if (!(await row.isVisible())) await this.runCommand('File: Focus on Files Explorer');
    await retry(async () => {
      const count = readdirSync(this.folder).filter((other) => !other.startsWith('.')).length;
      await row.and(explorer.locator(`[aria-setsize="${count}"]`)).waitFor({ timeout: 2000 });
    });
    return row;
  }

  /** Clicks a file in the Explorer. */
  async openFile(name: string): Promise<void> {
    await (await this.file(name)).click();
    if (this.claimsFiles || !/\.(dump|pgdump|backup)$/.test(name)) return;

    // The workbench takes up custom editors some time after commands, and until then opens a dump as text.
    const asText = this.page.locator(
      '.editor-instance :is(.monaco-editor, .editor-placeholder-label-container)',
    );
    await asText.or(this.page.locator('iframe.webview')).first().waitFor();
    this.claimsFiles = (await asText.count()) === 0;
    if (this.claimsFiles) return;
    await this.runCommand('View: Close Editor');
    await this.openFile(name);
  }

  /** Waits until they have gone, so that what follows cannot find the page or the tree of an old one. */
  async closeAll(): Promise<void> {
    await this.runCommand('View: Close All Editors');
    await this.page.locator('.part.editor .tab').first().waitFor({ state: 'detached' });
    await this.page.locator('iframe.webview').first().waitFor({ state: 'detached' });
  }

  /** Runs a command by the title that the Command Palette shows. */
  async runCommand(title: string): Promise<void> {
    // A webview takes the focus a moment after it is told to, which closes a palette that has just opened.
    await retry(async () => {
      await this.openPalette();
      await this.quickInput.fill(`>${title}`, { timeout: 5000 });
      await this.quickPickRow(title).click({ trial: true, timeout: 5000 });
    });
    await this.quickPickRow(title).click();
  }

  /** Like `runCommand`, without the mouse. The title must be the first match. */
  async typeCommand(title: string): Promise<void> {
    const first = this.page.locator('.quick-input-list .monaco-list-row.focused', { hasText: title });
    await retry(async () => {
      await this.openPalette();
      await this.quickInput.fill(`>${title}`, { timeout: 5000 });
      await first.waitFor({ timeout: 5000 });
    });
    await this.page.keyboard.press('Enter');
  }

  /** Types into the open quick pick and chooses the first row that contains `label`. */
  async pick(label: string, typed = label): Promise<void> {
    await this.quickInput.fill(typed);
    await this.quickPickRow(label).click();
  }

  /** Answers the open input box. */
  async answer(text: string): Promise<void> {
    await this.quickInput.fill(text);
    await this.quickInput.press('Enter');
  }

  /** Waits for a file dialog and accepts `path`, or else what it suggests. Returns the path that it accepted. */
  async answerDialog(path?: string): Promise<string> {
    // When it has listed its first folder, it puts its suggestion over whatever was typed.
    await this.page.locator('.quick-input-list .label-name').getByText('..', { exact: true }).waitFor();
    if (path !== undefined) await this.quickInput.fill(path);
    const accepted = await this.quickInput.inputValue();
    // It ignores Enter while it is listing another.
    await retry(async () => {
      if (await this.quickInput.isVisible()) await this.quickInput.press('Enter', { timeout: 2000 });
      await this.quickInput.waitFor({ state: 'hidden', timeout: 2000 });
    });
    return accepted;
  }

  /** Right-clicks, in the workbench or in a webview, and follows the labels through the menu and its submenus. */
  async contextMenu(target: Locator, ...labels: string[]): Promise<void> {
    const items = labels.map((label) =>
      this.page.locator('.monaco-menu .action-label').getByText(label, { exact: true }).last(),
    );
    await target.waitFor();
    // A webview that is still opening takes the focus, which closes the menu.
    await retry(async () => {
      if (await items[0]!.isVisible()) return;
      if (await this.page.locator('.monaco-menu').first().isVisible())
        await this.page.keyboard.press('Escape');
      await target.click({ button: 'right' });
      await items[0]!.waitFor({ timeout: 10_000 });
    });
    for (const [at, item] of items.entries()) {
      const next = items[at + 1];
      await item.waitFor();
      // A menu ignores clicks until a timer of its own has run, which a busy page puts off.
      await retry(async () => {
        if (await item.isVisible()) await item.click({ timeout: 2000 });
        await (next ?? item).waitFor({ state: next ? 'visible' : 'hidden', timeout: 500 });
      });
    }
  }

  async setTheme(theme: Theme): Promise<void> {
    const { label, className } = THEMES[theme];
    await this.runCommand('Preferences: Color Theme');
    await this.page.getByPlaceholder('Color Theme').waitFor();
    await this.pick(label);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
    // Webviews are told of the new colours a moment later.
    await this.page.waitForTimeout(300);
  }

  async screenshot(path: string): Promise<void> {
    await this.page.screenshot({ path, animations: 'disabled' });
  }

  clipboard(): Promise<string> {
    return this.page.evaluate('navigator.clipboard.readText()');
  }

  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load');
    await this.runCommand('Developer: Reload Window');
    await loaded;
    await this.waitForContributions();
  }

  private get quickInput(): Locator {
    return this.page.locator('.quick-input-box input');
  }

  private quickPickRow(label: string): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: label }).first();
  }

  private async openPalette(): Promise<void> {
    await retry(async () => {
      await this.page.keyboard.press('F1');
      await this.quickInput.waitFor({ timeout: 3000 });
    });
  }

  /** A dump that is clicked before the extension is registered opens in the text editor. */
  private async waitForContributions(): Promise<void> {
    await this.page.locator('.monaco-workbench .part.sidebar').waitFor({ state: 'attached' });
    await retry(async () => {
      await this.page.keyboard.press('Escape');
      await this.openPalette();
      await this.quickInput.fill(`>${MANIFEST.displayName}`, { timeout: 2000 });
      await this.quickPickRow(`${MANIFEST.displayName}:`).waitFor({ timeout: 2000 });
    });
    await this.page.keyboard.press('Escape');
  }
}

async function retry(attempt: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + 120_000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline || (error as Error).name !== 'TimeoutError') throw error;
    }
  }
}
