import '@vscode/codicons/dist/codicon.css';
import '../../media/styles/base.css';
import '../../media/styles/components.css';
import '../../media/styles/app.css';
import { render } from 'preact';
import { App } from './app/app.tsx';
import { openMenuAtCursor } from './app/keyboard-menu.ts';

document.addEventListener('keydown', openMenuAtCursor);
render(<App />, document.getElementById('app')!);
