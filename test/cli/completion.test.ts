import { execFileSync, spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { COMMANDS } from '../../src/cli/commands.ts';
import { scratchFolder } from '../remote/support.ts';
import { cli } from '../support/cli.ts';

const home = scratchFolder();
const output = async (...args: string[]) => (await cli('--cache', ...args)).stdout;
const has = (shell: string) => spawnSync(shell, ['--version']).status === 0;

describe.runIf(has('bash'))('in bash', () => {
  async function complete(...words: string[]) {
    const call = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _dumpscope; echo "${COMPREPLY[@]}"';
    const args = ['-c', `${await output('completion', 'bash')}${call}`, 'bash', 'dumpscope', ...words];
    return execFileSync('bash', args).toString().split(/\s/).filter(Boolean);
  }

  it('offers every command, and every option that its help lists', async () => {
    expect(await complete('')).toEqual([...COMMANDS.keys()]);
    for (const name of COMMANDS.keys()) {
      const listed = (await output(name, '--help')).match(/(?<=^ {2}(-., | {4}))--[\w-]+/gm);
      expect(await complete(name, '--')).toEqual(listed);
    }
  });

  it('narrows by what is typed, and leaves files to the shell', async () => {
    expect(await complete('ver')).toEqual(['verify']);
    expect(await complete('verify', 'a.dump', '--max')).toEqual(['--max-shrink', '--max-age']);
    expect(await complete('verify', '--against', 'a')).toEqual([]);
    expect(await complete('completion', 'z')).toEqual(['zsh']);
  });

  it('offers the values of an option that has only a few', async () => {
    expect(await complete('export', 'a.dump', '--format', 'js')).toEqual(['jsonl', 'json']);
    expect(await complete('query', '--engine', '=', 'd')).toEqual(['duckdb']);
    expect(await complete('search', '--in', '=')).toEqual(['rows', 'definitions', 'all']);
  });
});

it('describes commands and options to zsh', async () => {
  const script = await output('completion', 'zsh');
  expect(script).toContain("'verify:A verdict for the file and for each table'");
  expect(script).toMatch(/'--against=\[.*\]:FILE:_files'/);
  expect(script).toMatch(/'\*--require-rows=\[.*\]:TABLE: '/);
  expect(script).toMatch(/'--in=\[.*\]:PLACE:\(rows definitions all\)'/);
});

it.runIf(has('zsh'))('registers in a zsh that has not set up completion', async () => {
  const script = `${await output('completion', 'zsh')}echo $_comps[dumpscope]`;
  const env = { ...process.env, ZDOTDIR: home };
  expect(execFileSync('zsh', ['-f', '-c', script], { env }).toString()).toBe('_dumpscope\n');
});

it('refuses another shell', async () => {
  expect(await cli('--cache', 'completion', 'fish')).toMatchObject({ status: 2, stdout: '' });
});
