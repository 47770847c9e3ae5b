import { completeFromList, ifNotIn, type Completion, type CompletionSource } from '@codemirror/autocomplete';
import { PostgreSQL, schemaCompletionSource, type SQLNamespace } from '@codemirror/lang-sql';
import { syntaxTree } from '@codemirror/language';
import type { EditorState } from '@codemirror/state';
import { quoteName } from '../../core/base/quoting.ts';
import type { QueryTable, Vocabulary } from '../../protocol/query.ts';

type Level = Record<string, { self: Completion; children: SQLNamespace }>;

const ICONS: Record<string, string> = {
  schema: 'symbol-namespace',
  table: 'table',
  view: 'eye',
  column: 'symbol-field',
  function: 'symbol-method',
};

export function iconOf({ type = '' }: Completion): HTMLElement {
  const className = `codicon codicon-${ICONS[type] ?? 'symbol-keyword'}`;
  return Object.assign(document.createElement('span'), { className, ariaHidden: 'true' });
}

function option(name: string, type: string, detail?: string): Completion {
  return { label: name, apply: quoteName(name), type, detail };
}

function columnOptions({ columns }: QueryTable): Completion[] {
  return columns.map(({ name, type }) => ({ ...option(name, 'column', type), boost: 2 }));
}

function namespaceOf(tables: readonly QueryTable[]): SQLNamespace {
  const newLevel = (): Level => Object.create(null) as Level;
  // The library takes a dot in a key for one more level.
  const keyOf = (name: string): string => name.replaceAll('.', '\\.');
  const top = newLevel();
  for (const table of tables) {
    let level = top;
    for (const name of table.path.slice(0, -1)) {
      level = (level[keyOf(name)] ??= { self: option(name, 'schema'), children: newLevel() })
        .children as Level;
    }
    const name = table.path.at(-1)!;
    level[keyOf(name)] = {
      self: { ...option(name, table.isView ? 'view' : 'table'), boost: 1 },
      children: columnOptions(table),
    };
  }
  return top;
}

/** The library offers columns only after a dot. This offers those of every table that the query names. */
function bareColumns(tables: readonly QueryTable[]): CompletionSource {
  return (context) => {
    const word = context.matchBefore(/[\p{L}\d_$]*/u)!;
    const afterDot = context.state.sliceDoc(Math.max(0, word.from - 1), word.from) === '.';
    const quoted = /String|Comment|Quoted/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name);
    if (afterDot || quoted || (!word.text && !context.explicit)) return null;
    const names = namesIn(context.state);
    const options = tables.filter(({ path }) => names.has(path.at(-1)!)).flatMap(columnOptions);
    return { from: word.from, options, validFor: /^[\p{L}\d_$]*$/u };
  };
}

function words({ keywords, functions }: Vocabulary): CompletionSource {
  const options = [
    ...keywords.map((label) => ({ label, type: 'keyword', boost: -1 })),
    ...functions.map((label) => ({ label, type: 'function', boost: -2 })),
  ];
  return ifNotIn(
    ['QuotedIdentifier', 'String', 'LineComment', 'BlockComment', '.', 'CompositeIdentifier'],
    completeFromList(options),
  );
}

/** The vocabulary comes seconds later, and new sources would then close the list that is open. */
export function completionSources(
  tables: readonly QueryTable[],
  vocabulary: () => Vocabulary | undefined,
): CompletionSource[] {
  const defaultSchema = tables.some(({ path }) => path[0] === 'public') ? 'public' : undefined;
  return [
    schemaCompletionSource({ dialect: PostgreSQL, schema: namespaceOf(tables), defaultSchema }),
    bareColumns(tables),
    (context) => words(vocabulary() ?? { keywords: [], functions: [] })(context),
  ];
}

/** Every word, and every name in double quotes. */
function namesIn({ doc }: EditorState): Set<string> {
  const found = doc.toString().match(/"(?:[^"]|"")*"|[\p{L}\d_$]+/gu) ?? [];
  return new Set(
    found.map((name) =>
      name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.toLowerCase(),
    ),
  );
}
