import { runCli } from '../../src/cli/run.ts';

/**
 * Runs a command line in this process, without the index cache unless `--cache` comes first. Running a script takes
 * seconds, so the tests' own SQL is read as written, unless `--run` comes first.
 */
export async function cli(...argv) {
  const output = [];
  let stderr = '';
  const [mode] = argv[0] === '--cache' || argv[0] === '--run' ? argv.splice(0, 1) : [];
  const defaults = { '--cache': [], '--run': ['--no-cache'] }[mode] ?? ['--no-cache', '--as-written'];
  const args = [argv[0], ...defaults, ...argv.slice(1)];
  const status = await runCli(args, {
    job: {},
    isTerminal: false,
    async writeOutput(pieces) {
      for await (const piece of pieces) output.push(piece);
    },
    writeError: (text) => (stderr += text),
  });
  const bytes = Buffer.concat(output);
  return { status, bytes, stdout: bytes.toString(), stderr };
}
