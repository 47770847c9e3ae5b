import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, vi } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { buildArchive } from '../support/synthetic.ts';

/** Tables t1, t2 and so on, of so many MiB each, in rows of 4 KiB. */
export function pipedDump(sizes: number[], letter = 'a'): Buffer {
  const blocks = sizes.map((size, at) => {
    const rows = Array.from(
      { length: size * 256 },
      (_, row) => `${`t${at + 1} row ${row} `.padEnd(4095, letter)}\n`,
    );
    return { id: at + 1, chunks: [...rows, '\\.\n\n\n'].map((text) => Buffer.from(text)) };
  });
  return buildArchive(blocks, { codec: 'none' }).bytes;
}

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-remote-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function setEnvironment(variables: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value || undefined);
}

/** Gives each test these variables, and takes back any that it sets. */
export function useEnvironment(variables: () => Record<string, string>): void {
  beforeEach(() => setEnvironment(variables()));
  afterEach(() => void vi.unstubAllEnvs());
}

/** Runs the built program, without blocking the servers in this process. */
export function builtCli(
  args: string[],
  variables = {},
): Promise<{ status: number; stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...variables } };
    execFile(process.execPath, [join(DIST, 'cli.js'), ...args], options, (error, stdout, stderr) =>
      resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
    );
  });
}

export const s3Error = (code: string, more = ''): string =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code>${more}</Error>`;
