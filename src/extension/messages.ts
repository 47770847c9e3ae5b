import * as vscode from 'vscode';
import { DumpError, type Notice } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { printable } from '../core/base/printable.ts';
import { fractionDone, ProgressMeter } from '../protocol/progress.ts';
import { describeError, isCancellation } from '../protocol/rpc.ts';

/** Work that ends sooner shows no notification. */
const QUIET_MS = 400;
const MAX_NOTICES = 5;

export function notify<Action extends string>(
  level: 'info' | 'warning' | 'error',
  message: string,
  ...actions: Action[]
): Thenable<Action | undefined> {
  if (level === 'error') return vscode.window.showErrorMessage(escapeLabel(message), ...actions);
  if (level === 'warning') return vscode.window.showWarningMessage(escapeLabel(message), ...actions);
  return vscode.window.showInformationMessage(escapeLabel(message), ...actions);
}

export function confirmInStatusBar(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${escapeLabel(message)}`, 4000);
}

export function showError(error: unknown): void {
  if (isCancellation(error)) return;
  const hint = error instanceof DumpError ? error.details.hint : undefined;
  void notify('error', [describeError(error), hint].filter(Boolean).join(' '));
}

export function showNotices(notices: readonly Notice[]): void {
  if (notices.length === 0) return;
  const messages = notices.map(({ message }) => message);
  const isLong = messages.length > MAX_NOTICES;
  const text = messages.slice(0, MAX_NOTICES).join(' ') + (isLong ? ' …' : '');
  void notify('warning', text, ...(isLong ? ['Show All'] : [])).then(async (action) => {
    if (action) await showText(messages.join('\n'));
  });
}

export async function showText(content: string, language?: string): Promise<void> {
  // A preview would take the place of the dump, if that is a preview too.
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content, language }), {
    preview: false,
  });
}

/** Runs work behind a notification with progress and Cancel, which appears only if it takes a while. */
export async function withProgress<T>(title: string, work: (job: Job) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const meter = new ProgressMeter();
  let bar: vscode.Progress<{ message: string; increment?: number }> | undefined;
  let shown = 0;
  const result = work({
    signal: controller.signal,
    onProgress(progress) {
      const detail = meter.describe(progress);
      if (!bar) return;
      const increment = Math.max(0, (fractionDone(progress) ?? 0) * 100 - shown);
      shown += increment;
      bar.report({ message: escapeLabel(detail), increment: increment || undefined });
    },
  });
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: escapeLabel(title),
    cancellable: true,
  };
  const timer = setTimeout(() => {
    void vscode.window.withProgress(options, (progress, token) => {
      bar = progress;
      token.onCancellationRequested(() => controller.abort());
      return Promise.allSettled([result]);
    });
  }, QUIET_MS);
  return result.finally(() => clearTimeout(timer));
}

const WORD_JOINER = '\u2060';

/** Keeps text from a dump as text where VS Code would draw `$(icon)` or follow `[link](command:…)`. */
export function escapeLabel(text: string): string {
  return printable(text).replace(/([$\]])\(/g, `$1${WORD_JOINER}(`);
}
