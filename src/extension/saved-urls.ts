import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { DumpError } from '../core/base/errors.ts';
import { withoutSecrets, type S3Access } from '../core/base/url.ts';
import type { DumpAddress } from '../protocol/dump.ts';

export const URL_SCHEME = 'dumpscope-url';
const KEY = 'urls.1';
const MAX_SAVED = 100;

export interface SavedUrl {
  /** Random, so that a link in a workspace cannot name it. */
  id: string;
  url: string;
  s3?: S3Access;
}

/**
 * The URLs that the user has opened, last first. They hold signatures and keys, so they are kept in SecretStorage,
 * and a tab knows only an id.
 */
export class SavedUrls {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async all(): Promise<SavedUrl[]> {
    return JSON.parse((await this.secrets.get(KEY)) ?? '[]') as SavedUrl[];
  }

  async addressOf(uri: vscode.Uri): Promise<DumpAddress> {
    const saved = (await this.all()).find(({ id }) => id === uri.authority);
    if (saved) return { path: saved.url, s3: saved.s3 };
    throw new DumpError('not-found', 'The URL of this dump is no longer saved.', {
      hint: 'Give it again with "Dumpscope: Open Dump from URL…".',
    });
  }

  /** Gives the URI of its tab. The same URL at the same store keeps its tab, whatever the keys. */
  async add(url: string, s3?: S3Access): Promise<vscode.Uri> {
    const all = await this.all();
    const earlier = all.find(
      (saved) =>
        saved.url === url && saved.s3?.endpoint === s3?.endpoint && saved.s3?.profile === s3?.profile,
    );
    const saved = { id: earlier?.id ?? randomUUID(), url, s3 };
    const kept = [saved, ...all.filter((other) => other !== earlier)].slice(0, MAX_SAVED);
    await this.secrets.store(KEY, JSON.stringify(kept));
    return vscode.Uri.from({ scheme: URL_SCHEME, authority: saved.id, path: pathOf(url) });
  }

  async clear(): Promise<void> {
    await this.secrets.delete(KEY);
  }
}

/** The host and path, which VS Code shows and stores. */
function pathOf(url: string): string {
  const path = withoutSecrets(url).replace(/^\w+:\/|\?…$|\/+$/g, '');
  try {
    return /^s3:/i.test(url) ? path : decodeURI(path);
  } catch {
    return path;
  }
}
