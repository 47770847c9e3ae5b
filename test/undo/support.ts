import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cli } from '../support/cli.ts';
import { postgresProgram } from '../support/postgres.ts';

/** Runs a command on a dump that is in memory. */
export async function cliOn(dump, command, ...args) {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-undo-'));
  try {
    writeFileSync(join(folder, 'night.dump'), dump);
    return await cli(command, join(folder, 'night.dump'), ...args);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs a script as a user would, and reads its report: `[put back, skipped, in conflict]` for each table. */
export function run(pg, database, script, flags = ['-v', 'ON_ERROR_STOP=1']) {
  const env = { ...pg.env, PGOPTIONS: '' };
  const { status, stdout, stderr } = spawnSync(postgresProgram('psql'), ['-XqAt', ...flags, database], {
    env,
    input: script,
  });
  const lines = stdout
    .toString()
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split('|'));
  const report = Object.fromEntries(
    lines.map(([table, ...counts]) => [table, counts.slice(0, 3).map(Number)]),
  );
  return { status, report, stdout: stdout.toString(), stderr: stderr.toString() };
}

/** Every row of a schema's tables, one to a line, without the columns `ignored`. */
export const rowsOf = (schemas, ignored = []) => `
  SELECT format('SELECT %L || ((to_jsonb(t.*) - %L::text[])::text COLLATE "C") FROM ONLY %s t ORDER BY 1', relname, '{${ignored}}', oid::regclass)
  FROM pg_class WHERE relkind = 'r' AND relnamespace = ANY ('{${schemas}}'::regnamespace[]) ORDER BY relname \\gexec\n`;
