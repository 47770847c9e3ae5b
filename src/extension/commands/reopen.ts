import type { DumpAddress } from '../../protocol/dump.ts';
import { ask } from '../ask.ts';
import type { DumpDocument } from '../dump-document.ts';
import { decryptionSettings } from '../settings.ts';
import { editorOf, type Clicked, type Commands, type Workbench } from '../workbench.ts';

const ENCODINGS: Record<string, string[]> = {
  Unicode: ['UTF8'],
  'Western European': ['WIN1252', 'LATIN1', 'LATIN9'],
  'Central European': ['WIN1250', 'LATIN2'],
  'South European': ['LATIN3'],
  Romanian: ['LATIN10'],
  Baltic: ['WIN1257', 'LATIN4', 'LATIN7'],
  Nordic: ['LATIN6'],
  Celtic: ['LATIN8'],
  Cyrillic: ['WIN1251', 'KOI8R', 'KOI8U', 'WIN866', 'ISO_8859_5'],
  Greek: ['WIN1253', 'ISO_8859_7'],
  Turkish: ['WIN1254', 'LATIN5'],
  Hebrew: ['WIN1255', 'ISO_8859_8'],
  Arabic: ['WIN1256', 'ISO_8859_6'],
  Thai: ['WIN874'],
  Vietnamese: ['WIN1258'],
  Japanese: ['SJIS', 'EUC_JP'],
  'Simplified Chinese': ['GBK', 'GB18030', 'EUC_CN'],
  'Traditional Chinese': ['BIG5'],
  Korean: ['UHC', 'EUC_KR'],
};

export async function reopenWithEncoding(workbench: Workbench, clicked?: Clicked): Promise<void> {
  const { document } = editorOf(workbench, clicked);
  const items = [
    {
      label: 'As the Dump Declares',
      description: document.choices.encoding ? undefined : document.summary?.encoding,
      encoding: undefined,
    },
    ...Object.entries(ENCODINGS).flatMap(([script, names]) =>
      names.map((name) => ({
        label: name,
        description: name === document.choices.encoding ? `${script} (in use)` : script,
        encoding: name,
      })),
    ),
  ];
  const picked = await ask.choice(items, { title: 'Reopen with Encoding', matchOnDescription: true });
  if (picked) await document.reopen({ encoding: picked.encoding });
}

/** Asks for what an encrypted dump needs. A key file comes after those of the settings. */
export async function askForKeys(
  fileName: string,
  needs: 'identity' | 'passphrase',
): Promise<Pick<DumpAddress, 'identities' | 'passphrase'> | undefined> {
  if (needs === 'identity') {
    const [file] = await ask.whatToOpen({ title: `Key for ${fileName}`, openLabel: 'Use Key' });
    return file && { identities: [...decryptionSettings(fileName).identities, file.fsPath] };
  }
  const passphrase = await ask.text({
    title: `Passphrase for ${fileName}`,
    password: true,
    ignoreFocusOut: true,
  });
  return passphrase === undefined ? undefined : { passphrase };
}

export async function unlock(document: DumpDocument, needs: 'identity' | 'passphrase'): Promise<void> {
  const keys = await askForKeys(document.file.name, needs);
  if (!keys) return;
  // Choices are stored, and a passphrase must not be.
  const { passphrase = document.passphrase, ...choices } = keys;
  document.passphrase = passphrase;
  await document.reopen(choices);
}

export const reopenCommands: Commands = {
  reload: (workbench) => editorOf(workbench).document.reopen(),
  reopenWithEncoding,
};
