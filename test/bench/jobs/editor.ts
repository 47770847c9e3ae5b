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
  const cell = (text: string | RegExp): Locator =>
    data().getByRole('gridcell').getByText(text, { exact: true });

  /** Playwright's own waiting backs off to half a second, so this asks as fast as it can. */
  async function time(name: string, act: () => Promise<void>, outcome: () => Locator): Promise<void> {
    const started = performance.now();
    await act();
    while (
      (await outcome()
        .count()
        .catch(() => 0)) === 0
    ) {
      if (performance.now() - started > 60_000) throw new Error(`Nothing came of "${name}".`);
    }
    (timings[name] ??= []).push(performance.now() - started);
  }

  async function timeClick(name: string, target: Locator, outcome: () => Locator): Promise<void> {
    await target.hover();
    await time(name, () => editor.page.mouse.down().then(() => editor.page.mouse.up()), outcome);
  }

  async function open(file: string, name: string, table: string): Promise<void> {
    await editor.closeAll();
    // The engine for the next dump starts in the background.
    await editor.page.waitForTimeout(1500);
    const row = await editor.file(file);
    await timeClick(name, row, () => editor.webview.locator('#panel-overview').getByText(table));
  }

  try {
    await editor.openFile('large.dump');
    await editor.treeItem('zedtable').waitFor();
    for (let run = 0; run < bench.runs; run++) {
      await open('large.dump', 'open-large', 'zedtable');
      await timeClick('first-rows', editor.treeItem('events'), () => cell(/@/));
      await data().getByRole('progressbar').waitFor();
      await timeClick('last-table', editor.treeItem('zedtable'), () =>
        data().getByRole('columnheader', { name: 'f1' }),
      );
      await editor.treeItem('events').click();
      await timeClick('stop', data().getByRole('button', { name: 'Stop' }), () =>
        data().getByText('Indexing is stopped'),
      );
      await data().getByRole('button', { name: 'Resume' }).click();
      await data().getByRole('progressbar').waitFor({ state: 'detached', timeout: 120_000 });
      const row = String(Math.floor(2_345_678 * bench.workloads.scale));
      await data().getByPlaceholder('Go to row').fill(row);
      await time(
        'jump',
        () => editor.page.keyboard.press('Enter'),
        () =>
          data()
            .locator(`[aria-rowindex="${Number(row) + 1}"]`)
            .getByText(/@/),
      );

      await open('wide.dump', 'open-wide', 't00001');
      const listed = editor.webview.locator('#panel-overview').getByText('t00002');
      await timeClick('wide-table', listed, () => data().getByRole('columnheader', { name: 'amount' }));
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
    ['open-wide', 'Click on wide to its overview'],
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
