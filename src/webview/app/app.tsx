import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { EditorState } from '../../protocol/editor.ts';
import { ProgressBar } from '../components/progress-bar.tsx';
import { DumpContext } from './context.ts';
import { host } from './host.ts';
import { Refusal } from './refusal.tsx';
import { Workspace } from './workspace.tsx';

export function App(): JSX.Element | null {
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
