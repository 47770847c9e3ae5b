import * as vscode from 'vscode';
import { formatCount } from '../../core/base/format.ts';
import { kindOf } from '../../protocol/kinds.ts';
import type { Match } from '../../protocol/tree.ts';
import { ask, type Answer } from '../ask.ts';
import type { EnginePeer } from '../engine-process.ts';
import { escapeLabel, showError } from '../messages.ts';
import { editorOf, type Clicked, type Commands, type Workbench } from '../workbench.ts';

type Item = vscode.QuickPickItem & { entry: number };

const TITLE = 'Go to Object';
const MAX_MATCHES = 200;

function toItem({ id, type, schema, name, database, file }: Match): Item {
  return {
    entry: id,
    label: escapeLabel(name),
    description: escapeLabel(
      [database, schema, type.toLowerCase(), `id ${id}`, file].filter(Boolean).join(' · '),
    ),
    iconPath: new vscode.ThemeIcon(kindOf(type).icon),
    // The engine has done the matching.
    alwaysShow: true,
  };
}

/** Asks the engine at each key, so that the list never holds more than a screenful or two. */
function searchAsTyped(engine: EnginePeer, pick: vscode.QuickPick<Item>, answer: Answer<number>): void {
  let searching: Promise<Item[]> | undefined;
  let shown: Promise<Item[]> | undefined;
  const search = (text: string): void => {
    pick.busy = true;
    const found: Promise<Item[]> = engine
      .call('tree.search', { text, limit: MAX_MATCHES })
      .then(({ matches, total }) => {
        const items = matches.map(toItem);
        if (searching !== found) return items;
        shown = found;
        pick.title = total > items.length ? `${TITLE} (${items.length} of ${formatCount(total)})` : TITLE;
        pick.items = items;
        pick.activeItems = items.slice(0, 1);
        pick.busy = false;
        return items;
      });
    searching = found;
    found.catch((error: unknown) => {
      pick.hide();
      showError(error);
    });
  };

  pick.onDidChangeValue(search);
  // After fast typing, Enter comes before the list for what was typed.
  pick.onDidAccept(() =>
    answer(shown === searching ? pick.selectedItems[0]?.entry : searching?.then(([best]) => best?.entry)),
  );
  search(pick.value);
}

export async function goToObject(workbench: Workbench, clicked?: Clicked): Promise<void> {
  const editor = editorOf(workbench, clicked);
  const { engine } = editor.document;
  const placeholder = 'A name, an entry id, or a data file such as 3498.dat.gz';
  const entry = await ask.withPicker<Item, number>(
    { title: TITLE, placeholder, matchOnDescription: true },
    (pick, answer) => searchAsTyped(engine, pick, answer),
  );
  if (entry !== undefined) editor.show('select', await engine.call('tree.target', { entry }));
}

export const goToObjectCommands: Commands = { goToObject };
