import '@vscode/codicons/dist/codicon.css';
import { render, type JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import '../../media/styles/base.css';
import '../../media/styles/components.css';
import '../../media/styles/app.css';
import type { EditorState } from '../protocol/editor.ts';
import { DumpContext } from './app/context.ts';
import { host } from './app/host.ts';
import { openMenuAtCursor } from './app/menus.ts';
import { Refusal } from './app/refusal.tsx';
import { Workspace } from './app/workspace.tsx';
import { ProgressBar } from './components/progress-bar.tsx';

document.addEventListener('keydown', openMenuAtCursor);
render(<App />, document.getElementById('app')!);

function App(): JSX.Element | null {
  const [state, setState] = useState<EditorState>();
  useLayoutEffect(() => {
    const stop = host.on('state', setState);
    host.emit('ready', null);
    return stop;
  }, []);

  switch (state?.status) {
    case undefined:
      return null;
    case 'opening':
      return (
        <main class="empty-state">
          <ProgressBar
            task={`Opening ${state.fileName}`}
            progress={state.progress}
            onStop={() => void host.call('stopOpening', null)}
          />
        </main>
      );
    case 'failed':
      return <Refusal {...state} />;
    case 'open':
      return (
        <DumpContext.Provider value={state.summary}>
          <Workspace key={state.session} fingerprint={state.fingerprint} />
        </DumpContext.Provider>
      );
  }
}
