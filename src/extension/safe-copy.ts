import { posix } from 'node:path';
import * as vscode from 'vscode';
import { fromUtf8 } from '../core/base/bytes.ts';
import { dumpStem } from '../core/base/safe-name.ts';
import type { HostCalls } from '../protocol/editor.ts';
import type { Handlers } from '../protocol/rpc.ts';
import type { MaskChoices } from '../protocol/safe-copy.ts';
import { ask } from './ask.ts';
import { askForFile, deliver, folderForOutput, pathToWrite } from './deliver.ts';
import type { DumpEditor } from './dump-editor.ts';
import { sourceOf, type Workbench } from './workbench.ts';

interface RulesFile {
  uri: vscode.Uri;
  text: string;
}

/** The dialogs and files of one editor's Safe Copy tab. */
export function safeCopyServices(
  workbench: Workbench,
  editor: DumpEditor,
): Handlers<Pick<HostCalls, 'saveMaskRules' | 'makeSafeCopy'>> {
  const { document } = editor;
  const stem = (): string => dumpStem(document.file.name);
  let saved: RulesFile | undefined;

  /** Writes to the last file without asking, unless the user has edited that since. */
  async function saveRules(choices: MaskChoices, asksAgain: boolean): Promise<RulesFile | undefined> {
    const [title, fileName] = ['Save the Rules', `${stem()}.mask.yml`];
    const isOurs = !asksAgain && saved && saved.text === (await textOf(saved.uri).catch(() => undefined));
    const uri = isOurs ? saved?.uri : await askForFile(document, title, fileName);
    const delivery = {
      output: { name: 'mask.rules', params: choices },
      to: 'file',
      title,
      fileName,
    } as const;
    if (!uri || !(await deliver(sourceOf(workbench, editor), delivery, uri))) return undefined;
    return (saved = { uri, text: await textOf(uri) });
  }

  async function openRules(): Promise<RulesFile | undefined> {
    const defaultUri = saved?.uri ?? folderForOutput(document);
    const [uri] = await ask.whatToOpen({ title: 'Choose the Rules', defaultUri });
    return uri && { uri, text: await textOf(uri) };
  }

  return {
    saveMaskRules: async (choices) => void (await saveRules(choices, true)),
    async makeSafeCopy(choices, job) {
      const rules = await (choices ? saveRules(choices, false) : openRules());
      if (!rules) return null;
      await document.engine.call('mask.check', { rules: rules.text }, job);
      const uri = await askForFile(document, 'Save the Safe Copy', `${stem()}-masked.dump`);
      const secret = uri && (process.env.DUMPSCOPE_MASK_SECRET || (await askForSecret()));
      if (!uri || secret === undefined) return null;
      const { engine, protect } = sourceOf(workbench, editor);
      const order = { rules: rules.text, secret, path: pathToWrite(uri), protect };
      const lines = await document.keepAliveFor(engine.call('mask.write', order, job));
      if (!choices)
        lines.unshift(`It follows ${posix.basename(rules.uri.path)}, not the masks listed below.`);
      return { fileName: posix.basename(uri.path), lines };
    },
  };
}

async function textOf(uri: vscode.Uri): Promise<string> {
  return fromUtf8(await vscode.workspace.fs.readFile(uri));
}

function askForSecret(): Promise<string | undefined> {
  return ask.text({
    title: 'Make a Safe Copy',
    prompt: 'A secret gives the same masks every time, and is not stored. Leave it empty for a random one.',
    password: true,
    ignoreFocusOut: true,
  });
}
