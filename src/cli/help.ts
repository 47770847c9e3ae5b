import { listedOptions, type Command } from './command.ts';
import { COMMANDS } from './commands.ts';
import { alignColumns } from './text.ts';

export function generalHelp(): string {
  const commands = alignColumns([...COMMANDS].map(([name, { summary }]) => [`  ${name}`, summary]));
  return `Dumpscope reads PostgreSQL dumps with no server and no restore.

Usage: dumpscope COMMAND [OPTION]... FILE

${commands}
FILE is a dump in any format: a path, an https://, http:// or s3:// URL, or - for standard input.
"dumpscope COMMAND --help" lists a command's options.
Exit status: 0 success; 1 damage found, dumps differ, or no match; 2 bad usage or an unreadable file.
`;
}

export function commandHelp(name: string, command: Command): string {
  const options = listedOptions(command).map(({ name, short, value, help }) => [
    `  ${short ? `-${short},` : '   '} --${name}${value ? ` ${value}` : ''}`,
    help,
  ]);
  const usage = ['dumpscope', name, '[OPTION]...', ...command.arguments].join(' ');
  return `Usage: ${usage}\n\n${command.description}\n\n${alignColumns(options)}`;
}
