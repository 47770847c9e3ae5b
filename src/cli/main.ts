import { isatty } from 'node:tty';
import { checkStandardOutput, writeToDescriptor, writeToStream } from '../node/output.ts';
import { ProgressLine } from './progress-line.ts';
import { runCli } from './run.ts';

const STANDARD_OUTPUT = 1;
const STANDARD_ERROR = 2;
/** Time to remove a partial file before a job that does not hear the stop is cut off. */
const GRACE_MS = 1000;

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.once(signal, () => {
    stop.abort();
    setTimeout(() => process.kill(process.pid, signal), GRACE_MS).unref();
  });
}

const isTerminal = isatty(STANDARD_OUTPUT);
const progress = isatty(STANDARD_ERROR) ? new ProgressLine(process.stderr) : undefined;
const job = { signal: stop.signal, onProgress: progress?.show };

void runCli(process.argv.slice(2), {
  job,
  isTerminal,
  writeOutput(pieces) {
    if (!isTerminal) return writeToDescriptor(STANDARD_OUTPUT, pieces, job);
    progress?.end();
    return writeToStream(process.stdout, pieces);
  },
  checkOutput: checkStandardOutput,
  writeError(text) {
    progress?.clear();
    // A reader that has left, as in `2>&1 | head`, must not change the exit status.
    if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', () => undefined);
    process.stderr.write(text);
  },
}).then((status) => {
  process.exitCode = status;
  progress?.end();
});
