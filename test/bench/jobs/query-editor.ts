import { readFileSync } from 'node:fs';
import { corpusPath } from '../../support/corpus.ts';
import { Editor } from '../../support/editor.ts';
import { formatMs, type BenchJob } from '../job.ts';
import { median } from '../measure.ts';

/** Runs in the page, from the key to the first cell of the new result: asking from outside would add to the time. */
const TIME_NEXT_RUN = `void (window.took = new Promise((resolve) => {
  const cell = () => document.querySelector('.query-view [role=gridcell]');
  const before = cell();
  addEventListener('keydown', (event) => {
    if (event.key !== 'Enter') return;
    const started = performance.now();
    const look = () => (cell()?.textContent && cell() !== before ? resolve(performance.now() - started) : requestAnimationFrame(look));
    look();
  }, true);
}))`;

export const jobs: BenchJob[] = [
  {
    id: 'query-next-in-editor',
    title: 'In VS Code: each next answer to the first ten questions on saas',
    must: 200,
    unit: 'ms',
    async measure() {
      if (process.platform === 'win32') return 'code-server does not run on Windows';
      const questions = readFileSync(corpusPath('saas/questions.txt'), 'utf8').split('\n').slice(0, 11);
      const editor = await Editor.start({ files: [corpusPath('saas/saas.dump')] });
      const times: number[] = [];
      try {
        await editor.openFile('saas.dump');
        await editor.webview.getByRole('tab', { name: 'Query' }).click();
        const input = editor.webview.getByRole('textbox', { name: 'SQL query' });
        for (const sql of questions) {
          await input.fill(sql);
          // People take at least this long to write a query.
          await editor.page.waitForTimeout(1500);
          await input.evaluate(TIME_NEXT_RUN);
          await input.press('Control+Enter');
          times.push(await input.evaluate<number>('window.took'));
        }
      } finally {
        await editor.stop();
      }
      const next = times.slice(1);
      return { value: median(next), detail: `slowest ${formatMs(Math.max(...next))}` };
    },
  },
];
