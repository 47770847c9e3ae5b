import * as vscode from 'vscode';
import { ask } from '../ask.ts';
import { confirmInStatusBar, escapeLabel, notify } from '../messages.ts';
import { addressOf, type Served } from '../served-dumps.ts';
import { editorOf, type Clicked, type Commands, type Workbench } from '../workbench.ts';

const ACTIONS = ['Copy URL', 'Stop'] as const;

async function act(served: Served | undefined, action: (typeof ACTIONS)[number] | undefined): Promise<void> {
  if (action === 'Stop') served?.stop();
  if (action !== 'Copy URL' || !served) return;
  await vscode.env.clipboard.writeText(served.url);
  confirmInStatusBar('Copied the URL, with its password');
}

async function chosen({ served }: Workbench): Promise<Served | undefined> {
  const all = [...served.all];
  if (all.length <= 1) return all[0];
  const items = all.map((one) => ({
    label: escapeLabel(one.document.file.name),
    description: addressOf(one),
    one,
  }));
  return (await ask.choice(items, { title: 'Served Dumps' }))?.one;
}

export const serveCommands: Commands = {
  async serve(workbench, clicked?: Clicked) {
    const { document } = editorOf(workbench, clicked);
    const known = [...workbench.served.all].find((one) => one.document === document);
    const served = known ?? (await workbench.served.start(document));
    const message = `${document.file.name} is served as a read-only database on ${addressOf(served)}. Give its URL to psql or any other client.`;
    void notify('info', message, ...ACTIONS).then((action) => act(served, action));
  },
  async manageServedDump(workbench, address: string) {
    const served = [...workbench.served.all].find((one) => addressOf(one) === address);
    const picked = await ask.choice(
      ACTIONS.map((label) => ({ label })),
      { title: `Served on ${address}` },
    );
    await act(served, picked?.label);
  },
  copyServedUrl: async (workbench) => act(await chosen(workbench), 'Copy URL'),
  stopServing: async (workbench) => act(await chosen(workbench), 'Stop'),
};
