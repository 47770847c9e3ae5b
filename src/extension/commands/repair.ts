import { posix } from 'node:path';
import type * as vscode from 'vscode';
import type { Notice } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import { dumpStem } from '../../core/base/safe-name.ts';
import { USUAL_CHUNK, type RepairChoice } from '../../protocol/verify.ts';
import { ask } from '../ask.ts';
import { askForFile, offeringSalvage, pathToWrite } from '../deliver.ts';
import { notify, showText, withProgress } from '../messages.ts';
import { editorOf, sourceOf, type Clicked, type Commands, type Workbench } from '../workbench.ts';
import { openDump } from './open.ts';

const CHOICES: (vscode.QuickPickItem & { choice: RepairChoice; needsChunks?: boolean })[] = [
  {
    label: '$(tools) Repair',
    detail: 'Unwraps the dump and fills in data offsets, so that pg_restore -j or -t starts at once.',
    choice: {},
  },
  {
    label: '$(fold) Repair and Join Chunks',
    detail: 'Also joins tiny chunks into ones of 128 KiB, without recompressing.',
    choice: { chunkSize: USUAL_CHUNK },
    needsChunks: true,
  },
  {
    label: '$(heart) Salvage',
    detail: 'Keeps the whole tables and the complete rows of partial ones, and reports what is lost.',
    choice: { salvage: true },
  },
];

/** Writes a repaired copy of the dump, asking how unless `given` says. */
export async function repair(workbench: Workbench, clicked?: Clicked, given?: RepairChoice): Promise<void> {
  const { document, engine, protect } = sourceOf(workbench, editorOf(workbench, clicked));
  const isPlain = document.summary?.hasToc === false;
  const offered = CHOICES.filter(({ needsChunks }) => !(needsChunks && isPlain));
  const placeHolder = 'A new file is written. The dump itself is never changed.';
  const choice = given ?? (await ask.choice(offered, { title: 'Repair Dump', placeHolder }))?.choice;
  if (!choice) return;

  const losses: string[] = [];
  const onNotice = ({ message, kind }: Notice): void => void (kind === 'loss' && losses.push(message));
  // The name is asked for at each attempt, so that a file with losses is never called repaired.
  const written = await offeringSalvage('Repair', async (accepted) => {
    const salvage = accepted || choice.salvage;
    const [verb, adjective] = salvage ? ['Salvage', 'Salvaged'] : ['Repair', 'Repaired'];
    const name = `${dumpStem(document.file.name)}-${adjective.toLowerCase()}.${isPlain ? 'sql' : 'dump'}`;
    const uri = await askForFile(document, `Save the ${adjective} Dump`, name);
    if (!uri) return undefined;
    const order = { path: pathToWrite(uri), protect, chunkSize: choice.chunkSize, salvage };
    const report = await document.keepAliveFor(
      withProgress(`${verb} ${document.file.name}`, (job) =>
        engine.call('repair.write', order, { ...job, onNotice }),
      ),
    );
    return { ...report, uri };
  });
  if (!written) return;

  const { uri, size, changes, verified } = written;
  const saved = `Saved ${posix.basename(uri.path)} (${formatBytes(size)}).`;
  if (losses.length > 0)
    await showText([saved, '', 'Lost:', ...losses.map((loss) => `- ${loss}`), '', ...changes, ''].join('\n'));
  const repairs = changes.length > 0 ? changes : ['There was nothing to repair.'];
  const outcome = losses.length > 0 ? ['Some of the dump is lost: see the report.'] : repairs;
  const message = [saved, ...outcome, ...(verified ? [] : ['Its rows were copied, not verified.'])].join(' ');
  void notify(losses.length > 0 ? 'warning' : 'info', message, 'Open').then(
    (action) => action && openDump(uri),
  );
}

export const repairCommands: Commands = {
  // The tree passes its selection as the next argument, which must not be taken as `given`.
  repair: (workbench, clicked: Clicked) => repair(workbench, clicked),
};
