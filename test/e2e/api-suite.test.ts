import { join } from 'node:path';
import { describe, it } from 'vitest';
import { TOOLS } from '../../scripts/lib/tools.js';
import { runInCodeServer, runInDesktop } from '../support/api-runners.ts';
import { describeWithEditor } from '../support/tools.ts';

const SUITE = join(import.meta.dirname, '../editor/suite.ts');
const TIMEOUT = 600_000;

describeWithEditor('the API suite in code-server', () => {
  it('passes', () => runInCodeServer(SUITE), TIMEOUT);
});

// The same suite again, where there is a display and the download works. `npm test` says so when not.
if (TOOLS.desktop.find()) {
  describe('the API suite in desktop VS Code', () => {
    it('passes', () => runInDesktop(SUITE), TIMEOUT);
  });
}
