import type { Job } from '../core/base/job.ts';
import type { ByteStream } from '../core/base/streams.ts';

export interface OptionSpec {
  /** What the value is called in the help, such as `NAME`. An option without one is a flag. */
  value?: string;
  /** The only values that it takes. A shell offers them. */
  choices?: readonly string[];
  short?: string;
  multiple?: boolean;
  /** An option without help is accepted but not listed. */
  help?: string;
}

export type OptionSpecs = Record<string, OptionSpec>;

type ValueOf<Spec> = Spec extends { choices: readonly (infer Choice)[] } ? Choice : string;

export type OptionValues<Specs extends OptionSpecs> = {
  [Name in keyof Specs]?: Specs[Name] extends { value: string }
    ? Specs[Name] extends { multiple: true }
      ? ValueOf<Specs[Name]>[]
      : ValueOf<Specs[Name]>
    : boolean;
};

/** A command's way to the outside. */
export interface Console {
  /** Its notices go to standard error, and one of a loss or a gap turns exit status 0 into 1. */
  job: Job & Required<Pick<Job, 'onNotice'>>;
  /** Whether the result goes to a terminal. */
  isTerminal: boolean;
  /**
   * Writes the result, once: to standard output, escaped for a terminal, or whole to the file that `-f` names. Gives false if the
   * reader closed the pipe. That is no error, so that the command can still give its verdict.
   */
  output(result: string | ByteStream): Promise<boolean>;
  /** Keeps the output from replacing a dump that an option names. */
  protect(dump: string): void;
  /** Tells the user something on standard error. Control characters are shown escaped. */
  warn(message: string): void;
}

/** 0 is success, and 1 means that the answer is "no". A thrown error gives 2. */
export type ExitStatus = 0 | 1 | 2;

export interface Command<Specs extends OptionSpecs = OptionSpecs, Name = string> {
  /** The names of the arguments, such as `FILE`. One in brackets may be left out. */
  arguments: readonly string[];
  /** Shown under the usage line. */
  description: string;
  options: Specs;
  /** Pairs of options that cannot be used together. */
  conflicts?: readonly (readonly [Name, Name])[];
  /** `order` has the long name of each option as it was given, for options that belong to an earlier one. */
  run(args: string[], options: OptionValues<Specs>, console: Console, order: string[]): Promise<ExitStatus>;
}

export function defineCommand<const Specs extends OptionSpecs>(
  command: Command<Specs, NoInfer<keyof Specs & string>>,
): Command<Specs> {
  return command;
}

export type ListedOption = OptionSpec & { name: string; help: string };

/** The options that the help shows, and that a shell completes. */
export function listedOptions({ options }: Command): ListedOption[] {
  const own = Object.entries(options).flatMap(([name, { help, ...spec }]) =>
    help ? { name, help, ...spec } : [],
  );
  return [...own, { name: 'help', short: options.help?.short ?? 'h', help: 'Show this help' }];
}
