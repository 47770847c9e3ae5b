import axe from 'axe-core';
import type { FrameLocator } from 'playwright-core';

/** What axe-core finds wrong in a webview against WCAG 2.1 AA: a line for each element, so none is a pass. */
export async function accessibilityProblems(webview: FrameLocator): Promise<string[]> {
  const frame = await (await webview.owner().elementHandle()).contentFrame();
  await frame.evaluate(`window.axe || (() => { ${axe.source} })(); true`);
  const { violations } = await frame.evaluate<axe.AxeResults>(
    `axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] })`,
  );
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`),
  );
}
