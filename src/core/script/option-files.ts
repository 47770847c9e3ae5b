import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { NameFilters } from './settings.ts';

/** The ids in a list such as `-l` writes, in its order. Lines that make no sense are skipped with a notice. */
export function parseList(text: string, highestId: number, job: Job): number[] {
  const ids = new Set<number>();
  // An editor on Windows may have added a byte order mark, which trim() removes.
  for (const line of text.split('\n').map((line) => line.split(';')[0]!.trim())) {
    if (!line) continue;
    const id = parseInt(line, 10);
    if (id > 0 && id <= highestId && !ids.has(id)) ids.add(id);
    else job.onNotice?.({ code: 'list-line-ignored', message: `A line of the list was ignored: ${line}` });
  }
  return [...ids];
}

const FILTER_RULES = new Map<string, keyof NameFilters>([
  ['include function', 'functions'],
  ['include index', 'indexes'],
  ['include schema', 'schemas'],
  ['include table', 'tables'],
  ['include trigger', 'triggers'],
  ['exclude schema', 'excludedSchemas'],
]);

/** A rule runs to the end of its line or to a `#`, neither of which counts between double quotes. */
const FILTER_LINE = /((?:"[^"]*"|[^"#\n])*)(?:#[^\n]*)?(?:\n|$)/y;

/** The names in a `--filter` file, each with the filter that it adds to. */
export function parseFilter(text: string): [keyof NameFilters, string][] {
  const rules: [keyof NameFilters, string][] = [];
  for (let at = 0; at < text.length; at = FILTER_LINE.lastIndex) {
    const refuse = (problem: string): DumpError =>
      new DumpError('usage', `Line ${text.slice(0, at).split('\n').length} of the filter ${problem}.`, {
        hint: `A line is one of these and a name: ${[...FILTER_RULES.keys()].join(', ')}.`,
      });
    FILTER_LINE.lastIndex = at;
    const line = FILTER_LINE.exec(text)?.[1]?.trim();
    if (line === undefined) throw refuse('has a quote that is not closed');
    if (!line) continue;
    const [, action, kind, name] = /^(\S+)\s*(\S*)\s*(.*)$/s.exec(line)!;
    const filter = FILTER_RULES.get(`${action} ${kind}`.toLowerCase());
    if (!filter) throw refuse('is not a rule that applies here');
    if (!name) throw refuse('has no name');
    rules.push([filter, respaced(name)]);
  }
  return rules;
}

/** Spaces a name as a TOC does: `add( a,b )` is `add(a, b)`. Quotes are part of the name, as they are for `-t`. */
function respaced(name: string): string {
  return name.replace(/"[^"]*"|\s*([,.()])\s*|\s+/g, (match, mark?: string) => {
    if (match.startsWith('"')) return match;
    return mark === ',' ? ', ' : (mark ?? ' ');
  });
}
