import { ask } from '../ask.ts';
import type { DumpDocument } from '../dump-document.ts';
import { escapeLabel } from '../messages.ts';
import { decryptionSettings } from '../settings.ts';

export async function unlock(document: DumpDocument, needs: 'identity' | 'passphrase'): Promise<void> {
  const { name } = document.file;
  if (needs === 'identity') {
    const [file] = (await ask.whatToOpen({ title: `Key for ${name}`, openLabel: 'Use Key' })) ?? [];
    if (file) await document.reopen({ identities: [...decryptionSettings(name).identities, file.fsPath] });
    return;
  }
  const title = escapeLabel(`Passphrase for ${name}`);
  const passphrase = await ask.text({ title, password: true, ignoreFocusOut: true });
  if (passphrase === undefined) return;
  document.passphrase = passphrase;
  await document.reopen();
}
