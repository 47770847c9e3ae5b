import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { MANIFEST } from '../../scripts/lib/paths.js';
import { capture } from '../../scripts/lib/processes.js';
import { TARGETS, thisTarget } from '../../scripts/lib/vsix.js';
import { packagedExtension } from '../support/vsix.ts';

describe("this platform's .vsix", () => {
  const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-unpacked-'));
  let names: string[];

  beforeAll(async () => {
    const files = Object.entries(unzipSync(readFileSync(await packagedExtension())));
    for (const [name, bytes] of files) {
      mkdirSync(dirname(join(scratch, name)), { recursive: true });
      writeFileSync(join(scratch, name), bytes);
    }
    names = files.map(([name]) => name.replace(/^extension\//, ''));
  });
  afterAll(() => rmSync(scratch, { recursive: true, force: true }));

  it('holds the programs, the sample, the licences and every file that the manifest names', () => {
    const named = JSON.stringify(MANIFEST).match(/(?<="(\.\/)?)(dist|media)\/[^"]+/g)!;
    const loaded = [
      'dist/engine.js',
      'dist/webview/main.js',
      'dist/webview/main.css',
      'dist/webview/codicon.ttf',
    ];
    const other = ['media/sample/bookshop.dump', 'LICENSE.txt', 'dist/THIRD-PARTY-NOTICES.txt'];
    expect([...named, ...loaded, ...other].filter((name) => !names.includes(name))).toEqual([]);
  });

  it('gives the licence of the packages in its bundles', () => {
    const notices = readFileSync(join(scratch, 'extension/dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const name of ['preact', 'iconv-lite', '@vscode/codicons']) expect(notices).toContain(`\n${name} `);
  });

  it('holds one DuckDB, which loads from beside the engine', () => {
    const binding = `dist/node_modules/@duckdb/node-bindings-${TARGETS[thisTarget()]}/duckdb.node`;
    expect(names.filter((name) => name.endsWith('.node'))).toEqual([binding]);

    const script = join(scratch, 'extension/dist/ask.js');
    writeFileSync(
      script,
      `import { DuckDBConnection } from '@duckdb/node-api';
       const answer = await (await DuckDBConnection.create()).runAndReadAll('SELECT 6 * 7');
       process.stdout.write(String(answer.getRows()));`,
    );
    expect(capture(process.execPath, [script])).toBe('42');
  });
});
