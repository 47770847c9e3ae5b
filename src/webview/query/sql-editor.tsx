import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeCompletion,
  closeBracketsKeymap,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { PostgreSQL } from '@codemirror/lang-sql';
import { bracketMatching } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Compartment, type Extension } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import type { JSX, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { QueryTable, Span, Vocabulary } from '../../protocol/query.ts';
import { highlight } from '../definition/highlight.ts';
import { completionSources, iconOf } from './completion.ts';

interface SqlEditorProps {
  editor: RefObject<EditorView>;
  initial: string;
  tables: readonly QueryTable[] | undefined;
  vocabulary: Vocabulary | undefined;
  onChange: (text: string) => void;
  onRun: () => void;
}

/** As the Definition view has them: the grammar alone takes names such as `id` for keywords. */
const COLOURS = EditorView.decorations.compute(['doc'], ({ doc }) => {
  let at = 0;
  const marks = highlight(doc.toString()).flatMap(({ text, style }) => {
    const from = at;
    at += text.length;
    return style ? Decoration.mark({ class: style }).range(from, at) : [];
  });
  return Decoration.set(marks);
});

function baseExtensions(): Extension {
  const keys = [
    { key: 'Tab', run: acceptCompletion },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...historyKeymap,
  ];
  return [
    EditorView.cspNonce.of(
      document.querySelector<HTMLScriptElement>('script[type=module][nonce]')?.nonce ?? '',
    ),
    EditorView.contentAttributes.of({ 'aria-label': 'SQL query', tabindex: '0' }),
    EditorView.lineWrapping,
    PostgreSQL.language,
    COLOURS,
    lineNumbers(),
    history(),
    bracketMatching(),
    closeBrackets(),
    placeholder('SELECT … FROM …'),
    keymap.of(keys),
  ];
}

export function SqlEditor(props: SqlEditorProps): JSX.Element {
  const { editor, tables } = props;
  const parent = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [completion] = useState(() => new Compartment());

  useLayoutEffect(() => {
    const view = new EditorView({
      parent: parent.current!,
      doc: props.initial,
      selection: { anchor: props.initial.length },
      extensions: [
        keymap.of([
          { key: 'Mod-Enter', mac: 'Ctrl-Enter', run },
          { mac: 'Cmd-Enter', run },
        ]),
        baseExtensions(),
        completion.of([]),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && latest.current.onChange(state.doc.toString()),
        ),
      ],
    });
    function run(): boolean {
      closeCompletion(view);
      latest.current.onRun();
      return true;
    }
    editor.current = view;
    return () => view.destroy();
  }, []);

  useEffect(() => {
    const sources = autocompletion({
      override: completionSources(tables ?? [], () => latest.current.vocabulary),
      icons: false,
      addToOptions: [{ position: 0, render: iconOf }],
    });
    editor.current!.dispatch({ effects: completion.reconfigure(sources) });
  }, [tables]);

  // VS Code acts on every key that reaches the window.
  const onKeyDown = (event: KeyboardEvent): void => void (event.defaultPrevented && event.stopPropagation());
  return <div class="query-editor" ref={parent} onKeyDown={onKeyDown} />;
}

export function replaceText(view: EditorView, text: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
  view.dispatch({ selection: { anchor: view.state.doc.length } });
}

/** Underlines a fault, or with none, takes the line away. */
export function markFault(view: EditorView, fault?: Span & { message: string }): void {
  const { length } = view.state.doc;
  const marks = fault
    ? [{ from: Math.min(fault.start, length), to: Math.min(fault.end, length), message: fault.message }]
    : [];
  view.dispatch(
    setDiagnostics(
      view.state,
      marks.map((mark) => ({ ...mark, severity: 'error' })),
    ),
  );
}
