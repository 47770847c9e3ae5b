import { linkSync, mkdtempSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Locator } from 'playwright-core';
import { Editor } from '../../support/editor.ts';
import type { Bench, BenchJob } from '../job.ts';
import { median } from '../measure.ts';

type Timings = Record<string, number[]>;

async function measureInEditor(bench: Bench): Promise<Timings> {
  const files = {
    'large.dump': await bench.workloads.path('events-tenfold.dump'),
    'wide.dump': await bench.workloads.path('wide.dump'),
  };
  const folder = mkdtempSync(join(dirname(files['wide.dump']), 'editor-'));
  for (const [name, path] of Object.entries(files)) linkSync(path, join(folder, name));
  const editor = await Editor.start({
    folder,
    settings: { 'dumpscope.indexCache.enabled': false },
    viewport: { width: 1400, height: 1000 },
  });
  const timings: Timings = {};
  const data = (): Locator => editor.webview.locator('#panel-data');
  const record = (name: string, ms: number): void => void (timings[name] ??= []).push(ms);
  const click = (): Promise<void> => editor.page.mouse.down().then(() => editor.page.mouse.up());

  /** The page itself looks in each frame: asking it from here would take the cores that are being timed. */
  async function time(name: string, act: () => Promise<void>, selector: string, text: string): Promise<void> {
    const page = editor.webview.locator('body');
    await page.evaluate(`void (window.seen = new Promise((resolve, reject) => {
      setTimeout(reject, 60_000, new Error('Nothing came of ${name}.'));
      const look = () => [...document.querySelectorAll('#panel-data ${selector}')].some((one) => one.textContent.includes('${text}'))
        ? setTimeout(() => resolve(Date.now()))
        : requestAnimationFrame(look);
      look();
    }))`);
    const started = Date.now();
    await act();
    record(name, (await page.evaluate<number>('window.seen')) - started);
  }

  async function timeClick(name: string, target: Locator, selector: string, text: string): Promise<void> {
    await target.hover();
    await time(name, click, selector, text);
  }

  async function open(file: string, name: string, table: string): Promise<void> {
    await editor.closeAll();
    // The engine for the next dump starts in the background.
    await editor.page.waitForTimeout(1500);
    await (await editor.file(file)).hover();
    const listed = editor.webview.locator('#panel-overview').getByText(table);
    const started = Date.now();
    await click();
    // There is no page to ask yet, and Playwright's own waiting backs off to half a second.
    while ((await listed.count().catch(() => 0)) === 0) {
      if (Date.now() - started > 60_000) throw new Error(`Nothing came of ${name}.`);
    }
    record(name, Date.now() - started);
  }

  try {
    await editor.openFile('large.dump');
    await editor.treeItem('zedtable').waitFor();
    for (let run = 0; run < bench.runs; run++) {
      await open('large.dump', 'open-large', 'zedtable');
      await timeClick('first-rows', editor.treeItem('events'), '[role=gridcell]', '@');
      await data().getByRole('progressbar').waitFor();
      await timeClick('last-table', editor.treeItem('zedtable'), '[role=columnheader]', 'f1');
      await editor.treeItem('events').click();
      await timeClick('stop', data().getByRole('button', { name: 'Stop' }), '> *', 'Indexing is stopped');
      await data().getByRole('button', { name: 'Resume' }).click();
      await data().getByRole('progressbar').waitFor({ state: 'detached', timeout: 120_000 });
      const row = Math.floor(2_345_678 * bench.workloads.scale);
      await data().getByPlaceholder('Go to row').fill(String(row));
      await time('jump', () => editor.page.keyboard.press('Enter'), `[aria-rowindex="${row + 1}"]`, '@');

      await open('wide.dump', 'open-wide', 't00001');
      const listed = editor.webview.locator('#panel-overview').getByText('t00002');
      await timeClick('wide-table', listed, '[role=columnheader]', 'amount');
    }
  } finally {
    await editor.stop();
    rmSync(folder, { recursive: true });
  }
  return timings;
}

let measured: Promise<Timings> | undefined;

export const jobs: BenchJob[] = (
  [
    ['open-large', 'Click on a file of several GB to its overview'],
    ['first-rows', 'Click on its table to the first rows', 500],
    ['last-table', 'Click on its last table, while the first is indexed', 500],
    ['stop', 'Stop indexing', 1000],
    ['jump', 'Go to a row of the indexed table', 150],
    ['open-wide', 'Click on wide to its overview', 1000],
    ['wide-table', 'Click on one of its tables to the grid', 500],
  ] as const
).map(([id, title, must]) => ({
  id: `editor-${id}`,
  title: `In VS Code: ${title[0].toLowerCase()}${title.slice(1)}`,
  must,
  unit: 'ms',
  async measure(bench) {
    if (process.platform === 'win32') return 'code-server does not run on Windows';
    const times = (await (measured ??= measureInEditor(bench)))[id];
    return { value: median(times), detail: `slowest ${Math.max(...times).toFixed(0)} ms` };
  },
}));
