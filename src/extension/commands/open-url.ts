import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import { formatBytes, formatCount } from '../../core/base/format.ts';
import { withoutSecrets, type S3Access } from '../../core/base/url.ts';
import type { BucketListing } from '../../protocol/engine.ts';
import { ask } from '../ask.ts';
import type { EnginePeer } from '../engine-process.ts';
import { confirmInStatusBar, escapeLabel, notify, withProgress } from '../messages.ts';
import type { SavedUrl } from '../saved-urls.ts';
import type { Commands, Workbench } from '../workbench.ts';
import { openDump } from './open.ts';

const TITLE = 'Open Dump from URL';
const SUPPORTED = /^(https?|s3):\/\/[^/]/i;
const OTHER_CREDENTIALS = 'Use Other Credentials…';

type Address = Omit<SavedUrl, 'id'>;

interface Choice extends vscode.QuickPickItem {
  address?: Address;
}

const NOT_A_URL: Choice = { label: '$(info) A URL starts with https://, http:// or s3://', alwaysShow: true };

/** Gives the URI of a tab for the dump that the user names or picks. */
export async function chooseUrl({ engines, editors }: Workbench): Promise<vscode.Uri | undefined> {
  let address = await askForAddress(await editors.urls.all());
  if (address && /^s3:/i.test(address.url)) {
    const engine = engines.take();
    address = await browse(engine.peer, address).finally(() => engine.stop());
  }
  return address && editors.urls.add(address.url, address.s3);
}

function bucketOf(url: string): string | undefined {
  return /^s3:\/\/[^/]+/i.exec(url)?.[0];
}

function describeAccess(s3: S3Access | undefined): string | undefined {
  const text = s3?.profile
    ? `profile ${s3.profile}`
    : s3?.endpoint
      ? withoutSecrets(s3.endpoint)
      : s3 && 'saved keys';
  return text && escapeLabel(text);
}

/** One box takes a new URL and offers the earlier ones. A bucket is reached as it was the last time. */
function askForAddress(saved: SavedUrl[]): Promise<Address | undefined> {
  const choiceOf = (icon: string, address: Address): Choice => ({
    label: `$(${icon}) ${escapeLabel(withoutSecrets(address.url))}`,
    description: describeAccess(address.s3),
    address,
  });
  const recent = saved.map((address) => choiceOf('history', address));
  function choicesFor(url: string): Choice[] {
    if (!SUPPORTED.test(url)) return url ? [...recent, NOT_A_URL] : recent;
    const bucket = bucketOf(url);
    const s3 = bucket ? saved.find((other) => bucketOf(other.url) === bucket)?.s3 : undefined;
    const typed = { ...choiceOf('cloud-download', { url, s3 }), alwaysShow: true };
    const signIn = { label: `$(key) ${OTHER_CREDENTIALS}`, alwaysShow: true, address: { url, s3: {} } };
    // An earlier URL that starts alike would be sorted first, and Enter would open it instead.
    return bucket ? [typed, signIn] : [typed];
  }
  const placeholder = 'https://host/backup.dump, s3://bucket/key, or s3://bucket to browse it';
  return ask.withPicker({ title: TITLE, placeholder, ignoreFocusOut: true, items: recent }, (box, answer) => {
    box.onDidChangeValue((value) => (box.items = choicesFor(value.trim())));
    box.onDidAccept(() => box.activeItems[0]?.address && answer(box.activeItems[0].address));
  });
}

/** Goes down the prefixes of a bucket until it comes to a dump. An empty `s3` stands for credentials to ask for. */
async function browse(engine: EnginePeer, start: Address): Promise<Address | undefined> {
  for (let address: Address | undefined = start; address;) {
    const { url }: Address = address;
    const isAsked: boolean = !!address.s3 && Object.keys(address.s3).length === 0;
    const s3: S3Access | undefined = isAsked ? await askForAccess(engine, url) : address.s3;
    if (isAsked && !s3) break;
    let listing: BucketListing | null;
    try {
      listing = await withProgress(withoutSecrets(url), (job) =>
        engine.call('bucket.browse', { url, s3 }, job),
      );
    } catch (error) {
      if (!(error instanceof DumpError) || error.code === 'cancelled') throw error;
      const message = [error.message, error.details.hint].join(' ').trim();
      address = (await notify('error', message, OTHER_CREDENTIALS)) && { url, s3: {} };
      continue;
    }
    if (!listing) return { url, s3 };
    address = await pickFrom(listing, s3);
  }
  return undefined;
}

async function pickFrom({ url, entries, total }: BucketListing, s3?: S3Access): Promise<Address | undefined> {
  const parent = url.replace(/[^/]*\/$/, '');
  const choices: Choice[] = entries.map(({ name, size, modified }) => ({
    label: `$(${name.endsWith('/') ? 'folder' : 'database'}) ${escapeLabel(name)}`,
    description:
      modified === undefined
        ? undefined
        : `${new Date(modified).toLocaleString()} · ${formatBytes(size ?? 0)}`,
    address: { url: url + name, s3 },
  }));
  if (bucketOf(parent)) choices.push({ label: '$(arrow-up) ..', address: { url: parent, s3 } });
  const placeHolder =
    total > entries.length
      ? `The newest ${formatCount(entries.length)} of ${formatCount(total)}`
      : 'Newest first';
  return (await ask.choice(choices, { title: url, placeHolder, ignoreFocusOut: true }))?.address;
}

async function askForAccess(engine: EnginePeer, url: string): Promise<S3Access | undefined> {
  const common = { title: `Credentials for ${bucketOf(withoutSecrets(url))}`, ignoreFocusOut: true };
  const profiles = await engine.call('bucket.profiles', null);
  const choices = [
    ...profiles.map((profile) => ({ label: escapeLabel(profile), description: 'AWS profile', profile })),
    { label: '$(key) Enter an Endpoint and Keys…', profile: undefined },
  ];
  const chosen = profiles.length > 0 ? await ask.choice(choices, common) : choices[0];
  if (!chosen || chosen.profile) return chosen && { profile: chosen.profile };

  const askFor = async (prompt: string, valid: RegExp, password = false): Promise<string> => {
    const validateInput = (text: string): string | undefined =>
      valid.test(text.trim()) ? undefined : prompt;
    const answer = await ask.text({ ...common, prompt, password, validateInput });
    if (answer === undefined) throw new DumpError('cancelled', 'Stopped.');
    return answer.trim();
  };
  const endpoint = await askFor(
    'The endpoint, such as https://minio.example.com. Leave it empty for AWS.',
    /^$|^https?:\/\/\S+$/,
  );
  const accessKeyId = await askFor('The access key ID.', /^\S+$/);
  const secretAccessKey = await askFor(
    "The secret access key. It is kept in VS Code's secret storage.",
    /./,
    true,
  );
  // AWS gives temporary keys this prefix.
  const sessionToken = accessKeyId.startsWith('ASIA')
    ? await askFor('The session token.', /./, true)
    : undefined;
  return { endpoint: endpoint || undefined, keys: { accessKeyId, secretAccessKey, sessionToken } };
}

export const openUrlCommands: Commands = {
  async openUrl(workbench) {
    const uri = await chooseUrl(workbench);
    if (!uri) return;
    const shown = workbench.editors.all.find(({ document }) => document.uri.authority === uri.authority);
    await openDump(uri);
    // Its keys may be new.
    if (shown?.document.state.status === 'failed') await shown.document.reopen();
  },

  async forgetUrls({ editors }) {
    await editors.urls.clear();
    confirmInStatusBar('The saved URLs and keys were removed.');
  },
};
