import { runCli } from '../../src/cli/run.ts';

/** Runs a command line in this process, without the index cache unless `--cache` comes first. */
export async function cli(...argv) {
  const output = [];
  let stderr = '';
  const args = argv[0] === '--cache' ? argv.slice(1) : [argv[0], '--no-cache', ...argv.slice(1)];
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
