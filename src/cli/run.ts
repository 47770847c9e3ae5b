import { parseArgs } from 'node:util';
import packageJson from '../../package.json' with { type: 'json' };
import { toUtf8 } from '../core/base/bytes.ts';
import { DumpError, isDamage } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { printable } from '../core/base/printable.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { withoutSecrets } from '../core/base/url.ts';
import { dumpPathOf } from '../node/open.ts';
import { writeFileAtomically } from '../node/output.ts';
import { errnoOf, systemError } from '../node/system-error.ts';
import type { Command, Console, OptionSpecs, OptionValues } from './command.ts';
import { COMMANDS } from './commands.ts';
import { commandHelp, generalHelp } from './help.ts';
import { errorLines, forTerminal } from './text.ts';

export interface Terminal {
  job: Job;
  isTerminal: boolean;
  writeOutput(pieces: ByteStream): Promise<void>;
  /** Refuses an output that leads into one of these dumps. */
  checkOutput?(dumps: string[]): void;
  writeError(text: string): void;
}

const EXIT_DAMAGED = 1;
const EXIT_FAILED = 2;
const EXIT_INTERRUPTED = 130;

/** Runs one command line and gives its exit status. */
export async function runCli(argv: string[], terminal: Terminal): Promise<number> {
  const progress = { wroteResult: false };
  try {
    return await dispatch(argv, terminal, progress);
  } catch (thrown) {
    const error = systemError(thrown, 'write the output');
    if (error instanceof DumpError && error.code === 'cancelled') return EXIT_INTERRUPTED;
    terminal.writeError(explain(error));
    // Damage met while answering is an answer; damage that stops a dump from opening is not.
    return isDamage(error) && progress.wroteResult ? EXIT_DAMAGED : EXIT_FAILED;
  }
}

async function dispatch(
  [name, ...rest]: string[],
  terminal: Terminal,
  progress: { wroteResult: boolean },
): Promise<number> {
  const say = (text: string): Promise<number> => writeUntilClosed(terminal, [toUtf8(text)]).then(() => 0);
  if (name === '--version' || name === '-V') return say(`dumpscope ${packageJson.version}\n`);
  if (name === 'help' && rest[0]) return dispatch([rest[0], '--help'], terminal, progress);
  if (name === '--help' || name === '-h' || name === 'help') return say(generalHelp());
  if (name === undefined) {
    terminal.writeError(generalHelp());
    return EXIT_FAILED;
  }
  const listing = COMMANDS.get(name);
  if (!listing)
    throw new DumpError('usage', `There is no command "${withoutSecrets(name)}".`, {
      hint: 'See "dumpscope --help".',
    });

  const { command } = await listing.load();
  const { args, options, order } = parse(name, command, rest);
  if (options.help) return say(commandHelp(name, command));
  checkValues(command, options);

  const file = typeof options.file === 'string' && options.file !== '-' ? options.file : undefined;
  const sources = args.map(dumpPathOf);
  if (file === undefined) terminal.checkOutput?.(sources);
  const warn = (message: string): void => terminal.writeError(`dumpscope: ${printable(message)}\n`);
  let isIncomplete = false;
  const console: Console = {
    job: {
      ...terminal.job,
      onNotice({ message, kind }) {
        isIncomplete ||= kind !== undefined;
        warn(message);
      },
    },
    isTerminal: terminal.isTerminal && file === undefined,
    warn,
    protect: (dump) => void sources.push(dumpPathOf(dump)),
    async output(result) {
      progress.wroteResult = true;
      const pieces = typeof result === 'string' ? [toUtf8(result)] : result;
      if (file === undefined) return writeUntilClosed(terminal, pieces);
      await writeFileAtomically(file, pieces, {
        ...terminal.job,
        sources,
        overwrite: true,
      });
      return true;
    },
  };
  return (await command.run(args, options, console, order)) || (isIncomplete ? 1 : 0);
}

/** Gives false if the reader closed the pipe, unless making the pieces had failed by then. */
async function writeUntilClosed(terminal: Terminal, pieces: ByteStream | Uint8Array[]): Promise<boolean> {
  const failures: unknown[] = [];
  async function* watched(): ByteStream {
    try {
      yield* pieces;
    } catch (error) {
      failures.push(error);
      throw error;
    }
  }
  try {
    await terminal.writeOutput(terminal.isTerminal ? forTerminal(watched()) : watched());
    return true;
  } catch (error) {
    if (errnoOf(error) !== 'EPIPE') throw error;
    if (failures.length > 0 && failures[0] !== error) throw failures[0];
    return false;
  }
}

function parse(
  name: string,
  command: Command,
  argv: string[],
): { args: string[]; options: OptionValues<OptionSpecs>; order: string[] } {
  const hint = `See "dumpscope ${name} --help".`;
  const specs = Object.entries<OptionSpecs[string]>({ help: { short: 'h' }, ...command.options });
  const options = Object.fromEntries(
    specs.map(([option, { value, short, multiple = false }]) => [
      option,
      { type: value ? ('string' as const) : ('boolean' as const), multiple, ...(short && { short }) },
    ]),
  );
  let parsed;
  try {
    parsed = parseArgs({ args: argv, options, allowPositionals: true, tokens: true });
  } catch (error) {
    throw new DumpError(
      'usage',
      (error as Error).message.replace(/\.?(\s+To specify.*)?$/s, '.').replaceAll('\n', ' '),
      { hint },
    );
  }
  const { positionals, values, tokens } = parsed;
  const missing = command.arguments.filter((argument) => !argument.startsWith('['))[positionals.length];
  const extra = command.arguments.at(-1)?.endsWith('...') ? undefined : positionals[command.arguments.length];
  if (!values.help && (missing ?? extra) !== undefined) {
    throw new DumpError(
      'usage',
      missing ? `${missing} is missing.` : `Unexpected argument "${withoutSecrets(extra!)}".`,
      {
        hint,
      },
    );
  }
  const order = tokens.flatMap((token) => (token.kind === 'option' ? token.name : []));
  return { args: positionals, options: values as OptionValues<OptionSpecs>, order };
}

function checkValues({ options, conflicts }: Command, given: OptionValues<OptionSpecs>): void {
  for (const [name, { choices }] of Object.entries(options)) {
    const wrong = choices && [given[name] ?? []].flat().find((value) => !choices.includes(String(value)));
    if (wrong !== undefined)
      throw new DumpError('usage', `--${name} takes ${choices!.join(', ')}; not "${wrong}".`);
  }
  const pair = conflicts?.find((names) => names.every((name) => given[name] !== undefined));
  if (pair) throw new DumpError('usage', `--${pair[0]} and --${pair[1]} cannot be used together.`);
}

function explain(error: unknown): string {
  if (!(error instanceof DumpError)) {
    return `dumpscope: internal error: ${printable(String(error))}\n${process.env.DUMPSCOPE_DEBUG ? (error as Error).stack : ''}`;
  }
  return `dumpscope: ${errorLines(error).map(printable).join('\n')}\n`;
}
