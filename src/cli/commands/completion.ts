import { DumpError } from '../../core/base/errors.ts';
import { defineCommand, type Command, type ListedOption } from '../command.ts';

export interface Completed {
  name: string;
  summary: string;
  options: ListedOption[];
}

/** What the help calls a value that is a path. */
const PATH_VALUE = /^(FILE|OUT|DIR|RULES)$/;

/** `all` gives every command, this one included. */
export function completionCommand(all: () => Promise<Completed[]>): Command {
  return defineCommand({
    arguments: ['SHELL'],
    description: `Writes a script that completes commands and options. SHELL is bash or zsh.
In ~/.bashrc:  eval "$(dumpscope completion bash)"
In ~/.zshrc:   eval "$(dumpscope completion zsh)"`,
    options: {},
    async run([shell], _options, console) {
      const write = shell === 'bash' ? forBash : shell === 'zsh' ? forZsh : undefined;
      if (!write) throw new DumpError('usage', `There is completion for bash and zsh, not for "${shell}".`);
      await console.output(write(await all()));
      return 0;
    },
  });
}

function spellings({ name, short }: ListedOption): string[] {
  return short ? [`-${short}`, `--${name}`] : [`--${name}`];
}

function forBash(commands: Completed[]): string {
  const cases = commands.map(({ name, options }) => {
    const all = options.map((option) => `--${option.name}`).join(' ');
    const notPaths = options.filter(({ value }) => value && !PATH_VALUE.test(value)).flatMap(spellings);
    return `    ${name}) options='${all}' not_paths='${notPaths.join(' ')}' ;;\n`;
  });
  const values = commands.flatMap(({ name, options }) =>
    options.flatMap(({ name: option, choices }) =>
      choices
        ? `  elif [[ \${COMP_WORDS[1]}$before == ${name}--${option} ]]; then words='${choices.join(' ')}'\n`
        : [],
    ),
  );
  return `_dumpscope() {
  local word=\${COMP_WORDS[COMP_CWORD]} before=\${COMP_WORDS[COMP_CWORD-1]} options= not_paths= words=
  [[ $before == = ]] && before=\${COMP_WORDS[COMP_CWORD-2]}
  [[ $word == = ]] && word=
  case \${COMP_WORDS[1]} in
${cases.join('')}  esac
  COMPREPLY=()
  if [[ $COMP_CWORD == 1 && $word == -* ]]; then words='--help --version'
  elif [[ $COMP_CWORD == 1 || $before == help ]]; then words='${commands.map(({ name }) => name).join(' ')}'
${values.join('')}  elif [[ " $not_paths " == *" $before "* ]]; then compopt +o default 2>/dev/null
  elif [[ $word == -* ]]; then words=$options
  elif [[ $before == completion ]]; then words='bash zsh'
  fi
  [[ -z $words ]] || COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _dumpscope dumpscope
`;
}

function forZsh(commands: Completed[]): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  const escaped = (text: string): string => text.replace(/[\\[\]:]/g, '\\$&');
  const cases = commands.map(({ name, options }) => {
    const specs = options.flatMap((option) => {
      const { value, choices, multiple, help } = option;
      const action = choices ? `(${choices.join(' ')})` : PATH_VALUE.test(value ?? '') ? '_files' : ' ';
      const argument = value ? `:${escaped(value)}:${action}` : '';
      return spellings(option).map((spelling) => {
        const joint = !value ? '' : spelling.startsWith('--') ? '=' : '+';
        return `${multiple ? '*' : ''}${spelling}${joint}[${escaped(help)}]${argument}`;
      });
    });
    specs.push(name === 'completion' ? ':shell:(bash zsh)' : '*:file:_files');
    return `    ${name}) _arguments -s -S \\\n      ${specs.map(quoted).join(' \\\n      ')} ;;\n`;
  });
  return `#compdef dumpscope
_dumpscope() {
  local -a subcommands=(
${commands.map(({ name, summary }) => `    ${quoted(`${name}:${summary}`)}\n`).join('')}  )
  if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
    _describe command subcommands
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
${cases.join('')}  esac
}
# As a file in $fpath, this script is the function itself.
if [[ $funcstack[1] == _dumpscope ]]; then
  _dumpscope "$@"
else
  # zsh starts with no completion system. -i skips folders that others can write to.
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _dumpscope dumpscope
fi
`;
}
